package endpoint

import "github.com/ringback-dev/ringback/internal/store"

// Failure is an attempt that an endpoint has not taken.
type Failure struct {
	Lane store.LaneID
	// Address is where the attempt went. The endpoint may have another by now.
	Address string
	// Gone says that the receiver has asked for no more.
	Gone bool
}

// NoteFailure disables an endpoint that is gone, or has done nothing but fail for too long. If it does, it says why.
func (s *Service) NoteFailure(tx *store.Tx, f Failure) (disabledBecause string, err error) {
	row, ok := tx.Endpoint(f.Lane)
	if !ok {
		return "", nil
	}
	if row.FailingSince == 0 {
		row.FailingSince = tx.Now()
		tx.PutEndpoint(row)
	}
	why := "the receiver answered 410 Gone"
	if !f.Gone {
		if tx.Now().Sub(row.FailingSince) < s.DisableAfter {
			return "", nil
		}
		why = "every attempt has failed since " + row.FailingSince.Wire().String()
	}
	r, err := s.Load(tx, f.Lane)
	if r == nil || r.settings.DisabledReason != "" || r.settings.URL != f.Address {
		return "", err
	}
	r.settings.DisabledReason = why
	return why, s.save(tx, r)
}
