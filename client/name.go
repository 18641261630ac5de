package client

import (
	"fmt"
	"os"
	"sync"

	"github.com/ringback-dev/ringback/wire"
)

// WorkerName is how this process appears among the dashboard's live workers: its host and its process id.
func WorkerName() string { return workerName() }

var workerName = sync.OnceValue(func() string {
	host, _ := os.Hostname() // the process id alone will do
	return fmt.Sprintf("%s:%d", host, os.Getpid())
})

func asWorker(r *request) { r.header.Set(wire.WorkerHeader, WorkerName()) }
