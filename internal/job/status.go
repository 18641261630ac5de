package job

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// gone is the status of a job before it is submitted and after it is deleted.
const gone wire.JobStatus = ""

// move gives a job a status and stores it, with every count that follows from its status.
func (s *Service) move(tx *store.Tx, j *store.Job, to wire.JobStatus) {
	from := j.Status
	j.Status = to
	change := func(is func(wire.JobStatus) bool) int64 {
		switch {
		case is(to) && !is(from):
			return 1
		case is(from) && !is(to):
			return -1
		}
		return 0
	}
	in := func(status wire.JobStatus) int64 { return change(func(s wire.JobStatus) bool { return s == status }) }
	queued, running := in(wire.JobQueued), in(wire.JobRunning)

	a, _ := tx.Account(j.Account)
	a.Unfinished += change(func(s wire.JobStatus) bool { return s != gone && !s.Final() })
	a.Running += running
	a.Held += in(wire.JobQuotaPending)
	tx.PutAccount(a)
	if reserved := queued + running; reserved != 0 {
		reserve(tx, j, reserved)
		if reserved < 0 && a.Held > 0 {
			tx.Signal(store.QuotaChanged)
		}
	}
	if queued != 0 || running != 0 {
		moveInQueue(tx, j, queued, running)
	}
	if running < 0 {
		j.LeaseHash, j.LeaseExpires = nil, 0
		if a.MaxRunning != store.Unlimited {
			tx.SignalQueues()
		}
	}
	if to == gone {
		tx.DeleteJob(j.ID)
	} else {
		tx.PutJob(*j)
	}
	tx.Signal(store.JobChanged(j.Seq))
}

func moveInQueue(tx *store.Tx, j *store.Job, queued, running int64) {
	q := ensureQueue(tx, j.Queue)
	q.Waiting += queued
	q.Running += running
	if j.Ticket == 0 { // a job that runs again keeps its ticket, and so goes to the front
		q.LastTicket++
		j.Ticket = q.LastTicket
	}
	if j.Status == wire.JobSucceeded {
		// A moving average, in which the last ten runs or so count most.
		took := max(tx.Now().Sub(j.RunStarted), time.Microsecond)
		if q.AverageRun == 0 {
			q.AverageRun = took
		}
		q.AverageRun += (took - q.AverageRun) / 8
	}
	tx.PutQueue(q)
	if queued != 0 {
		tx.MoveLine(j.Queue, j.Ticket, queued)
	}
	if queued > 0 {
		tx.Signal(store.QueueFilled(j.Queue))
	}
}

// announce moves a job to a status and adds the event for it. It returns the job as the event has it.
func (s *Service) announce(tx *store.Tx, j *store.Job, to wire.JobStatus) (wire.Job, error) {
	j.Sequence++
	s.move(tx, j, to)
	s.count(tx, j)
	v := s.view(j)
	if to == wire.JobQueued {
		q, _ := tx.Queue(j.Queue)
		s.place(&v, q, q.Waiting-1)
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
		if draft.Callback, err = seal.Open[*endpoint.Callback](s.Box, j.Callback); err != nil {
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
	j.Finished, j.ErrorCode, j.ErrorMessage, j.FileURL = tx.Now(), code, message, nil
	switch {
	case j.Keep == 0:
		j.Expires = j.Finished.Add(s.Config.Retention)
	case j.Keep > 0:
		j.Expires = j.Finished.Add(j.Keep)
	}
	if status != wire.JobSucceeded {
		s.dropOutput(tx, j)
	}
	if status == wire.JobCanceled || status == wire.JobQuotaExceeded {
		s.dropFile(tx, j.InputFile)
		j.InputFile, j.InputSize = "", min(j.InputSize, 0)
	}
}

func (s *Service) dropOutput(tx *store.Tx, j *store.Job) {
	s.dropFile(tx, j.OutputFile)
	j.OutputFile, j.OutputName, j.OutputSize = "", "", 0
}

// Remove deletes a job and its files inside a write. Its events are the caller's to delete.
func (s *Service) Remove(tx *store.Tx, j *store.Job) {
	s.dropFile(tx, j.InputFile)
	s.dropFile(tx, j.OutputFile)
	s.move(tx, j, gone)
}
