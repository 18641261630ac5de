package telemetry_test

import (
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// exports returns what a collector with a password in its URL gets from a server's one request.
func exports(t *testing.T) []servertest.Webhook {
	otlp := servertest.NewReceiver(t)
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.OTLPEndpoint = strings.Replace(otlp.URL, "//", "//me:p%40ss@", 1) })
	s.Account("acme", `{}`)
	s.Stop()
	return otlp.All()
}

func TestTheCollectorGetsItsPasswordAndTheAttributesThatCanBeRead(t *testing.T) {
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "deployment.environment=staging,")
	got := exports(t)
	if len(got) == 0 || got[0].Header.Get("Authorization") != "Basic bWU6cEBzcw==" || !strings.Contains(string(got[0].Body), "staging") {
		t.Errorf("the collector got %+v", got)
	}
}

func TestADisabledSDKExportsNothing(t *testing.T) {
	t.Setenv("OTEL_SDK_DISABLED", "True")
	if got := exports(t); len(got) > 0 {
		t.Errorf("the collector got %d exports", len(got))
	}
}
