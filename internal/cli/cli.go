// Package cli owns the command line: one file per command, and the order in
// which flags, RINGBACK_* variables and the config file give a setting.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ringback-dev/ringback/internal/config"
)

const description = `Ringback queues files for your program, and tells your customers the outcome with signed webhooks.

Try it with "ringback dev". A flag such as --job-timeout can also be given as the variable RINGBACK_JOB_TIMEOUT, or as job-timeout in the --config file.`

// The exit codes besides 0.
const (
	exitFailure = 1
	exitUsage   = 2
)

type commands struct {
	Dev      devCmd      `cmd:"" help:"Try Ringback: run a server, a worker and a receiver, and show a job's webhooks."`
	Serve    serveCmd    `cmd:"" help:"Run the server. With a command, also work the default queue."`
	Work     workCmd     `cmd:"" help:"Run a command for each job of a server's queue."`
	Progress progressCmd `cmd:"" help:"Report a job's progress, from inside a worker's command."`
	Version  versionCmd  `cmd:"" help:"Print the version."`
}

// console is a command's standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// Run runs the command in args until it is done or ctx ends, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	helped := false
	parser := newParser(&commands{}, kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }))
	parsed, err := parser.Parse(unalias(args))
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
	if err := parsed.Run(console{stdin, stdout, stderr}, given); err != nil {
		return complain(stderr, exitFailure, err)
	}
	return 0
}

func newParser(c *commands, options ...kong.Option) *kong.Kong {
	return kong.Must(c, append(options,
		kong.Name("ringback"),
		kong.Description(description),
		kong.Vars(config.Vars()),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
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

func withHelpHint(err error) error {
	command := "ringback"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	return fmt.Errorf("%w (see %s --help)", err, command)
}

func complain(stderr io.Writer, code int, err error) int {
	fmt.Fprintln(stderr, "ringback:", strings.ReplaceAll(err.Error(), "\n", "; "))
	return code
}
