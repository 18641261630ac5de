package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
)

// commandFlags describe a worker's command on the command line.
type commandFlags struct {
	Env       []string `sep:"none" placeholder:"NAME[=VALUE]" help:"A variable to pass on to the command, or to set for it. Repeatable."`
	Error     []string `sep:"none" placeholder:"CODE=MESSAGE" help:"The customer's message for an exit code. Repeatable."`
	Read      []string `sep:"none" placeholder:"PATH" help:"A further file or folder that the command may read. Repeatable."`
	Write     []string `sep:"none" placeholder:"PATH" help:"A file or folder that the command may read and write, such as a cache of models. Repeatable."`
	NoNetwork bool     `help:"Turn the network off for the command."`
	Command   []string `arg:"" optional:"" sep:"none" help:"After --, the program to run for each job. {input}, {output}, {result}, {error} and {units} in its arguments become paths."`
}

// over returns a queue's settings from the config file with the flags laid over them.
func (f commandFlags) over(q config.Queue) (config.Queue, error) {
	if len(f.Command) > 0 {
		q.Command = f.Command
	}
	q.Env = append(q.Env, f.Env...)
	q.Read = append(q.Read, f.Read...)
	q.Write = append(q.Write, f.Write...)
	q.NoNetwork = q.NoNetwork || f.NoNetwork
	for _, entry := range f.Error {
		code, message, _ := strings.Cut(entry, "=")
		if message == "" || q.SetError(code, message) != nil {
			return q, fmt.Errorf(`--error: write %q as in --error "1=The file is damaged."`, entry)
		}
	}
	return q, nil
}

// intakeFlags say what the queue default takes. Only the server checks that, so work does not have them.
type intakeFlags struct {
	Description string   `placeholder:"TEXT" help:"What the queue default does, for customers."`
	Schema      string   `placeholder:"FILE" help:"A JSON Schema for the input of its jobs."`
	Accepts     []string `placeholder:"TYPE" help:"A media type that it takes, such as application/pdf or image/*. Repeatable."`
	MinFiles    int      `placeholder:"N" help:"The fewest files that one of its jobs may have."`
}

// over returns a queue's settings from the config file with the flags laid over them.
func (f intakeFlags) over(q config.Queue) (config.Queue, error) {
	q.Description = cmp.Or(f.Description, q.Description)
	q.MinFiles = cmp.Or(f.MinFiles, q.MinFiles)
	if len(f.Accepts) > 0 {
		q.Accepts = f.Accepts
	}
	if f.Schema == "" {
		return q, nil
	}
	schema, err := config.ReadSchema(f.Schema)
	if err != nil {
		return q, fmt.Errorf("--schema: %w", err)
	}
	q.Schema = schema
	return q, nil
}
