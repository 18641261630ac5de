package dashboard_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/dashboard"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// state is all that the API shows of the owner.
func (s *scene) state() (all string) {
	for _, path := range []string{
		"accounts", "accounts/owner/secret", "keys", "endpoints?account=owner", "endpoints/" + s.endpoint.ID,
		"jobs?account=owner", "events?account=owner", "deliveries?account=owner",
	} {
		all += string(s.Do("GET /v1/"+path, "").Want(200).Body)
	}
	return all
}

// form is one that a route would accept from the owner or the operator.
func (s *scene) form(route string) url.Values {
	if strings.HasSuffix(route, "/cancel-jobs") {
		return url.Values{"account": {"owner"}, "status": {"queued"}, "until": {"2028-01-01"}}
	}
	return url.Values{
		"account": {"owner"}, "confirm": {"owner"}, "url": {s.receiver.URL}, "to": {"paused"}, "reveal": {"1"},
		"since": {"2027-01-01"}, "status": {"retrying"}, "role": {"account"}, "name": {"changed"},
	}
}

// A new route is covered as soon as it is declared, and fails here until it guards its data.
func TestNoPageOrActionReachesAnotherAccount(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	stranger := s.Account("stranger", `{}`)
	visiting := signIn(t, s.Server, s.Key)
	visiting.do("POST /accounts/stranger/visit", "").want(200, "You see what stranger sees")
	before := s.state()
	private := []string{"owned", s.endpoint.Secret, s.receiver.URL + "/", s.queued.ID}

	for how, v := range map[string]*visitor{
		"a key": signIn(t, s.Server, stranger.Key), "a link": follow(t, s.Server, portalLink(s.Caller, "stranger", "")), "a visit": visiting,
	} {
		for _, route := range dashboard.Routes() {
			if how == "a visit" && strings.HasSuffix(route, "visit") {
				continue // the operator may
			}
			target, form := s.fill(route), s.form(route).Encode()
			if strings.HasSuffix(route, "/cancel") {
				target = "POST /jobs/" + s.running.ID + "/cancel"
			}
			if strings.HasPrefix(route, "GET") {
				target, form = target+"?"+form, ""
			}
			got := v.do(target, form).without(private...)
			switch route {
			case "GET /new-endpoint": // an empty form
			case "GET /queues", "GET /queues/{id}", "POST /queues/{id}/call": // the same for all who may use them
				got.want(200)
			case "POST /new-endpoint", "POST /queues/{id}":
				got.want(404)
			default:
				if got.Status != 403 && got.Status != 404 {
					t.Errorf("%s, by %s, answered %d: %s", route, how, got.Status, got.text())
				}
			}
		}
		// Nor does an id find anything as a filter.
		for _, id := range s.ids {
			for _, list := range []string{"/deliveries?id=", "/deliveries?endpoint=", "/jobs?queue=default&id=", "/events?id=", "/endpoints?id="} {
				v.get(list+id).want(200, "No ").without(private...).without("See why")
			}
		}
		filter := "status=retrying&since=2027-01-01&endpoint=" + s.endpoint.ID
		v.get("/replay?"+filter).want(200, "nothing to send")
		v.do("POST /replay", filter).want(200, "0 of 0")
		v.get("/cancel-jobs").want(200, "nothing to cancel")
		v.do("POST /cancel-jobs", "until=2028-01-01").want(200, "No jobs yet")
	}

	anyone := newVisitor(t, s.Server)
	for _, route := range dashboard.Routes() {
		anyone.do(s.fill(route), s.form(route).Encode()).want(200, "Sign in to").without(private...)
	}
	if after := s.state(); after != before {
		t.Errorf("the owner's data has changed from\n%s\nto\n%s", before, after)
	}
}

var operatorsOwn = regexp.MustCompile(`/overview|/rejections|/workers|/keys|/contracts|account$|/accounts$|visit|/accounts/\{id\}/(edit|delete|link)`)

// This also shows that the stranger's requests were refused for whose they were, and not for their form.
func TestThePortalHasItsOwnPagesAndNotTheOperators(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	v := follow(t, s.Server, portalLink(s.Caller, "owner", ""))
	for _, route := range dashboard.Routes() {
		form := s.form(route)
		form.Set("id", "another")
		target, want := s.fill(route), 200
		switch {
		case operatorsOwn.MatchString(route):
			want = 403
		case strings.HasSuffix(route, "/cancel"):
			target = "POST /jobs/" + s.running.ID + "/cancel"
		case route == "POST /queues/{id}":
			target = "POST /queues/scan" // which needs no file
		case strings.HasSuffix(route, "/delete"):
			target = "POST /endpoints/" + addEndpoint(s.owner, `{"url":"`+s.receiver.URL+`"}`).ID + "/delete"
		}
		v.do(target, form.Encode()).want(want)
	}
	if a := servertest.Decode[wire.List[wire.Account]](s.Do("GET /v1/accounts", "")).Data; len(a) != 1 || a[0].Name != markup {
		t.Errorf("the accounts are now %+v", a)
	}
}
