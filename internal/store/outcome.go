package store

import "slices"

// Outcome moves a delivery on, by an attempt or, if Attempt.Number is 0, without one.
type Outcome struct {
	Position
	Progress
	Attempt   Attempt
	SealedURL []byte // where the attempt went
}

// Record stores an outcome. That of a delivery which has been deleted is dropped.
func (tx *Tx) Record(o Outcome) { tx.outcomes.add(o) }

var (
	progressFields = []field[*Outcome]{
		text("status", func(o *Outcome) string { return string(o.Status) }),
		integer("due", func(o *Outcome) int64 { return int64(o.Due) }),
		integer("failures", func(o *Outcome) int64 { return o.Failures }),
		text("note", func(o *Outcome) string { return o.Note }),
		integer("event", func(o *Outcome) int64 { return o.Seq }),
		integer("lane", func(o *Outcome) int64 { return o.Lane }),
	}
	attemptFields = []field[*Outcome]{
		blob("sealed_url", func(o *Outcome) []byte { return o.SealedURL }),
		integer("number", func(o *Outcome) int64 { return o.Attempt.Number }),
		integer("at", func(o *Outcome) int64 { return int64(o.Attempt.At) }),
		integer("duration", func(o *Outcome) int64 { return int64(o.Attempt.Duration) }),
		integer("status_code", func(o *Outcome) int64 { return o.Attempt.StatusCode }),
		text("error", func(o *Outcome) string { return o.Attempt.Error }),
		text("response", func(o *Outcome) string { return o.Attempt.Response }),
	}
	noAttemptFields = []field[*Outcome]{
		integer("ended", func(o *Outcome) int64 { return int64(o.EndedAt) }),
		boolean("unfiltered", func(o *Outcome) bool { return o.Unfiltered }),
	}
	progressed = updating("deliveries", 2, slices.Concat(noAttemptFields, progressFields)...)
	attempted  = updating("deliveries", 2, slices.Concat(attemptFields, progressFields)...)
)

// recordOutcomes writes runs of attempts together. A delivery has at most one in a run, since it makes
// no other until that has committed. The rest go singly, as one delivery may have several.
func recordOutcomes(c *connection, all []Outcome) (err error) {
	var run []*Outcome
	for i := 0; i < len(all) && err == nil; i++ {
		switch o := &all[i]; o.Attempt.Number {
		case 0:
			if err, run = attempted.write(c, run), nil; err == nil {
				err = progressed.write(c, []*Outcome{o})
			}
		case 1:
			run = append(run, o)
		default:
			run = append(run, o)
			err = keepLastAttempt(c, o)
		}
	}
	if err != nil {
		return err
	}
	return attempted.write(c, run)
}

// KeptAttempts bounds a delivery's history, which replays could otherwise grow without end.
const KeptAttempts = 30

// keepLastAttempt moves the attempt in a delivery's row to its history, before an outcome replaces it.
func keepLastAttempt(c *connection, o *Outcome) error {
	err := c.exec(`INSERT INTO attempts SELECT event, lane, number, at, duration, status_code, error, response FROM deliveries
		WHERE event = ? AND lane = ? AND number < ? ON CONFLICT DO NOTHING`, o.Seq, o.Lane, o.Attempt.Number)
	if err != nil || o.Attempt.Number <= KeptAttempts {
		return err
	}
	return c.exec("DELETE FROM attempts WHERE event = ? AND lane = ? AND number <= ?", o.Seq, o.Lane, o.Attempt.Number-KeptAttempts)
}
