package delivery_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	endpoints "github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/wire"
)

// fates says for each endpoint why it was skipped, or "sent". The callback is "".
func (f *fixture) fates(event string) map[string]string {
	f.t.Helper()
	e, fates := get[wire.EventDetail](f, "/v1/events/"+event), map[string]string{}
	for _, d := range e.Deliveries {
		fates[d.Endpoint] += "sent"
	}
	for _, s := range e.Skipped {
		fates[s.Endpoint] += s.Reason
	}
	return fates
}

func TestEachEndpointGetsAnEventOrAReason(t *testing.T) {
	f := start(t)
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
		endpoints[setting] = f.endpoint("/", setting).ID
	}
	id := f.publish("invoice.paid", `{"amount":150.5,"id":9007199254740993}`, `"subject":"s"`)
	fates := f.fates(id)
	for setting, want := range cases {
		equal(t, setting, fates[endpoints[setting]], want)
	}
	f.await("status=succeeded", 5)
	contains(t, "the event", string(f.acme.Do("GET /v1/events/"+id, "").Body), "no such key: vip")
}

func TestTheContractDecidesBetweenCallbackAndEndpoints(t *testing.T) {
	f := start(t)
	e := f.endpoint("/")
	url, secret := field("webhook_url", f.receiver.URL), field("webhook_secret", knownSecret)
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
		f.Do("PUT /v1/accounts/acme", object(field("contract", c.contract))).Want(http.StatusOK)
		fates := f.fates(f.publish(c.eventType, `{}`, c.fields...))
		equal(t, c.contract+" "+c.eventType, [2]string{fates[""], fates[e.ID]}, [2]string{c.callback, c.endpoint})
	}
}

func FuzzTypePatternsMatchAsARegularExpressionWould(f *testing.F) {
	for _, pattern := range []string{"", "*", "a.*", "*.b", "a*a", "a**b", "*a*b*", "a.b"} {
		for _, text := range []string{"", "a", "a.b", "a.b.a", "ba"} {
			f.Add(pattern, text)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		literals := strings.Split(pattern, "*")
		for i, l := range literals {
			literals[i] = regexp.QuoteMeta(l)
		}
		model, err := regexp.Compile(`(?s)^` + strings.Join(literals, ".*") + `$`)
		if err != nil || !utf8.ValidString(text) {
			t.Skip()
		}
		equal(t, pattern+" on "+text, endpoints.Matches(pattern, text), model.MatchString(text))
	})
}
