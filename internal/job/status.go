package job

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// gone is the status of a job before it is submitted and after it is deleted.
const gone wire.JobStatus = ""

var unfinished = []wire.JobStatus{wire.JobPending, wire.JobQuotaPending, wire.JobQueued, wire.JobRunning}

// move gives a job a status and stores it, with every count that follows from where it was and where it is now.
func (s *Service) move(tx *store.Tx, j *store.Job, to wire.JobStatus) {
	before, _ := tx.Job(j.ID)
	j.Status = to
	if to.Final() || to == wire.JobQueued && j.RunAt <= tx.Now() {
		j.RunAt = 0
	}
	if to != wire.JobRunning {
		j.LeaseHash = nil
		j.LeaseExpires = 0
	}
	countInAccount(tx, j, before.Status)
	if before.Status != wire.JobRunning || to != wire.JobRunning {
		leaveQueue(tx, &before, to)
		enterQueue(tx, j)
	}
	if to == gone {
		tx.DeleteJob(j.ID)
	} else {
		tx.PutJob(*j)
	}
	tx.Signal(store.JobChanged(j.Seq))
}

func countInAccount(tx *store.Tx, j *store.Job, from wire.JobStatus) {
	// change is 1 if the job has come into one of some statuses, and -1 if it has left them.
	change := func(statuses ...wire.JobStatus) (n int64) {
		if slices.Contains(statuses, j.Status) {
			n++
		}
		if slices.Contains(statuses, from) {
			n--
		}
		return n
	}
	a, _ := tx.Account(j.Account)
	a.Unfinished += change(unfinished...)
	a.Running += change(wire.JobRunning)
	a.Held += change(wire.JobQuotaPending)
	tx.PutAccount(a)
	reserved := change(wire.JobQueued, wire.JobRunning)
	if reserved != 0 {
		reserve(tx, j, reserved)
	}
	if reserved < 0 && a.Held > 0 {
		tx.Signal(store.QuotaChanged)
	}
}

// leaveQueue takes a job, as it was, out of its queue's counts.
func leaveQueue(tx *store.Tx, j *store.Job, to wire.JobStatus) {
	if j.Status != wire.JobQueued && j.Status != wire.JobRunning {
		return
	}
	q := ensureQueue(tx, j.StepQueue)
	switch {
	case j.Status == wire.JobRunning:
		q.Running--
		q.Worked = tx.Now()
	case j.RunAt != 0:
		q.Waiting--
		q.Delayed--
	default:
		q.Waiting--
		leaveLine(tx, &q, j, to == wire.JobRunning)
	}
	tx.PutQueue(q)
}

func enterQueue(tx *store.Tx, j *store.Job) {
	if j.Status != wire.JobQueued && j.Status != wire.JobRunning {
		return
	}
	q := ensureQueue(tx, j.StepQueue)
	if j.Ticket == 0 { // a job that runs again keeps its ticket, and so goes before its account's later ones
		takeTicket(tx, j)
	}
	switch {
	case j.Status == wire.JobRunning:
		q.Running++
		q.Worked = tx.Now()
	case j.RunAt != 0:
		q.Waiting++
		q.Delayed++
		if q.Delayed == 1 || j.RunAt < q.NextDue {
			q.NextDue = j.RunAt
			tx.Signal(store.QueueFilled(q.Name)) // the claims that wait must wake sooner
		}
	default:
		q.Waiting++
		joinLine(tx, &q, j)
		tx.Signal(store.QueueFilled(q.Name))
	}
	tx.PutQueue(q)
}

// announce moves a job to a status and adds the event for it. It returns the job as the event has it.
func (s *Service) announce(tx *store.Tx, j *store.Job, to wire.JobStatus) (wire.Job, error) {
	j.Sequence++
	s.move(tx, j, to)
	s.count(tx, j)
	v := s.view(j)
	if to == wire.JobQueued {
		s.placeNew(tx, j, &v)
	}
	if err := s.emit(tx, j, v); err != nil {
		return v, &brokenJob{j.ID, err}
	}
	return v, nil
}

func (s *Service) emit(tx *store.Tx, j *store.Job, v wire.Job) error {
	data, err := json.Marshal(v, wire.Options)
	if err != nil {
		return err
	}
	draft := event.Draft{Type: "job." + string(j.Status), Subject: v.ID, Data: data, Job: j.Seq, Contract: j.Contract, Trace: j.Trace}
	if j.Callback != nil {
		draft.Callback, err = seal.Open[*endpoint.Callback](s.Box, j.Callback)
		if err != nil {
			return err
		}
	}
	a, _ := tx.Account(j.Account)
	if !a.Deleting {
		_, err = s.Events.Emit(tx, &a, &draft)
	}
	return err
}

// finish gives a job its final status, which it keeps for good.
func (s *Service) finish(tx *store.Tx, j *store.Job, status wire.JobStatus, code, message string) (wire.Job, error) {
	s.end(tx, j, status, code, message)
	return s.announce(tx, j, status)
}

// end sets all that goes with a final status, and drops the files that are of no more use.
func (s *Service) end(tx *store.Tx, j *store.Job, status wire.JobStatus, code, message string) {
	j.Finished = tx.Now()
	j.ErrorCode = code
	j.ErrorMessage = message
	j.FileURL = nil
	j.StepInput = nil
	if j.Started == 0 {
		j.Stage = "" // it has reached no step
	}
	switch {
	case j.Keep == 0:
		j.Expires = j.Finished.Add(s.Config.Retention)
	case j.Keep > 0:
		j.Expires = j.Finished.Add(j.Keep)
	}
	s.dropFiles(tx, j, &j.StepFiles)
	if status != wire.JobSucceeded {
		s.dropFiles(tx, j, &j.Outputs)
	}
	if status == wire.JobCanceled || status == wire.JobQuotaExceeded {
		s.dropFiles(tx, j, &j.Inputs)
	}
}

// Remove deletes a job and its files inside a write. Its events are the caller's to delete.
func (s *Service) Remove(tx *store.Tx, j *store.Job) {
	s.dropFiles(tx, j, &j.Inputs)
	s.dropFiles(tx, j, &j.StepFiles)
	s.dropFiles(tx, j, &j.Outputs)
	s.move(tx, j, gone)
}
