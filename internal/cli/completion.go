package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish. Load the script in the shell's start-up file."`
}

// Each script has the shell run ringback itself with the line so far in COMP_LINE, and fall back on file names.
var completionScripts = map[string]string{
	"bash": "complete -o default -C ringback ringback\n",
	"zsh":  "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\ncomplete -o default -C ringback ringback\n",
	"fish": "complete -c ringback -a '(COMP_LINE=(commandline -cp) ringback)'\n",
}

func (c *completionCmd) Run(con console) error {
	_, err := fmt.Fprint(con.out, completionScripts[c.Shell])
	return err
}

// complete prints the words that may come next, if a shell is asking.
func complete(stdout io.Writer) (asked bool) {
	if asked = os.Getenv("COMP_LINE") != ""; asked {
		kongplete.Complete(newParser(&commands{}, kong.Writers(stdout, io.Discard), kong.Exit(func(int) {})))
	}
	return asked
}
