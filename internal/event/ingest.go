package event

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// Message is an event whose sender is not there to be told of a mistake.
type Message struct {
	Source string
	// Body is as that of POST /v1/events.
	Body []byte
	// Key, if not empty, is the same each time that the message comes.
	Key         string
	Traceparent string
	// Unfit, if set, is why the source knows that it cannot be accepted.
	Unfit error
}

var operator = account.Caller{Role: wire.RoleAdmin}

// Ingest makes each message an event or else a rejection, in order and in one commit.
// take, if not nil, runs first in that commit under the task "ingest", and says whether to go on.
func (s *Service) Ingest(ctx context.Context, messages []Message, take func(*store.Tx) (bool, error)) error {
	all := make([]*publication, len(messages))
	refusals := make([]error, len(messages))
	scope := store.Task("ingest")
	for i, m := range messages {
		all[i] = new(publication)
		refusals[i] = s.prepareMessage(ctx, m, all[i])
		if isTransient(refusals[i]) {
			return refusals[i]
		}
		scope.Add(all[i].once.Scope(all[i].account))
	}
	write := func(tx *store.Tx) error {
		if take != nil {
			ok, err := take(tx)
			if !ok {
				return err
			}
		}
		var rejected []error
		for i, m := range messages {
			refusal := refusals[i]
			if refusal == nil {
				_, refusal = s.publish(tx, all[i])
			}
			if refusal == nil {
				continue
			}
			kept, err := s.reject(tx, m, refusal)
			if err != nil {
				return err
			}
			if kept {
				rejected = append(rejected, refusal)
			}
		}
		return s.alertRejected(tx, rejected)
	}
	_, err := decidePlanned(ctx, s, scope, all, func(tx *store.Tx) (struct{}, error) { return struct{}{}, write(tx) })
	return err
}

// isTransient reports whether a failure says nothing of the message.
func isTransient(err error) bool {
	return errors.Is(err, problem.ErrUnavailable) || errors.Is(err, context.Canceled) || errors.Is(err, errStalePlan)
}

func (s *Service) prepareMessage(ctx context.Context, m Message, p *publication) error {
	if m.Unfit != nil {
		return m.Unfit
	}
	var e wire.NewEvent
	text := textfile.Decode(m.Body)
	if err := problem.ExplainJSON(json.Unmarshal(text, &e, wire.Options, json.RejectUnknownMembers(true)), text); err != nil {
		return err
	}
	e.IdempotencyKey = cmp.Or(e.IdempotencyKey, m.Key)
	return s.prepare(telemetry.Within(ctx, m.Traceparent), operator, e, p)
}

// reject keeps a message, once however often it comes.
func (s *Service) reject(tx *store.Tx, m Message, why error) (kept bool, err error) {
	if isTransient(why) {
		return false, why
	}
	once, err := idempotency.New(operator.Role, rejectionKey(m), "rejection", 0)
	if err != nil {
		return false, err
	}
	_, err = idempotency.Do(tx, s.Box, wire.OperatorAccount, once, func() (none struct{}, err error) {
		row := store.Rejection{ID: tx.NewID(), Source: m.Source, Reason: why.Error()}
		row.Message, err = seal.Value(s.Box, m.Body)
		tx.AddRejection(row)
		kept = true
		return none, err
	})
	return kept, err
}

func rejectionKey(m Message) string {
	if m.Key == "" {
		return ""
	}
	return fmt.Sprintf("rejected %x", sha256.Sum256(append([]byte(m.Key), m.Body...)))
}

func (s *Service) alertRejected(tx *store.Tx, reasons []error) error {
	if len(reasons) == 0 {
		return nil
	}
	tx.OnCommit(func() {
		s.Metrics.Rejections.Add(float64(len(reasons)))
		s.Log.Warn("events were rejected; GET /v1/rejections lists them", "count", len(reasons), "first", reasons[0])
	})
	return s.Alert(tx, wire.AlertEventRejected, wire.Alert{Message: fmt.Sprintf("%d rejected, the first because of: %v", len(reasons), reasons[0])})
}
