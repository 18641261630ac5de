// Package cli owns the command line: one file per command, and the order in
// which flags, RINGBACK_* variables and the config file give a setting.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/internal/config"
)

const description = `Ringback queues files for your program, and tells your customers the outcome with signed webhooks.

Try it with "ringback dev". A setting such as --job-timeout can also be given as the variable RINGBACK_JOB_TIMEOUT, or as job-timeout in the --config file.`

// The exit codes besides 0.
const (
	exitFailure = 1
	exitUsage   = 2
)

// usageError is a mistake in the settings that only the command itself can see.
type usageError struct{ error }

type commands struct {
	Dev      devCmd      `cmd:"" group:"Run" example:"ringback dev -- pdftotext {input} {output}" help:"Try Ringback: run a server, a worker and a receiver, and show a job's webhooks."`
	Serve    serveCmd    `cmd:"" group:"Run" example:"ringback serve --listen :8470 -- pdftotext {input} {output}.txt" help:"Run the server. With a command, also work the default queue."`
	Work     workCmd     `cmd:"" group:"Run" example:"ringback work --url https://api.example.com --queue ocr -- ocrmypdf {input} {output}.pdf" help:"Run a command for each job of a server's queue."`
	Progress progressCmd `cmd:"" group:"Run" example:"ringback progress --stage ocr --percent 40" help:"Report a job's progress, from inside a worker's command."`
	Backup   backupCmd   `cmd:"" group:"Run" example:"ringback backup --data /var/lib/ringback /backups/monday" help:"Copy a running server's data to a folder that --data opens."`
	Copy     copyCmd     `cmd:"" group:"Run" example:"ringback copy --data /var/lib/ringback --database postgres://ringback@db/ringback --blobs s3://bucket/ringback" help:"Move a stopped server's data from SQLite to PostgreSQL and S3."`
	Adopt    adoptCmd    `cmd:"" group:"Run" example:"ringback adopt --database postgres://ringback@restored/ringback --blobs s3://bucket/ringback" help:"Give a restored or moved database the file store of the one that it replaces."`
	Rekey    rekeyCmd    `cmd:"" group:"Run" example:"ringback rekey --data /var/lib/ringback" help:"Change the encryption key of a stopped server's data."`

	Submit  submitCmd  `cmd:"" tool:"" group:"Use" example:"ringback submit report.pdf --wait --output report.txt" help:"Submit files as jobs, and perhaps wait for their output."`
	Queues  queuesCmd  `cmd:"" tool:"" group:"Use" example:"ringback queues schema pages" help:"The queues that you may submit to, and what they take."`
	Publish publishCmd `cmd:"" tool:"" group:"Use" example:"ringback publish --account acme invoice.paid '{\"amount\":4200}'" help:"Publish an event."`
	Listen  listenCmd  `cmd:"" tool:"" group:"Use" example:"ringback listen --forward http://localhost:3000/webhooks" help:"Print and verify webhooks, or forward an account's events to a local server."`
	Verify  verifyCmd  `cmd:"" tool:"" group:"Use" example:"ringback verify --secret whsec_c2VjcmV0 request.txt" help:"Check a webhook's signature, and say why it fails."`

	Accounts   accountsCmd   `cmd:"" tool:"" group:"Manage" example:"ringback accounts set acme --quota 1000/month" help:"Customers, their limits, secrets and usage."`
	Keys       keysCmd       `cmd:"" tool:"" group:"Manage" example:"ringback keys create --account acme" help:"API keys."`
	Endpoints  endpointsCmd  `cmd:"" tool:"" group:"Manage" example:"ringback endpoints create https://hooks.example.com/ringback" help:"Stored webhook URLs."`
	Jobs       jobsCmd       `cmd:"" tool:"" group:"Manage" example:"ringback jobs list --status failed" help:"Jobs, and the lengths of the queues."`
	Deliveries deliveriesCmd `cmd:"" tool:"" group:"Manage" example:"ringback deliveries tail" help:"The log of webhooks, and replay."`
	Contract   contractCmd   `cmd:"" tool:"" group:"Manage" example:"ringback contract docs standard" help:"Webhook formats, and their page for customers."`

	Version    versionCmd    `cmd:"" example:"ringback version" help:"Print the version."`
	Completion completionCmd `cmd:"" tool:"" example:"ringback completion bash" help:"Print a shell's completion script."`
}

// console is a command's standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// Run runs the command in args until it is done or ctx ends, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if complete(stdout) {
		return 0
	}
	helped := false
	args = unalias(args)
	parser := newParser(&commands{}, kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }))
	parsed, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		return complain(stderr, exitUsage, withHelpHint(err))
	}
	given, err := applySettings(parsed)
	if err != nil {
		return complain(stderr, exitUsage, err)
	}
	parsed.BindTo(ctx, (*context.Context)(nil))
	err = parsed.Run(console{stdin, stdout, stderr}, given)
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		return complain(stderr, exitUsage, err)
	}
	if err != nil {
		return complain(stderr, exitFailure, explain(ctx, parsed, err))
	}
	return 0
}

func newParser(c *commands, options ...kong.Option) *kong.Kong {
	return kong.Must(c, append(options,
		kong.Name("ringback"),
		kong.Description(description),
		kong.Vars(config.Vars()),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Help(helpWithExample),
		kong.TypeMapper(reflect.TypeFor[string](), kong.MapperFunc(verbatim)),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(duration)),
		kong.PostBuild(dropDataDefault),
	)...)
}

// unalias accepts the other usual ways to ask for help and the version.
func unalias(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:len(args):len(args)], "--help")
	case args[0] == "--version":
		return []string{"version"}
	}
	return args
}

func helpWithExample(options kong.HelpOptions, parsed *kong.Context) error {
	err := kong.DefaultHelpPrinter(options, parsed)
	if command := parsed.Selected(); err == nil && command != nil {
		_, err = fmt.Fprintf(parsed.Stdout, "\nExample:\n  %s\n", command.Tag.Get("example"))
	}
	return err
}

func withHelpHint(err error) error {
	command := "ringback"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		command, _, _ = strings.Cut(parse.Context.Selected().FullPath(), " (") // without its aliases
	}
	return fmt.Errorf("%w (see %s --help)", err, command)
}

func complain(stderr io.Writer, code int, err error) int {
	fmt.Fprintln(stderr, "ringback:", terminal.Plain(strings.ReplaceAll(err.Error(), "\n", "; ")))
	return code
}
