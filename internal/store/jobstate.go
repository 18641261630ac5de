package store

import "context"

// JobState is a job without its input, result and logs, which may be large, and without what only its worker needs.
type JobState struct {
	Job
	// ContentBytes is the size of the input, the result and the logs.
	ContentBytes int
}

// JobState returns the state of a job, at a cost that does not follow the job's size.
func (r Reader) JobState(ctx context.Context, id ID) (*JobState, error) {
	fields := func(j *JobState) []any {
		return []any{
			&j.Seq, &j.Salt, &j.Account, &j.Queue, &j.Status, &j.Ticket, &j.Sequence, &j.Iteration,
			&j.Submitted, &j.Started, &j.Finished, &j.Expires, &j.Stage, &j.Percent,
			&j.FileName, &j.OutputFile, &j.OutputName, &j.ErrorCode, &j.ErrorMessage, &j.ContentBytes,
		}
	}
	return first(ctx, r, fields, `SELECT seq, salt, account, queue, status, ticket, sequence, iteration,
		created, started, finished, expires, stage, percent,
		file_name, output_file, output_name, error_code, error_message, `+jobs.scale.sql+` FROM ringback.jobs `+byID, id.Seq, id.Salt)
}
