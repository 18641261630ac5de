package event_test

import (
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
)

func TestTheEventsPageRuns(t *testing.T) {
	f := hooktest.Start(t)
	hooktest.Contains(t, "output", f.Bash(hooktest.ShellOf(t, "events.md")), "An invoice was paid in full.")
	hooktest.Equal(t, "events", len(f.Events("")), 4)
	hooktest.Contains(t, "the callback", string(f.Receiver.Wait(1)[0].Body), "export.ready")
}
