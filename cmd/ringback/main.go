// Ringback queues files for an operator's program, and tells customers the
// outcome with signed webhooks.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ringback-dev/ringback/internal/cli"
)

func main() {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal stops cleanly. With the handler gone, a second ends the process at once.
	context.AfterFunc(ctx, restore)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
