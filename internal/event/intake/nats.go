package intake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// NATS reads a JetStream stream through a durable consumer.
type NATS struct {
	service  *event.Service
	settings config.NATS
	conn     atomic.Pointer[nats.Conn]
	// failing says that the last look at the stream ended in an error.
	failing  atomic.Bool
	consumer jetstream.Consumer // nil until it has been found
	// inHand wait for their commit. While it fails no more are fetched, so none overtakes them.
	inHand []jetstream.Msg
}

// ConnectNATS connects, and again whenever need be. A broker that is away does not stop the server.
func ConnectNATS(s *event.Service, settings config.NATS) (*NATS, error) {
	n := &NATS{service: s, settings: settings}
	if err := n.connect(); err != nil {
		return nil, fmt.Errorf("--nats-url: %w", err)
	}
	return n, nil
}

func (n *NATS) connect() error {
	options := []nats.Option{
		nats.Name("ringback"), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(time.Second),
		// A login may be refused for a while, as when the service that checks it is away.
		nats.IgnoreAuthErrorAbort(),
		// A broker that has vanished without closing the connection is noticed in 30 seconds.
		nats.PingInterval(10 * time.Second),
	}
	if n.settings.Credentials != "" {
		options = append(options, nats.UserCredentials(n.settings.Credentials))
	}
	conn, err := nats.Connect(n.settings.URL, options...)
	if err == nil {
		n.conn.Store(conn)
	}
	return err
}

// Close sends the last acknowledgements and disconnects.
func (n *NATS) Close() { n.conn.Load().Close() }

// Gauge says whether the stream is being read. Only the node that leads reads it, and on the others it is 1.
func (n *NATS) Gauge() telemetry.Gauge {
	read := func(_ context.Context, set telemetry.Setter) error {
		if n.service.Store.Leads() && (n.failing.Load() || !n.conn.Load().IsConnected()) {
			set(0)
		} else {
			set(1)
		}
		return nil
	}
	return telemetry.Gauge{Name: "nats_up", Help: "0 while this node should read the NATS stream and cannot.", Read: read}
}

// Chore is the background work of reading the stream.
func (n *NATS) Chore() chore.Chore {
	return chore.Chore{Name: "NATS stream " + n.settings.Stream, Every: time.Second, Single: true, Step: n.step}
}

func (n *NATS) step(ctx context.Context) (more bool, err error) {
	if len(n.inHand) == 0 {
		err := n.fetch(ctx)
		n.failing.Store(err != nil)
		if len(n.inHand) == 0 {
			if err != nil {
				n.consumer = nil
			}
			return true, err
		}
	}
	messages := make([]event.Message, len(n.inHand))
	for i, m := range n.inHand {
		messages[i], err = fromNATS(m)
		if err != nil {
			n.inHand = nil
			return false, err
		}
	}
	if err := n.service.Ingest(ctx, messages, nil); err != nil {
		return false, err
	}
	for _, m := range n.inHand {
		err = cmp.Or(err, m.Ack()) // one that is lost brings the message again, and its key knows it
	}
	n.inHand = nil
	return true, err
}

// fetch takes what is waiting, or else waits a moment for one message.
func (n *NATS) fetch(ctx context.Context) (err error) {
	conn := n.conn.Load()
	if conn.IsClosed() {
		// The library gives up for good after an error from the server that it does not know.
		return errors.Join(conn.LastError(), n.connect())
	}
	if !conn.IsConnected() {
		return cmp.Or(conn.LastError(), errors.New("not connected to --nats-url"))
	}
	if n.consumer == nil {
		n.consumer, err = n.findConsumer(ctx)
		if err != nil {
			return err
		}
	}
	// A request past a limit of the operator's consumer would be refused every time.
	limits := n.consumer.CachedInfo().Config
	batch := min(chunk, cmp.Or(limits.MaxRequestBatch, chunk))
	wait := min(time.Second, cmp.Or(limits.MaxRequestExpires, time.Second))
	if err := n.keep(n.consumer.FetchNoWait(batch)); err != nil || len(n.inHand) > 0 {
		return err
	}
	return n.keep(n.consumer.Fetch(1, jetstream.FetchMaxWait(wait)))
}

func (n *NATS) keep(batch jetstream.MessageBatch, err error) error {
	if err != nil {
		return err
	}
	for m := range batch.Messages() {
		n.inHand = append(n.inHand, m)
	}
	return batch.Error()
}

// findConsumer leaves alone one that the operator has made.
func (n *NATS) findConsumer(ctx context.Context) (jetstream.Consumer, error) {
	js, err := jetstream.New(n.conn.Load())
	if err != nil {
		return nil, err
	}
	c, err := js.Consumer(ctx, n.settings.Stream, n.settings.Consumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return js.CreateConsumer(ctx, n.settings.Stream, jetstream.ConsumerConfig{
			Durable: n.settings.Consumer, FilterSubject: n.settings.Subject, AckPolicy: jetstream.AckExplicitPolicy, MaxDeliver: -1,
		})
	}
	if err == nil && c.CachedInfo().Config.AckPolicy == jetstream.AckNonePolicy {
		return nil, fmt.Errorf("the consumer %s takes no acknowledgements, and so could lose messages; name another with --nats-consumer", n.settings.Consumer)
	}
	return c, err
}

// fromNATS knows a message by its Nats-Msg-Id, or else by its place in the stream.
func fromNATS(m jetstream.Msg) (event.Message, error) {
	place, err := m.Metadata()
	if err != nil {
		return event.Message{}, err
	}
	id := cmp.Or(m.Headers().Get(jetstream.MsgIDHeader), fmt.Sprint(place.Sequence.Stream, place.Timestamp.UnixNano()))
	return event.Message{
		Source: fmt.Sprintf("nats %+q", m.Subject()), Body: m.Data(), Key: fmt.Sprintf("nats %x", sha256.Sum256([]byte(place.Stream+" "+id))),
		Traceparent: cmp.Or(m.Headers().Get(telemetry.Header), m.Headers().Get("Traceparent")),
	}, nil
}
