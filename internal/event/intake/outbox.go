// Package intake owns the ways in for events besides HTTP: the outbox that
// ringback.publish writes in PostgreSQL, and NATS JetStream. One node reads
// each, so that events keep their order.
package intake

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// chunk is how many messages share a commit.
const chunk = 256

// Outbox is the background work that takes events from the outbox. It polls, since a
// NOTIFY would have the application's own commits wait for the disk one after another.
func Outbox(s *event.Service) chore.Chore {
	every := 50 * time.Millisecond
	if !s.Store.Shared() {
		every = time.Hour // only a backup of PostgreSQL brings any
	}
	return chore.Chore{Name: "outbox", Every: every, Single: true, Step: func(ctx context.Context) (bool, error) {
		page, err := s.Store.Outbox(ctx, chunk, int(max(s.Limits.MaxBatchSize, s.Limits.MaxDataSize+1)))
		if len(page.Rows) == 0 || err != nil {
			return false, err
		}
		ids := make([]int64, len(page.Rows))
		messages := make([]event.Message, len(page.Rows))
		for i, p := range page.Rows {
			ids[i] = p.ID
			messages[i] = message(p)
			if len(p.Data) > int(s.Limits.MaxDataSize) {
				messages[i].Unfit = problem.TooLarge("data", s.Limits.MaxDataSize, "--max-data-size")
			}
		}
		return true, s.Ingest(ctx, messages, func(tx *store.Tx) (bool, error) { return tx.TakeFromOutbox(ctx, ids) })
	}}
}

func message(p *store.Posted) event.Message {
	m := event.Message{Source: "sql"}
	data := []byte(p.Data)
	field := `,"data":`
	if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
		field = `,"invalid_data":`
		m.Unfit = problem.Invalid("data", "not JSON")
		data, _ = jsontext.AppendQuote(nil, p.Data) // it replaces what is not UTF-8
	}
	head, _ := json.Marshal(struct {
		Account string `json:"account"`
		Type    string `json:"type"`
		Subject string `json:"subject,omitempty"`
	}{p.Account, p.Type, p.Subject}, jsontext.AllowInvalidUTF8(true)) // strings always encode
	// The data is put in by hand, since an encoder would take out its white space.
	m.Body = append(append(append(head[:len(head)-1], field...), data...), '}')
	return m
}
