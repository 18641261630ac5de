package dashboard_test

import (
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

func TestTheOperatorSeesARejectedEventAndPublishesIt(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), servertest.Start(t, servertest.Postgres)
	if err := throwaway.Exec(s.Config.Database, `SELECT ringback.publish('acme', 't', $$"`+markup+`"$$)`); err != nil {
		t.Fatal(err)
	}
	b.open(s.URL() + "/dashboard")
	b.fill("API key", s.Key)
	b.click("Sign in")
	b.see("1 event from SQL or NATS")
	b.click("See why")
	b.see(markup)
	b.audit(axeSource(t))
	s.Account("acme", `{}`)
	b.click("Try again")
	b.see("No rejected events")
	signIn(t, s, s.Key).get("/events?account=acme").without("No events yet")
}
