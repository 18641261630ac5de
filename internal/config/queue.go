package config

import (
	"cmp"
	"time"

	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// Queue holds the settings of one queue. A zero field takes the server's setting.
type Queue struct {
	Description string
	// Schema is nil if a job may have any input.
	Schema *options.Schema
	// Accepts lists media types, such as application/pdf or image/*. With none, any file is taken.
	Accepts  []string
	MinFiles int
	// MaxFiles is nil if the queue's workers decide, and 0 if it takes no file.
	MaxFiles *int

	Workers int
	Timeout time.Duration
	Runs    int
	// Backoff is the wait before a job's second run. NoBackoff keeps it 0 whatever the server's is.
	Backoff   time.Duration
	NoBackoff bool

	// Steps, if set, make the queue a pipeline of others.
	Steps []string

	// Command, if set, is run for each job.
	Command []string
	// Env lists what the command gets beyond the basics: NAME passes a variable on, NAME=VALUE sets it.
	Env []string
	// Errors holds the customer's message for each exit code.
	Errors map[int]string
	// Read and Write list the paths that the command may use beyond the usual.
	Read, Write []string
	NoNetwork   bool

	// URL, if set, is the operator's service to which each job is posted.
	URL string
	// FileField is the form field of the job's files; [DefaultFileField] if empty.
	FileField string
	// Headers go with each request. ${NAME} in a value stands for a variable.
	Headers map[string]string

	// line is Command parsed, in a queue from [Server.Queue].
	line *cmdline.Line
}

// DefaultQueue always exists.
const DefaultQueue = "default"

// DefaultFileField is the field in which Gotenberg takes files.
const DefaultFileField = "files"

// Queue returns the settings of the named queue with the server's filled in. After [Server.Check], a pipeline's Steps
// are flat, and it has its first step's limits on files. It allocates nothing, so the writer may call it.
func (s *Server) Queue(name string) Queue {
	q := s.Queues[name]
	q.Workers = cmp.Or(q.Workers, s.Workers)
	q.Timeout = cmp.Or(q.Timeout, s.JobTimeout)
	q.Runs = cmp.Or(q.Runs, s.JobRuns)
	q.FileField = cmp.Or(q.FileField, DefaultFileField)
	if q.Backoff == 0 && !q.NoBackoff {
		q.Backoff = s.JobBackoff
	}
	implied, checked := s.implied[name]
	if checked {
		q.Steps = implied.steps
		q.Accepts = implied.accepts
		q.MinFiles = implied.minFiles
		q.MaxFiles = implied.maxFiles
		q.line = implied.line
	}
	return q
}

// HasWorker reports whether the settings bring the queue's worker: a command or a service.
func (q Queue) HasWorker() bool { return len(q.Command) > 0 || q.URL != "" }

// CheckArguments returns a 422 for input that would fail the job, because a member
// cannot be passed to the queue's command. Defaults must have been filled in.
func (q Queue) CheckArguments(input []byte) error {
	if len(q.Command) == 0 {
		return nil
	}
	if q.line != nil {
		return q.line.Check(input)
	}
	line, err := cmdline.Parse(q.Command)
	if err != nil {
		return err
	}
	return line.Check(input)
}
