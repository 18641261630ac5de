package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Limits bound what the server accepts and holds.
type Limits struct {
	MaxFileSize          Size `default:"200MiB" help:"An input or output file."`
	MaxRequestSize       Size `default:"815MiB" help:"An upload request."`
	MaxFiles             int  `default:"1000" help:"Files in one request, and outputs of one job."`
	MaxDataSize          Size `default:"1MiB" help:"An event's data, a job's input or its result."`
	MaxBatchSize         Size `default:"16MiB" help:"A batch of events."`
	MaxBatchEvents       int  `default:"1000" help:"Events in one batch."`
	MaxURLSize           Size `name:"max-url-size" default:"4KiB" help:"A customer's URL."`
	MaxEndpoints         int  `default:"100" help:"Endpoints of one account."`
	MaxAccountRate       int  `default:"2000" help:"Requests a second with one account's keys, on each node; five seconds' worth may come at once."`
	MaxAccountRequests   int  `default:"512" help:"Requests under way with one account's keys, waits and streams included, on each node."`
	MaxClientConnections int  `default:"4096" help:"Open connections from clients, on each node."`
	MaxWrongKeys         int  `default:"40" help:"Wrong or missing keys a second from one address, likewise. A right key always passes."`
	MaxAnswerRead        Size `default:"64KiB" help:"What is read of a receiver's answer."`
	MaxAnswerKept        Size `default:"2KiB" help:"What is kept of it."`
	MaxConnections       int  `default:"2048" help:"Webhook requests under way to receivers that answer; others get four times as many."`
	MaxDeliveryHeld      Size `name:"max-delivery-memory" default:"32MiB" help:"Event data held in memory for sending."`
	MaxRequestsHeld      Size `name:"max-request-memory" default:"128MiB" help:"Large bodies and answers, uploads, downloads and waits held in memory; one caller gets half."`
	MinFreeDisk          Size `default:"1GiB" help:"Room that customers' work leaves on a disk, for events, outcomes and retention; a tenth of the disk at most."`
	DatabaseSize         Size `default:"200GiB" help:"With --database, the room that its disk has for the rows of all accounts' jobs."`
}

func (l Limits) validate() error {
	return cmp.Or(
		positive("max-file-size", l.MaxFileSize),
		positive("max-request-size", l.MaxRequestSize),
		positive("max-files", l.MaxFiles),
		positive("max-data-size", l.MaxDataSize),
		positive("max-batch-size", l.MaxBatchSize),
		positive("max-batch-events", l.MaxBatchEvents),
		positive("max-url-size", l.MaxURLSize),
		positive("max-endpoints", l.MaxEndpoints),
		positive("max-account-rate", l.MaxAccountRate),
		positive("max-account-requests", l.MaxAccountRequests),
		positive("max-client-connections", l.MaxClientConnections),
		positive("max-wrong-keys", l.MaxWrongKeys),
		positive("max-answer-read", l.MaxAnswerRead),
		positive("max-answer-kept", l.MaxAnswerKept),
		positive("max-connections", l.MaxConnections),
		positive("max-delivery-memory", l.MaxDeliveryHeld),
		positive("max-request-memory", l.MaxRequestsHeld),
		positive("min-free-disk", l.MinFreeDisk),
		positive("database-size", l.DatabaseSize),
	)
}

// Size is a number of bytes, written like 200MiB.
type Size int64

func (s Size) String() string { return strings.Replace(humanize.IBytes(uint64(s)), ".0 ", " ", 1) }

// UnmarshalText reads a number with an optional unit.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || n > 1<<50 {
		return fmt.Errorf("%q is not a size such as 200MiB", text)
	}
	*s = Size(n)
	return nil
}
