package dashboard_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/dashboard"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const signedOut = "Your link or sign-in has expired"

func TestAPortalLinkAndItsSignInsExpire(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	s.Account("acme", `{"name":"Acme"}`)
	link := must(s.Client().PortalLink(t.Context(), "acme", wire.NewPortalLink{ExpiresIn: new(int64(60))}))(t)
	if !strings.HasPrefix(link.URL, s.URL()+"/dashboard/") || !link.ExpiresAt.Equal(s.Clock.Now().Add(time.Minute)) {
		t.Fatalf("the link is %+v", link)
	}
	v := follow(t, s, link.URL)
	s.Clock.Advance(59 * time.Second)
	s.Restart() // no node remembers a sign-in
	v.get("").want(200, "Acme", "No deliveries yet")
	newVisitor(t, s).get(entry(link.URL)[:len(entry(link.URL))-3]).want(200, signedOut)

	s.Clock.Advance(time.Second)
	v.get("/deliveries").want(200, signedOut)
	if late := newVisitor(t, s).get(entry(link.URL)).want(200, signedOut); strings.Contains(late.URL.String(), "token") {
		t.Errorf("the address bar keeps %s", late.URL)
	}
	for _, seconds := range []string{"0", "-1", "2592001", "9223372036854775807"} {
		s.Do("POST /v1/accounts/acme/portal-links", `{"expires_in":`+seconds+`}`).WantProblem(422, "expires_in", "30 days")
	}
	s.Do("POST /v1/accounts/nobody/portal-links", "").WantProblem(404, "nobody")
	s.As(strings.TrimPrefix(entry(portalLink(s.Caller, "acme", "")), "/enter?token=")).Do("GET /v1/deliveries", "").Want(401)
}

func TestRevokingAKeyEndsItsSignInsAndLinks(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	s.Account("acme", `{}`)
	operator := signIn(t, s, s.Key)
	for _, fields := range []string{`{"account":"acme"}`, `{"role":"admin"}`} {
		key := servertest.Decode[wire.Key](s.Do("POST /v1/keys", fields))
		byKey, byLink := signIn(t, s, key.Key), follow(t, s, portalLink(s.As(key.Key), "acme", ""))
		operator.do("POST /keys/"+key.ID+"/revoke", "").want(200, "The key was revoked").without(key.ID)
		byKey.get("/deliveries").want(200, signedOut)
		byLink.get("/deliveries").want(200, signedOut)
	}

	byLink := follow(t, s, portalLink(s.Caller, "acme", ""))
	s.Do("DELETE /v1/accounts/acme", "").Want(204)
	s.Account("acme", `{}`)
	byLink.get("/deliveries").want(200, signedOut) // it was another customer's

	s.Clock.Advance(12 * time.Hour)
	operator.get("/keys").want(200, signedOut)
}

func TestASignInHoldsOnEveryNodeAndChartsAddThemUp(t *testing.T) {
	t.Parallel()
	first, receiver := servertest.Start(t, servertest.Postgres), servertest.NewReceiver(t)
	second, acme := first.Join(), first.Account("acme", `{}`)
	v := follow(t, first, portalLink(acme, "me", ""))
	v.s = second // cookies know no ports
	for range 8 {
		v.do("POST /new-endpoint", "url="+receiver.URL).want(200, "The endpoint was added")
	}
	publish(first, "acme", "a", `{}`)
	publish(second, "acme", "a", `{}`)
	await(t, acme, "status=succeeded", 16)
	first.Stop()
	second.Restart()
	v.get("/accounts/acme").want(200, "16 succeeded, 0 failed")
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	worker := servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"role":"worker"}`))
	v := newVisitor(t, s)
	v.get("/..").want(200, "Sign in to Ringback")
	v.do("POST /sign-in", "key=wrong-key").want(401, "The key is wrong").without("wrong-key")
	v.do("POST /sign-in", "key="+worker.Key).want(403, "A worker key may only claim jobs")
	v.do("POST /sign-in", "key=+"+s.Key+"%0D%0A").want(200, "Overview", "Add your first customer")
	v.get("/deliveries?type=%00").want(400, "not text")
	v.do("POST /sign-out", "").want(200, "You are signed out")
	v.get("/overview").want(200, "Sign in to")

	for _, next := range []string{"//elsewhere.test", `/../\elsewhere.test`, "https://elsewhere.test", "@elsewhere.test"} {
		got := v.stayingPut().do("POST /sign-in", url.Values{"key": {s.Key}, "next": {next}}.Encode()).want(303)
		if to := got.Header.Get("Location"); to != "/dashboard" && !strings.HasPrefix(to, "/dashboard/") {
			t.Errorf("next=%s leads to %s", next, to)
		}
	}
}

func TestTheCookieIsGuarded(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	for proto, secure := range map[string]bool{"": false, "https": true} {
		got := newVisitor(t, s).stayingPut().do("POST /sign-in", "key="+s.Key, "X-Forwarded-Proto", proto).want(303)
		c := must(http.ParseSetCookie(got.Header.Get("Set-Cookie")))(t)
		if !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure != secure || c.Path != "/dashboard" || strings.Contains(c.Value, s.Key) {
			t.Errorf("behind %q the cookie is %s", proto, c)
		}
	}
}

func TestPostsFromOtherOriginsAreRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	v, before := signIn(t, s.Server, s.Key), s.state()
	for _, route := range append(dashboard.Routes(), "POST /sign-in", "POST /sign-out") {
		if strings.HasPrefix(route, "POST") {
			v.do(s.fill(route), s.form(route).Encode(), "Sec-Fetch-Site", "same-site").want(403, "Another site")
			v.do(s.fill(route), s.form(route).Encode(), "Origin", "https://elsewhere.test").want(403, "Another site")
		}
	}
	if s.state() != before {
		t.Error("a refused post has changed something")
	}
	policy := v.get("/overview").want(200, "Overview").Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "script-src 'self';") || strings.Contains(policy, "unsafe") || !strings.HasSuffix(policy, "frame-ancestors 'none'") {
		t.Errorf("the policy is %s", policy)
	}
}
