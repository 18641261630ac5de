package store

// Outcome moves a delivery on, by an attempt or, if Attempt.Number is 0, without one.
type Outcome struct {
	Position
	Progress
	Attempt   Attempt
	SealedURL []byte // where the attempt went
}

// Record stores an outcome. That of a delivery which has been deleted is dropped.
func (tx *Tx) Record(o Outcome) {
	tx.outcomes.add(Delivery{Event: o.Seq, Lane: o.Lane, SealedURL: o.SealedURL, Progress: o.Progress, Last: o.Attempt})
}

var (
	attempted   = deliveryColumns.update("deliveries", byAttempt)
	unattempted = deliveryColumns.update("deliveries", byNoAttempt)
)

// recordOutcomes writes runs of attempts together. A delivery has at most one in a run, since it makes
// no other until that has committed. The rest go singly, as one delivery may have several.
func recordOutcomes(c *connection, all []Delivery) error {
	var run []*Delivery
	for i := range all {
		d := &all[i]
		if d.Last.Number > 0 {
			run = append(run, d)
			if err := keepLastAttempt(c, d); err != nil {
				return err
			}
			continue
		}
		if err := attempted.write(c, run); err != nil {
			return err
		}
		run = nil
		if err := unattempted.write(c, []*Delivery{d}); err != nil {
			return err
		}
	}
	return attempted.write(c, run)
}

// KeptAttempts bounds a delivery's history, which replays could otherwise grow without end.
const KeptAttempts = 30

// keepLastAttempt moves the attempt in a delivery's row to its history, before the one in d replaces it.
func keepLastAttempt(c *connection, d *Delivery) error {
	number := d.Last.Number
	if number == 1 {
		return nil
	}
	err := c.exec(`INSERT INTO ringback.attempts SELECT event, lane, number, at, duration, status_code, error, response FROM ringback.deliveries
		WHERE event = $1 AND lane = $2 AND number < $3 ON CONFLICT DO NOTHING`, d.Event, d.Lane, number)
	if err != nil || number <= KeptAttempts {
		return err
	}
	return c.exec("DELETE FROM ringback.attempts WHERE event = $1 AND lane = $2 AND number <= $3", d.Event, d.Lane, number-KeptAttempts)
}
