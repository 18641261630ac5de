// Package servertest runs a whole server inside a test: a real database, real HTTP
// on loopback, and a clock that the test may take over.
package servertest

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

// Server is a running server. It stops when the test ends.
type Server struct {
	// Caller has the admin key.
	Caller
	// Config may be changed before a restart.
	Config config.Server
	// Clock is nil unless the server was started with [FakeClock].
	Clock *clockwork.FakeClock
	// Skewed, if set, is a machine's clock that differs from the database's, or from Clock if that is set.
	Skewed   clockwork.Clock
	Resolver egress.Resolver
	// Log, if set, takes the place of the test's output.
	Log *slog.Logger

	onSQLite bool
	stop     func() error
}

// Option changes a server before it starts.
type Option func(*Server)

// FakeClock stops the server's time, which then moves only with Clock.Advance.
// Long polls and network timeouts keep real time.
func FakeClock(s *Server) {
	s.Clock = clockwork.NewFakeClockAt(time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC))
}

// SQLite is for a test of what only that database does.
func SQLite(s *Server) { s.onSQLite = true }

// Postgres is for a test of what only that database does.
func Postgres(s *Server) { s.Config.Database = throwaway.Database(s.t) }

// Start runs a server with the default settings, except that it may reach loopback.
// RINGBACK_TEST_DATABASE chooses its database.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := &Server{Config: config.Default()}
	s.t = t
	s.url = new(string)
	s.Config.Listen = "127.0.0.1:0"
	s.Config.Data = t.TempDir()
	s.Config.AllowNetwork = []string{"127.0.0.0/8"}
	for _, option := range options {
		option(s)
	}
	if s.Config.Database == "" && !s.onSQLite {
		s.Config.Database = throwaway.ChosenDatabase(t)
	}
	if s.Config.Database != "" && s.Config.EncryptionKey == "" {
		s.Config.EncryptionKey = strings.Repeat("e", 32)
	}
	s.Resume()
	t.Cleanup(s.Stop)
	return s
}

// Join starts another node of a server on PostgreSQL.
func (s *Server) Join(options ...Option) *Server {
	s.t.Helper()
	alike := func(node *Server) {
		node.Config = s.Config
		node.Clock = s.Clock
		node.Resolver = s.Resolver
	}
	return Start(s.t, append([]Option{alike}, options...)...)
}

// Stop stops the server cleanly, if it runs.
func (s *Server) Stop() {
	if s.stop == nil {
		return
	}
	if err := s.stop(); err != nil {
		s.t.Errorf("the server stopped with: %v", err)
	}
}

// StopWith stops a server that is expected to end with an error which says so.
func (s *Server) StopWith(words string) {
	s.t.Helper()
	if err := s.stop(); err == nil || !strings.Contains(err.Error(), words) {
		s.t.Errorf("the server stopped with %v, want %q", err, words)
	}
}

// Resume starts a stopped server on the same data. Its port is new, and callers follow it.
func (s *Server) Resume() {
	s.t.Helper()
	options := server.Options{Log: slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})), Resolver: s.Resolver, Clock: s.Skewed, Strict: true}
	options.Log = cmp.Or(s.Log, options.Log)
	if s.Clock != nil {
		options.Clock = cmp.Or[clockwork.Clock](s.Skewed, s.Clock)
		options.OwnTime = true
	}
	ctx, cancel := context.WithCancel(context.Background())
	running, err := server.Open(ctx, s.Config, options)
	if err != nil {
		cancel()
		s.t.Fatal(err)
	}
	*s.url = running.URL()
	s.Key = running.AdminKey()
	stopped := make(chan error)
	go func() { stopped <- running.Run(ctx) }()
	s.stop = func() error {
		s.stop = nil
		httpClient.CloseIdleConnections()
		cancel()
		return <-stopped
	}
}

// Restart is a clean stop and a start.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.Resume()
}

// Patience is how long a test waits for something that should happen at once.
const Patience = 20 * time.Second

// Eventually waits until ok is true.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	deadline := time.After(Patience)
	tick := time.NewTicker(2 * time.Millisecond)
	defer tick.Stop()
	for !ok() {
		select {
		case <-tick.C:
		case <-deadline:
			t.Fatalf("waited %s for %s", Patience, what)
		}
	}
}
