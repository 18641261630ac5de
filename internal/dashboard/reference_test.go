package dashboard_test

import "testing"

func TestThePortalHasTheSignInsOwnReference(t *testing.T) {
	t.Parallel()
	s, _, v := startWithQueues(t, `{"queues":["pages"]}`)
	for _, path := range []string{"/docs", "/openapi.json?account=acme"} {
		got := v.get(path).want(200, "The first page.").without("NewJob.scan")
		if got.Header.Get("Cache-Control") != "private, no-store" {
			t.Errorf("%s may be kept: %v", path, got.Header)
		}
		newVisitor(t, s).get(path).want(200, "Sign in to").without("The first page.")
	}
	signIn(t, s, s.Key).get("/docs").want(200, "Steps: ocr, text.")
}
