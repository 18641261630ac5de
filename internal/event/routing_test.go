package event_test

import (
	"net/http"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
)

func TestEachEndpointGetsAnEventOrAReason(t *testing.T) {
	f := hooktest.Start(t)
	cases := map[string]string{
		`"types":["invoice.*"]`:                              "sent",
		`"types":["user.*","*.paid"]`:                        "sent",
		`"types":["invoice"]`:                                "type",
		`"filter":"data.amount > 100"`:                       "sent",
		`"filter":"data.amount > 200"`:                       "filter",
		`"filter":"data.id == 9007199254740993"`:             "sent",
		`"filter":"data.id == 9007199254740992"`:             "filter",
		`"filter":"subject + event_type == 'sinvoice.paid'"`: "sent",
		`"filter":"has(data.vip) && data.vip"`:               "filter",
		`"filter":"data.vip"`:                                "filter_error",
		`"filter":"data.amount"`:                             "filter_error",
		`"disabled":true`:                                    "disabled",
		`"contract":"extract"`:                               "contract",
	}
	endpoints := map[string]string{}
	for setting := range cases {
		endpoints[setting] = f.Endpoint("/", setting).ID
	}
	id := f.Publish("invoice.paid", `{"amount":150.5,"id":9007199254740993}`, `"subject":"s"`)
	fates := f.Fates(id)
	for setting, want := range cases {
		hooktest.Equal(t, setting, fates[endpoints[setting]], want)
	}
	f.Await("status=succeeded", 5)
	hooktest.Contains(t, "the event", string(f.Acme.Do("GET /v1/events/"+id, "").Body), "no such key: vip")
}

func TestTheContractDecidesBetweenCallbackAndEndpoints(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/")
	url, secret := hooktest.Field("webhook_url", f.Receiver.URL), hooktest.Field("webhook_secret", hooktest.KnownSecret)
	for _, c := range []struct {
		contract, eventType string
		fields              []string
		callback, endpoint  string
	}{
		{"standard", "job.succeeded", []string{url}, "sent", "sent"},
		{"extract", "job.succeeded", []string{url}, "sent", "contract"},
		{"extract", "job.succeeded", nil, "", "sent"},
		{"extract", "job.queued", []string{url}, "contract", "contract"},
		{"accessful", "job.succeeded", []string{url, secret}, "sent", "contract"},
		{"accessful", "job.succeeded", []string{url}, "no_secret", "contract"},
	} {
		f.Do("PUT /v1/accounts/acme", hooktest.Object(hooktest.Field("contract", c.contract))).Want(http.StatusOK)
		fates := f.Fates(f.Publish(c.eventType, `{}`, c.fields...))
		hooktest.Equal(t, c.contract+" "+c.eventType, [2]string{fates[""], fates[e.ID]}, [2]string{c.callback, c.endpoint})
	}
}
