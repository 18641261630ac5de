package config

import "time"

// Queue holds the settings of one queue. A zero field takes the server's setting.
type Queue struct {
	// Command, if set, is run inside the server for each job.
	Command []string
	Workers int
	Timeout time.Duration
	Runs    int
	// Env lists what the command gets beyond the basics: NAME passes a variable on, NAME=VALUE sets it.
	Env []string
	// Errors holds the customer's message for each exit code.
	Errors map[int]string
	// Read and Write list the paths that the command may use beyond the usual.
	Read, Write []string
	NoNetwork   bool
}

// DefaultQueue always exists.
const DefaultQueue = "default"

// Queue returns the settings of the named queue with the server's filled in.
func (s *Server) Queue(name string) Queue {
	q := s.Queues[name]
	if q.Workers == 0 {
		q.Workers = s.Workers
	}
	if q.Timeout == 0 {
		q.Timeout = s.JobTimeout
	}
	if q.Runs == 0 {
		q.Runs = s.JobRuns
	}
	return q
}
