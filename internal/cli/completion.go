package cli

import (
	"embed"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish. Load the script in the shell's start-up file."`
}

// Each script has the shell run ringback itself with the line so far in COMP_LINE, and fall back on file names.
//
//go:embed completion
var completionScripts embed.FS

func (c *completionCmd) Run(con console) error {
	script, err := completionScripts.ReadFile("completion/ringback." + c.Shell)
	if err == nil {
		_, err = con.out.Write(script)
	}
	return err
}

// complete prints the words that may come next, if a shell is asking.
func complete(stdout io.Writer) (asked bool) {
	asked = os.Getenv("COMP_LINE") != ""
	if asked {
		kongplete.Complete(newParser(&commands{}, kong.Writers(stdout, io.Discard), kong.Exit(func(int) {})))
	}
	return asked
}
