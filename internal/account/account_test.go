package account_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func start(t *testing.T) (*servertest.Server, servertest.Caller) {
	t.Helper()
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	return s, s.Account("acme", `{}`)
}

func wantBody(t *testing.T, a servertest.Answer, want string) {
	t.Helper()
	if got := strings.TrimSpace(string(a.Want(200).Body)); got != want {
		t.Errorf("answered\n%s\nwant\n%s", got, want)
	}
}

func TestAnOmittedFieldStaysAndNullClears(t *testing.T) {
	s, acme := start(t)
	const created = `"weight":1,"stored_bytes":0,"disabled":false,"created_at":"2027-03-10T12:00:00.000Z"}`
	s.Do("PUT /v1/accounts/acme", `{"name":"Acme","contract":"svix","quota":{"jobs":5,"period":"total"},"max_running":0}`).Want(200)
	s.Do("PUT /v1/accounts/acme", `{"max_unfinished":3}`).Want(200)
	wantBody(t, acme.Do("GET /v1/accounts/me", ""),
		`{"id":"acme","name":"Acme","contract":"svix","quota":{"jobs":5,"period":"total","used":0,"reserved":0},"max_unfinished":3,"max_running":0,`+created)
	wantBody(t, s.Do("PUT /v1/accounts/acme", `{"name":null,"contract":null,"quota":null,"max_unfinished":null,"max_running":null}`),
		`{"id":"acme","contract":"standard",`+created)
}

func TestABadAccountOrKeyIsRefusedByField(t *testing.T) {
	s, _ := start(t)
	for _, c := range [][3]string{
		{"PUT /v1/accounts/a%20b", `{}`, "id"},
		{"PUT /v1/accounts/me", `{}`, "account"},
		{"PUT /v1/accounts/new", `{"contract":"nope"}`, "contract"},
		{"PUT /v1/accounts/new", `{"secret":"not base64!"}`, "secret"},
		{"PUT /v1/accounts/new", `{"quota":{"jobs":1,"period":"week"}}`, "quota.period"},
		{"PUT /v1/accounts/new", `{"quota":{"jobs":"1","period":"day"}}`, "quota.jobs: must be a whole number"},
		{"PUT /v1/accounts/new", `{"quota":{"jobs":1,"per":"day"}}`, "quota.per"},
		{"PUT /v1/accounts/new", `{"max_running":-1}`, "max_running"},
		{"POST /v1/keys", `{}`, "role"},
		{"POST /v1/keys", `{"role":"account"}`, "account"},
		{"POST /v1/keys", `{"role":"worker","account":"acme"}`, "account"},
		{"POST /v1/keys", `{"role":"worker","expires_at":"2020-01-01"}`, "expires_at"},
		{"POST /v1/accounts/acme/secret/rotate", `{"grace_seconds":-1}`, "grace_seconds"},
	} {
		s.Do(c[0], c[1]).WantProblem(422, c[2])
	}
	s.Do("GET /v1/accounts/new", "").WantProblem(404)
	s.Do("POST /v1/keys", `{"account":"new"}`).WantProblem(404, "new")
}

func TestAKeyWorksUntilItExpiresOrIsRevoked(t *testing.T) {
	s, _ := start(t)
	newKey := func(body string) wire.Key { return servertest.Decode[wire.Key](s.Do("POST /v1/keys", body).Want(201)) }
	brief, admin := newKey(`{"account":"acme","expires_at":"2027-03-10T19:01:00+07:00"}`), newKey(`{"role":"admin"}`)
	lasting := newKey(`{"role":"worker","expires_at":"9999-12-31"}`)
	s.As(" "+brief.Key+" ").Do("GET /v1/jobs", "").Want(200)
	s.As("").Do("GET /v1/jobs", "", "X-API-Key", brief.Key).Want(200)
	s.Clock.Advance(time.Minute)
	s.As(brief.Key).Do("GET /v1/jobs", "").WantProblem(401, "expired at 2027-03-10T12:01:00.000Z")
	s.As(lasting.Key).Do("POST /v1/queues/default/claim", "").Want(200)

	if listed := string(s.As(admin.Key).Do("GET /v1/keys", "").Want(200).Body); strings.Contains(listed, admin.Key) || !strings.Contains(listed, admin.ID) {
		t.Errorf("the list must have a key's id and never the key: %s", listed)
	}
	s.Do("DELETE /v1/keys/"+admin.ID, "").Want(204)
	s.As(admin.Key).Do("GET /v1/keys", "").WantProblem(401, "revoked")
}

func TestARepeatedRotationRotatesOnce(t *testing.T) {
	_, acme := start(t)
	before := servertest.Decode[wire.Secret](acme.Do("GET /v1/accounts/me/secret", ""))
	rotate := func() wire.Secret {
		return servertest.Decode[wire.Secret](acme.Do("POST /v1/accounts/me/secret/rotate", "", "Idempotency-Key", "k"))
	}
	first, second := rotate(), rotate()
	if first.Secret == before.Secret || second.Secret != first.Secret {
		t.Errorf("the secret went from %s to %s and %s", before.Secret, first.Secret, second.Secret)
	}
	wantBody(t, acme.Do("GET /v1/accounts/me/secret", ""), `{"secret":"`+first.Secret+`","previous_expires_at":"2027-03-11T12:00:00.000Z"}`)
}

func TestUsageCountsSucceededJobsAndOutlivesThem(t *testing.T) {
	s, acme := start(t)
	other := s.Account("other", `{}`)
	run := func(c servertest.Caller, success string) string { c.Submit(`{}`); return s.Work("", success).ID }
	run(acme, `{"units":12}`)
	acme.Do("DELETE /v1/jobs/"+run(acme, ""), "").Want(204)
	acme.Do("POST /v1/jobs/"+acme.Submit(`{}`).ID+"/cancel", "").Want(200)
	s.Clock.Advance(12 * time.Hour)
	run(acme, `{"units":0}`)
	run(other, "")
	s.Do("DELETE /v1/accounts/other", "").Want(204)

	const header, first, second = "account,queue,day,jobs,units\n", "acme,default,2027-03-10,2,13", "acme,default,2027-03-11,1,0"
	wantBody(t, s.Do("GET /v1/usage?format=csv", ""), header+"other,default,2027-03-11,1,1\n"+second+"\n"+first)
	wantBody(t, acme.Do("GET /v1/usage?since=2027-03-11", "", "Accept", "text/csv"), header+second)
	const firstAsJSON = `{"data":[{"account":"acme","queue":"default","day":"2027-03-10","jobs":2,"units":13}]}`
	wantBody(t, s.Do("GET /v1/usage?until=2027-03-11", ""), firstAsJSON)
	wantBody(t, s.Do("GET /v1/usage?after="+servertest.Decode[wire.List[wire.Usage]](s.Do("GET /v1/usage?limit=2", "")).Next, ""), firstAsJSON)
	s.Do("GET /v1/usage?after=x", "").WantProblem(422, "after")
}
