package dashboard_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// markup is put wherever users give text. It must never become an element.
const markup = `<b id=injected>'owned'</b>`

// scene is a server on which the account "owner" has one of everything.
type scene struct {
	*servertest.Server
	owner    servertest.Caller
	receiver *servertest.Receiver
	endpoint wire.Endpoint
	// ids has an id for each kind of path, such as "jobs".
	ids             map[string]string
	running, queued wire.Job
	failed          wire.Job
}

func newScene(t *testing.T) *scene {
	s := &scene{Server: servertest.Start(t, servertest.FakeClock), receiver: servertest.NewReceiver(t)}
	s.owner = s.Account("owner", `{"name":"`+markup+`","quota":{"jobs":10,"period":"month"}}`)
	s.Do("PUT /v1/event-types/invoice.paid", `{"description":"<i id=injected>Paid</i>","example":{}}`).Want(200)
	s.receiver.Answer(func(w http.ResponseWriter, h servertest.Webhook) {
		if strings.Contains(string(h.Body), "invoice.paid") {
			http.Error(w, markup, http.StatusBadRequest)
		}
	})
	s.endpoint = addEndpoint(s.owner, `{"url":"`+s.receiver.URL+`/`+markup+`","description":"`+markup+`","headers":{"X-Token":"owned-token"}}`)
	submit := func() wire.Job {
		return servertest.Decode[wire.Job](s.owner.Upload("POST /v1/jobs",
			servertest.File("file", "<img id=injected src=owned>.pdf", "%PDF-"), servertest.Field("input", `{"`+markup+`":[1,"`+markup+`"]}`)))
	}
	submit()
	succeeded := s.Work("owned output", `{"result":"`+markup+`","logs":"`+markup+`"}`)
	s.failed, s.running, s.queued = submit(), submit(), submit()
	_, lease := s.Claim()
	lease.Do("POST /v1/lease/fail", `{"message":"`+markup+`"}`).Want(200)
	_, lease = s.Claim()
	lease.Do("POST /v1/lease/progress", `{"stage":"`+markup+`","percent":30}`, wire.WorkerHeader, markup).Want(200)
	await(t, s.owner, "status=pending", 0)
	publish(s.Server, "owner", "invoice.paid", `{"note":"`+markup+`"}`)
	retrying := await(t, s.owner, "status=retrying", 1)[0]
	s.ids = map[string]string{
		"accounts": "owner", "endpoints": s.endpoint.ID, "deliveries": retrying.ID, "events": retrying.Event, "jobs": succeeded.ID, "contracts": "standard",
		"keys":    servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"account":"owner","name":"`+markup+`"}`)).ID,
		"replays": servertest.Decode[wire.Replay](s.owner.Do("POST /v1/deliveries/replay", `{"since":"2027-01-01"}`)).ID,
	}
	s.Restart() // which saves the charts' counts
	return s
}

var idInPath = regexp.MustCompile(`(\w+)/\{id\}`)

// fill puts the owner's ids into a route.
func (s *scene) fill(route string) string {
	return idInPath.ReplaceAllStringFunc(route, func(match string) string {
		kind, _, _ := strings.Cut(match, "/")
		return kind + "/" + s.ids[kind]
	})
}
