package intake_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// logins lets every client in, unless it is closed.
type logins struct {
	closed  atomic.Bool
	refused atomic.Int64
}

func (l *logins) Check(natsserver.ClientAuthentication) bool {
	if l.closed.Load() {
		l.refused.Add(1)
		return false
	}
	return true
}

func awaitEvents(t *testing.T, s *servertest.Server, n int) {
	t.Helper()
	servertest.Eventually(t, "the events", func() bool {
		return strings.Count(string(s.Do("GET /v1/events?account=acme&limit=1000", "").Body), `"id"`) == n
	})
}

func TestABrokerThatRefusesTheLoginForAWhileIsReadAgainAndAMetricSaysSo(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	s := servertest.Start(t, b.feeds)
	s.Account("acme", `{}`)
	b.publish(event(1))
	awaitEvents(t, s, 1)
	if up := s.Metric("ringback_nats_up"); up != 1 {
		t.Errorf("the metric is %v while the stream is read", up)
	}

	b.logins.closed.Store(true)
	connections, err := b.server.Connz(nil)
	must(t, err)
	for _, c := range connections.Conns {
		if c.Name == "ringback" {
			must(t, b.server.DisconnectClientByID(c.Cid))
		}
	}
	servertest.Eventually(t, "four refusals", func() bool { return b.logins.refused.Load() >= 4 })
	if up := s.Metric("ringback_nats_up"); up != 0 {
		t.Errorf("the metric is %v while the login is refused", up)
	}
	b.publish(event(2))
	b.logins.closed.Store(false)
	awaitEvents(t, s, 2)
	servertest.Eventually(t, "the metric to recover", func() bool { return s.Metric("ringback_nats_up") == 1 })
}

func TestAConsumerWithLimitsOnItsRequestsIsRead(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	_, err := b.js.CreateConsumer(t.Context(), "EVENTS", jetstream.ConsumerConfig{
		Durable: "ringback", AckPolicy: jetstream.AckExplicitPolicy, MaxRequestBatch: 10, MaxRequestExpires: 200 * time.Millisecond, MaxRequestMaxBytes: 1 << 20,
	})
	must(t, err)
	s := servertest.Start(t, b.feeds)
	s.Account("acme", `{}`)
	b.await("a request to wait for a message", func(c *jetstream.ConsumerInfo) bool { return c.NumWaiting > 0 })
	for n := range 25 {
		b.publish(event(n))
	}
	awaitEvents(t, s, 25)
}
