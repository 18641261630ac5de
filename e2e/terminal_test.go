//go:build unix

package e2e

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/ringback-dev/ringback/wire"
)

func TestSubmitOnATerminalShowsBars(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.submit(wire.NewJob{}, "ahead")
	cmd := exec.CommandContext(deadline(t), binary, "submit", "--wait", "--url", s.admin.URL(), "--key", adminKey, "--account", account,
		writeFile(t, "big\u202e.txt", strings.Repeat("a", 8<<20)))
	tty := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80}))(t)
	defer tty.Close()
	screen := &process{t: t, written: make(chan struct{}, 1)}
	go func() { _, _ = io.Copy(screen, tty) }() // It ends with the terminal.
	defer func() { t.Logf("%q", screen.text()) }()

	screen.await(`(?s)uploading .*\d+% \|.*queued, 2 of 2`)
	claims := must(s.admin.Claim(deadline(t), "default", 2, 0))(t)
	lease := claims[1].Lease
	must(s.admin.Progress(deadline(t), lease, wire.Progress{Stage: new("ocr\u202e"), Percent: new(40.0)}))(t)
	screen.await(`running ocr\\u202e.* 40% \|█`)
	must(s.admin.Succeed(deadline(t), lease, wire.Success{}))(t)
	screen.await(`\r` + claims[1].Job.ID + `  succeeded  .*\n`)
	must(0, cmd.Wait())(t)
	if text := screen.text(); strings.Count(text, "\n") != 1 || strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("the bars must leave one line, and pass no control sequence on: %q", text)
	}
}
