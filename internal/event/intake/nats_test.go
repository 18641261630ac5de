package intake_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

// broker is a NATS server with the stream EVENTS.
type broker struct {
	t      *testing.T
	url    string
	js     jetstream.JetStream
	server *natsserver.Server
	logins *logins
}

func newBroker(t *testing.T) *broker {
	logins := new(logins)
	server, err := natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, CustomClientAuthentication: logins,
	})
	must(t, err)
	server.Start()
	t.Cleanup(func() { server.Shutdown(); server.WaitForShutdown() })
	if !server.ReadyForConnections(servertest.Patience) {
		t.Fatal("NATS did not start")
	}
	conn, err := nats.Connect(server.ClientURL())
	must(t, err)
	t.Cleanup(conn.Close)
	b := &broker{t: t, url: server.ClientURL(), server: server, logins: logins}
	b.js, err = jetstream.New(conn)
	must(t, err)
	_, err = b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "EVENTS", Subjects: []string{"events.>"}, Duplicates: 100 * time.Millisecond})
	must(t, err)
	return b
}

func (b *broker) feeds(s *servertest.Server) {
	s.Config.NATS.URL, s.Config.NATS.Stream = b.url, "EVENTS"
}

func event(data int) string { return fmt.Sprintf(`{"account":"acme","type":"t","data":%d}`, data) }

func (b *broker) publish(body string, options ...jetstream.PublishOpt) (duplicate bool) {
	ack, err := b.js.Publish(b.t.Context(), "events.shop", []byte(body), options...)
	must(b.t, err)
	return ack.Duplicate
}

func (b *broker) await(what string, ok func(*jetstream.ConsumerInfo) bool) {
	b.t.Helper()
	servertest.Eventually(b.t, what, func() bool {
		c, err := b.js.Consumer(b.t.Context(), "EVENTS", "ringback")
		return err == nil && ok(c.CachedInfo())
	})
}

func (b *broker) awaitAcknowledged() {
	b.t.Helper()
	b.await("all to be acknowledged", func(c *jetstream.ConsumerInfo) bool { return c.NumPending == 0 && c.NumAckPending == 0 })
}

func TestEachMessageIsOneEventHoweverOftenItComes(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	s := servertest.Start(t, b.feeds)
	r := subscribe(t, s, "acme")
	b.publish(event(1), jetstream.WithMsgID("one"))
	b.publish("not JSON")
	b.publish(event(2))
	b.publish(event(2))
	servertest.Eventually(t, "the stream to forget the id", func() bool { return !b.publish(event(1), jetstream.WithMsgID("one")) })
	b.awaitAcknowledged()
	// A new consumer is sent the whole stream again.
	must(t, b.js.DeleteConsumer(t.Context(), "EVENTS", "ringback"))
	b.publish(event(3))
	b.awaitAcknowledged()
	wantBodies(t, r, "1", "2", "2", "3")
	if kept := rejections(s); len(kept) != 1 || kept[0].Message != "not JSON" || !strings.Contains(kept[0].Source, "events.shop") {
		t.Errorf("the rejections are %+v", kept)
	}
}

func TestAMessageIsAcknowledgedOnlyAfterItsCommit(t *testing.T) {
	t.Parallel()
	b, database := newBroker(t), throwaway.Database(t)
	s := servertest.Start(t, b.feeds, func(s *servertest.Server) { s.Config.Database = database })
	r := subscribe(t, s, "acme")
	// Every commit of an event fails, and counts itself in a sequence, which is not rolled back.
	must(t, throwaway.Exec(database, "CREATE SEQUENCE tries; ALTER TABLE ringback.events ADD CONSTRAINT fails CHECK (nextval('tries') < 0) NOT VALID"))
	b.publish(event(1))
	servertest.Eventually(t, "two tries", func() bool {
		return throwaway.Exec(database, "DO $$ BEGIN ASSERT (SELECT last_value FROM tries) > 2; END $$") == nil
	})
	b.publish(event(2))
	b.await("the first to be in hand", func(c *jetstream.ConsumerInfo) bool { return c.NumAckPending == 1 && c.AckFloor.Stream == 0 })
	must(t, throwaway.Exec(database, "ALTER TABLE ringback.events DROP CONSTRAINT fails"))
	wantBodies(t, r, "1", "2")
	b.awaitAcknowledged()
}

func TestABrokerThatIsAwayAtTheStartIsReadOnceItIsThere(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	link := servertest.NewLink(t, b.url)
	link.Cut()
	b.url = link.URL
	r := subscribe(t, servertest.Start(t, b.feeds), "acme")
	b.publish(event(1))
	link.Mend()
	wantBodies(t, r, "1")
}
