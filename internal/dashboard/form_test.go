package dashboard_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestFormsKeepWhatWasTypedAndMarkTheWrongField(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	v := signIn(t, s.Server, s.Key)
	endpoint := "account=owner&description=kept&url=" + s.receiver.URL
	for _, c := range []struct{ route, form, field string }{
		{"/new-endpoint", "account=nobody&description=kept&url=" + s.receiver.URL, "account"},
		{"/new-endpoint", "account=owner&description=kept", "url"},
		{"/new-endpoint", endpoint + "&types=a/b", "types"},
		{"/endpoints/{id}/edit", endpoint + "&filter=data.", "filter"},
		{"/endpoints/{id}/edit", endpoint + "&headers=no+colon", "headers"},
		{"/endpoints/{id}/edit", endpoint + "&rate_limit=NaN", "rate_limit"},
		{"/endpoints/{id}/edit", endpoint + "&oauth2.token_url=" + s.receiver.URL, "oauth2.client_id"},
		{"/endpoints/{id}/edit", endpoint + "&client_certificate=x", "client_certificate"},
		{"/endpoints/{id}/edit", endpoint + "&client_key=x", "client_certificate"},
		{"/endpoints/{id}/edit", endpoint + "&oauth2.client_id=me", "oauth2.token_url"},
		{"/endpoints/{id}/edit", endpoint + "&oauth2.token_url=" + s.receiver.URL + "&oauth2.client_id=me&oauth2.client_secret=********x", "oauth2.client_secret"},
		{"/endpoints/{id}/edit", endpoint + "&headers=Authorization:+Bearer+********", "headers"},
		{"/endpoints/{id}/secret", "secret=kept!", "secret"},
		{"/new-account", "id=owner&name=kept", "id"},
		{"/new-account", "id=a+b&name=kept", "id"},
		{"/accounts/{id}/edit", "name=kept&quota.jobs=many", "quota.jobs"},
		{"/accounts/{id}/edit", "name=kept&quota.units=-1&quota.period=day", "quota.units"},
		{"/accounts/{id}/edit", "name=kept&weight=1001", "weight"},
		{"/accounts/{id}/edit", "name=kept&queues=a/b", "queues"},
		{"/accounts/{id}/edit", "name=kept&max_file_size=big", "max_file_size"},
		{"/accounts/{id}/edit", "name=kept&max_running=-1", "max_running"},
		{"/accounts/{id}/edit", "name=kept&max_stored_bytes=much", "max_stored_bytes"},
		{"/accounts/{id}/delete", "confirm=kept", "confirm"},
		{"/keys", "role=worker&name=kept&expires_at=2020-01-01T00:00", "expires_at"},
		{"/keys", "role=account&account=nobody&name=kept", "account"},
	} {
		got := v.do("POST "+s.fill(c.route), c.form)
		if marked := got.find(`name="([\w.]+)"[^>]* aria-invalid="true"`); got.Status/100 != 4 || marked != c.field || !strings.Contains(got.HTML, `value="kept`) {
			t.Errorf("%s with %s answered %d and marked %s: %s", c.route, c.form, got.Status, marked, got.text())
		}
	}
}

func TestSavingAFormUnchangedChangesNothing(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t), servertest.NewReceiver(t)
	acme := s.Account("acme", `{"name":"Acme","contract":"svix","quota":{"jobs":0,"period":"day"},"max_running":2,"max_unfinished":0,"max_stored_bytes":1234567}`)
	e := addEndpoint(acme, `{"url":"`+strings.Replace(receiver.URL, "//", "//me:pw@", 1)+`?a=1&b=2","types":["job.failed","invoice.*"],
		"filter":"true ||\n false","headers":{"X-A":"1: one","X-B":"2"},"rate_limit":2.5,"ordered":true,"contract":"standard"}`)

	b := newBrowser(t)
	b.open(s.URL() + "/dashboard/endpoints/" + e.ID + "/edit")
	b.fill("API key", s.Key)
	b.click("Sign in")
	b.click("Save")
	b.see("The endpoint was saved")
	if saved := servertest.Decode[wire.Endpoint](acme.Do("GET /v1/endpoints/"+e.ID, "")); !reflect.DeepEqual(saved, e) {
		t.Errorf("the endpoint was\n%+v\nand is\n%+v", e, saved)
	}
	b.click("Pause")
	b.see("Paused")
	b.click("Send a test event")
	b.see("The endpoint is paused, so nothing is sent")
	b.click("Resume it on its page")
	b.click("Resume")
	b.see("receiving webhooks again")
	if got := receiver.Wait(1)[0].Header; got.Get("X-A") != "1: one" || got.Get("Authorization") != "Basic bWU6cHc=" {
		t.Errorf("the masked values have become %v", got)
	}

	account := s.Do("GET /v1/accounts/acme", "").Body
	b.open(s.URL() + "/dashboard/accounts/acme/edit")
	b.click("Save")
	b.see("The account was saved")
	b.see("of 1.2 MiB")
	if saved := s.Do("GET /v1/accounts/acme", "").Body; string(saved) != string(account) {
		t.Errorf("the account was %s and is %s", account, saved)
	}
}

func TestTheOperatorRunsAnAccountFromStartToEnd(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	v := signIn(t, s, s.Key)
	v.do("POST /new-account", "id=new&name=Acme&contract=extract&quota.jobs=7&quota.period=day").want(200, "0 of 7 jobs used today", "extract")
	v.get("/accounts?id=new").want(200, "Open as this customer")
	v.get("/accounts?id=old").want(404, `No account "old"`)

	const makeKey = "role=account&account=new&once=1"
	key := v.do("POST /keys", makeKey).find(`id="new-key">(\w+)`)
	if again := v.do("POST /keys", makeKey).find(`id="new-key">(\w+)`); again != key {
		t.Error("a form that was sent twice made two keys")
	}
	v.get("/keys").want(200, key[len(key)-4:]).without(key)
	job := s.As(key).Submit(`{}`)
	s.Work("", `{"logs":"page 1 of 1","units":31}`)
	v.get("/jobs/"+job.ID).want(200, "page 1 of 1")

	customer := follow(t, s, v.do("POST /accounts/new/link", "expires_in=60").find(`id="link">(.*?)<`))
	customer.get("/accounts/new").want(200, "1 of 7 jobs", "31").without("Open as this customer")
	v.do("POST /accounts/new/visit", "").want(200, "You see what Acme sees")
	v.get("/jobs/" + job.ID).want(200).without("page 1 of 1")
	v.do("POST /end-visit", "").want(200, "Open as this customer")

	v.do("POST /accounts/new/delete", "confirm=new").want(200, "The account was deleted", "No accounts yet")
	customer.get("").want(200, signedOut)
}
