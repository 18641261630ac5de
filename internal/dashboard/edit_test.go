package dashboard_test

import (
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAnEndpointsFormKeepsWhatWasChangedElsewhere(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	receiver := servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	e := addEndpoint(acme, `{"url":"`+receiver.URL+`/old","types":["job.succeeded","a.*","job.failed"],"headers":{"X-Empty":""}}`)
	route := "/v1/endpoints/" + e.ID
	b := operatorAt(t, s, "/endpoints/"+e.ID+"/edit")

	acme.Do("PATCH "+route, `{"url":"`+receiver.URL+`/new","types":["b.*"],"headers":{"X-Empty":"********","Authorization":"Bearer new"}}`).Want(200)
	b.fill("Description", "Billing")
	b.click("Save")
	b.see("The endpoint was saved")
	saved := servertest.Decode[wire.Endpoint](acme.Do("GET "+route, ""))
	if saved.Description != "Billing" || saved.URL != receiver.URL+"/new" || len(saved.Types) != 1 || len(saved.Headers) != 2 {
		t.Errorf("the endpoint is %+v", saved)
	}

	b.open(s.URL() + "/dashboard/endpoints/" + e.ID + "/edit")
	acme.Do("PATCH "+route, `{"url":"`+receiver.URL+`/theirs"}`).Want(200)
	b.fill("URL", receiver.URL+"/mine")
	b.click("Save")
	b.see("someone else has changed the url")
	b.wantField("URL", receiver.URL+"/mine")
	saved = servertest.Decode[wire.Endpoint](acme.Do("GET "+route, ""))
	if saved.URL != receiver.URL+"/theirs" {
		t.Errorf("the URL is %s", saved.URL)
	}
}

func TestAnAccountsFormKeepsWhatWasChangedElsewhere(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Account("acme", `{"max_running":2}`)
	b := operatorAt(t, s, "/accounts/acme/edit")
	s.Do("PUT /v1/accounts/acme", `{"disabled":true,"quota":{"jobs":5,"period":"day"}}`).Want(200)

	// A refusal in between must not make the form forget how it was opened.
	b.fill("Weight", "heavy")
	b.click("Save")
	b.see("Must be a whole number")
	b.fill("Weight", "3")
	b.choose("Jobs at once", "")
	b.click("Save")
	b.see("The account was saved")
	saved := servertest.Decode[wire.Account](s.Do("GET /v1/accounts/acme", ""))
	if saved.Weight != 3 || saved.MaxRunning != nil || !saved.Disabled || saved.Quota == nil {
		t.Errorf("the account is %+v", saved)
	}
}
