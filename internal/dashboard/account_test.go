package dashboard_test

import (
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func TestTheAccountsFormKeepsATier(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	b := newBrowser(t)
	b.open(s.URL() + "/dashboard/sign-in")
	b.fill("API key", s.Key)
	b.click("Sign in")
	b.see("Overview")
	for id, fields := range map[string]string{
		"units":   `{"weight":7,"queues":["ocr","text"],"max_file_size":1234567,"quota":{"units":500,"period":"day"}}`,
		"both":    `{"quota":{"jobs":3,"units":0,"period":"total"},"max_file_size":0}`,
		"nothing": `{"queues":[]}`,
	} {
		before := s.Do("PUT /v1/accounts/"+id, fields).Want(200).Body
		b.open(s.URL() + "/dashboard/accounts/" + id + "/edit")
		b.click("Save")
		b.see("The account was saved")
		after := s.Do("GET /v1/accounts/"+id, "").Body
		if string(after) != string(before) {
			t.Errorf("the account was %s and is %s", before, after)
		}
	}
}

func TestAnAccountsPageShowsItsTierAndOnlyWhatItsQuotaCounts(t *testing.T) {
	t.Parallel()
	s, acme, customer := startWithQueues(t, `{}`)
	operator := signIn(t, s, s.Key)
	customer.get("/accounts/acme").want(200, "QueuesAll", "1 job in each turn")
	operator.do("POST /accounts/acme/edit", "weight=4&queues=default,+ocr&max_file_size=2MiB&quota.units=500&quota.period=day").want(200)
	acme.Submit(`{}`)
	s.Work("", `{"units":31}`)
	customer.get("/accounts/acme").want(200, "4 jobs in each turn", "Queuesdefault, ocr", "Largest file2 MiB", "31 of 500 units used today").without("of 0 jobs")
	operator.get("/accounts").want(200, "31 of 500 units").without("of 0 jobs")

	operator.do("POST /accounts/acme/edit", "quota.jobs=9&quota.units=500&quota.period=day&no_queues=on").want(200, "QueuesNone")
	customer.get("/jobs").want(200, "1 of 9 jobs used today", "31 of 500 units used today")
}

func TestUsageIsShownByTheMonthWithItsTotal(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	acme := s.Account("acme", `{}`)
	for range 25 { // from the 10th of March
		acme.Submit(`{}`)
		s.Work("", `{"units":3}`)
		s.Clock.Advance(24 * time.Hour)
	}
	v := signIn(t, s, acme.Key)
	v.get("/accounts/acme").want(200, "Usage in April 2027", "The whole monthAll 39", "2027-04-01").without("2027-03-31", "Later")
	v.get("/accounts/acme?month=2027-03").want(200, "The whole monthAll 2266", "2027-03-10", "2027-03-31", "Later").without("2027-04-01")
	v.get("/accounts/acme?month=March").want(422, "such as 2027-04")
}
