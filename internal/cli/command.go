package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
)

// commandFlags describe a queue's worker on the command line: a command, or a service.
type commandFlags struct {
	Env       []string `sep:"none" placeholder:"NAME[=VALUE]" help:"A variable to pass on to the command, or to set for it. Repeatable."`
	Error     []string `sep:"none" placeholder:"CODE=MESSAGE" help:"The customer's message for an exit code, or for a service's HTTP status. Repeatable."`
	Read      []string `sep:"none" placeholder:"PATH" help:"A further file or folder that the command may read. Repeatable."`
	Write     []string `sep:"none" placeholder:"PATH" help:"A file or folder that the command may read and write, such as a cache of models. Repeatable."`
	NoNetwork bool     `help:"Turn the network off for the command."`

	ServiceURL    string   `name:"service-url" placeholder:"URL" help:"In place of a command, an HTTP service of yours to post each job to."`
	ServiceHeader []string `sep:"none" placeholder:"NAME:VALUE" help:"A header for its requests. $${NAME} in the value stands for a variable. Repeatable."`
	FileField     string   `placeholder:"NAME" help:"The form field in which it takes files; files by default."`

	Command []string `arg:"" optional:"" sep:"none" help:"After --, the program to run for each job. Placeholders such as {input}, {output} and {result} in its arguments become paths, and {input.NAME} an option of the job."`
}

func (f commandFlags) namesWorker() bool { return len(f.Command) > 0 || f.ServiceURL != "" }

// over returns a queue's settings from the config file with the flags laid over them.
func (f commandFlags) over(q config.Queue) (config.Queue, error) {
	if f.namesWorker() {
		q.Command = f.Command
		q.URL = strings.TrimSpace(f.ServiceURL)
	}
	if len(f.Command) > 0 {
		q.FileField = ""
		q.Headers = nil
	}
	q.Env = append(q.Env, f.Env...)
	q.Read = append(q.Read, f.Read...)
	q.Write = append(q.Write, f.Write...)
	q.NoNetwork = q.NoNetwork || f.NoNetwork
	q.FileField = cmp.Or(f.FileField, q.FileField)
	for _, entry := range f.Error {
		code, message, _ := strings.Cut(entry, "=")
		err := q.SetError(code, message)
		if message == "" || err != nil {
			return q, fmt.Errorf(`--error: write %q as in --error "1=The file is damaged."`, entry)
		}
	}
	for _, entry := range f.ServiceHeader {
		name, value, found := strings.Cut(entry, ":")
		if !found {
			return q, errors.New(`--service-header: write it as in --service-header 'Authorization: Bearer ${TOKEN}'`)
		}
		q.SetHeader(name, value)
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
