package server

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/chore"
)

// runBroken runs a server that spoil has changed, and returns its error if it stops by itself.
func runBroken(t *testing.T, spoil func(*Server)) error {
	cfg := config.Default()
	cfg.Listen, cfg.Data = "127.0.0.1:0", t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	s, err := Open(ctx, cfg, Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	spoil(s)
	if err = s.Run(ctx); ctx.Err() != nil {
		t.Fatal("the server stayed up")
	}
	return err
}

func TestAComponentThatFailsStopsTheServer(t *testing.T) {
	for name, spoil := range map[string]func(*Server){
		"HTTP": func(s *Server) { _ = s.web.listener.Close() },
		"queue ocr": func(s *Server) {
			s.cfg.Queues = map[string]config.Queue{"ocr": {Command: []string{filepath.Join(s.cfg.Data, "gone")}}}
		},
	} {
		if err := runBroken(t, spoil); err == nil || !strings.HasPrefix(err.Error(), name+": ") {
			t.Errorf("without %s the server stopped with %v", name, err)
		}
	}
}

func TestAComponentThatEndsUnaskedIsAFailure(t *testing.T) {
	died := make(chan struct{})
	s := newStage(t.Context(), func() { close(died) })
	s.start("delivery", func(context.Context) error { return nil })
	<-died
	if err := s.stop(); err == nil {
		t.Error("the server would exit 0")
	}
}

func TestAComponentThatPanicsStopsTheProcess(t *testing.T) {
	const variable = "RINGBACK_TEST_PANIC"
	spoilers := map[string]func(*Server){
		"chore.Chore.Run": func(s *Server) {
			s.chores = append(s.chores, chore.Chore{Every: time.Hour, Step: func(context.Context) (bool, error) { panic("a bug") }})
		},
		"delivery.(*Service).Run": func(s *Server) { s.deliveries = nil },
	}
	if spoil := spoilers[os.Getenv(variable)]; spoil != nil {
		_ = runBroken(t, spoil)
		return
	}
	for function := range spoilers {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+function, "TMPDIR="+t.TempDir())
		if out, _ := child.CombinedOutput(); child.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), function) {
			t.Errorf("after a panic in %s: %v\n%s", function, child.ProcessState, out)
		}
	}
}
