// Package config owns the server's settings and their defaults. The struct
// tags make each one a flag, a RINGBACK_* variable and a key of the config file.
package config

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Server holds the settings of ringback serve.
type Server struct {
	Listen    string `default:"127.0.0.1:8470" help:"Address to listen on."`
	TLSCert   string `name:"tls-cert" placeholder:"FILE" help:"Certificate for serving HTTPS."`
	TLSKey    string `name:"tls-key" placeholder:"FILE" help:"Its private key."`
	PublicURL string `name:"public-url" placeholder:"URL" help:"Base of the links that Ringback writes."`

	ClientTimeout time.Duration `default:"30s" help:"A client that sends or takes nothing for this long in the middle of a request is cut off."`

	Places        `embed:""`
	AdminKey      string        `placeholder:"KEY" help:"24 characters or more; made in --data by default."`
	EncryptionKey string        `placeholder:"KEY" help:"32 characters or more; made in --data by default, and required with --database."`
	NodeLease     time.Duration `default:"10s" help:"With --database, a node that is silent for this long has lost its share of the work."`
	Retention     time.Duration `default:"168h" help:"How long finished jobs, events and deliveries are kept."`

	AllowNetwork []string      `placeholder:"CIDR" help:"A network that webhooks and downloads may reach, by plain HTTP too. Repeatable."`
	AllowHTTP    bool          `name:"allow-http" help:"Allow plain HTTP to public addresses."`
	CAFile       string        `name:"ca-file" placeholder:"FILE" help:"Extra trusted roots for outbound requests."`
	Proxy        string        `placeholder:"URL" help:"Proxy for outbound requests."`
	Contracts    string        `placeholder:"DIR" help:"Folder of your own contracts."`
	DisableAfter time.Duration `default:"120h" help:"Disable an endpoint after this long with nothing but failures."`

	Workers        int           `default:"${cpus}" help:"Jobs that a queue's command runs at once."`
	JobTimeout     time.Duration `default:"1h" help:"Time limit of one run of a job."`
	JobRuns        int           `default:"3" help:"Runs that a job gets when its worker is lost or asks for another."`
	Lease          time.Duration `default:"30s" help:"A worker that is silent for this long has lost its job."`
	FetchTimeout   time.Duration `default:"10m" help:"Time limit for fetching a file_url."`
	AccessfulQueue string        `default:"default" help:"Queue that the Accessful routes feed."`
	ExtractQueue   string        `default:"default" help:"Queue that the Adlass Extract routes feed."`

	Portal       Portal        `embed:"" prefix:"portal-" group:"Portal"`
	DrainDelay   time.Duration `default:"0s" help:"After SIGTERM, go on serving for this long while /readyz fails, so that a load balancer can notice."`
	OTLPEndpoint string        `name:"otlp-endpoint" placeholder:"URL" help:"An OpenTelemetry collector to send traces to, by OTLP over HTTP."`

	NATS   NATS   `embed:"" prefix:"nats-" group:"NATS"`
	Limits Limits `embed:"" group:"Limits"`

	// Queues come from the config file's [queues.NAME] tables and the command line's command.
	Queues map[string]Queue `kong:"-"`
}

// Places say where an installation's data is.
type Places struct {
	Data     string `default:"./ringback-data" placeholder:"DIR" help:"Folder of the SQLite database, job files and generated keys."`
	Database string `placeholder:"URL" help:"A postgres:// URL, in place of SQLite. Any number of nodes may share it."`
	Blobs    string `placeholder:"URL" help:"Where job files go, as a file:// or s3:// URL; in --data by default."`
}

// Limits bound what the server accepts and holds.
type Limits struct {
	MaxFileSize     Size `default:"200MiB" help:"An input or output file."`
	MaxRequestSize  Size `default:"815MiB" help:"An upload request."`
	MaxFiles        int  `default:"1000" help:"Files in one request."`
	MaxDataSize     Size `default:"1MiB" help:"An event's data, a job's input or its result."`
	MaxBatchSize    Size `default:"16MiB" help:"A batch of events."`
	MaxBatchEvents  int  `default:"1000" help:"Events in one batch."`
	MaxURLSize      Size `name:"max-url-size" default:"4KiB" help:"A customer's URL."`
	MaxEndpoints    int  `default:"100" help:"Endpoints of one account."`
	MaxAccountRate  int  `default:"2000" help:"Requests a second with one account's keys, on each node; five seconds' worth may come at once."`
	MaxWrongKeys    int  `default:"40" help:"Wrong or missing keys a second from one address, likewise. A right key always passes."`
	MaxAnswerRead   Size `default:"64KiB" help:"What is read of a receiver's answer."`
	MaxAnswerKept   Size `default:"2KiB" help:"What is kept of it."`
	MaxConnections  int  `default:"2048" help:"Webhook requests under way to receivers that answer; others get four times as many."`
	MaxDeliveryHeld Size `name:"max-delivery-memory" default:"32MiB" help:"Event data held in memory for sending."`
	MaxRequestsHeld Size `name:"max-request-memory" default:"128MiB" help:"Large bodies and answers held in memory; one caller gets half."`
}

// Queue holds the settings of one queue. A zero field takes the server's setting.
type Queue struct {
	// Command, if set, is run inside the server for each job.
	Command []string
	Workers int
	Timeout time.Duration
	Runs    int
	// Env lists what the command gets beyond the basics: NAME passes a variable on, NAME=VALUE sets it.
	Env []string
	// Errors holds the customer's message for each exit code.
	Errors map[int]string
}

// DefaultQueue always exists.
const DefaultQueue = "default"

// Vars are the variables that the struct tags refer to.
func Vars() map[string]string { return map[string]string{"cpus": fmt.Sprint(runtime.GOMAXPROCS(0))} }

// Queue returns the settings of the named queue with the server's filled in.
func (s *Server) Queue(name string) Queue {
	q := s.Queues[name]
	if q.Workers == 0 {
		q.Workers = s.Workers
	}
	if q.Timeout == 0 {
		q.Timeout = s.JobTimeout
	}
	if q.Runs == 0 {
		q.Runs = s.JobRuns
	}
	return q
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
