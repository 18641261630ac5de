// Package config owns the server's settings and their defaults. The struct
// tags make each one a flag, a RINGBACK_* variable and a key of the config file.
package config

import (
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"time"
)

// Server holds the settings of ringback serve.
type Server struct {
	Listen     string   `default:"127.0.0.1:8470" help:"Address to listen on."`
	TLSCert    string   `name:"tls-cert" placeholder:"FILE" help:"Certificate for serving HTTPS."`
	TLSKey     string   `name:"tls-key" placeholder:"FILE" help:"Its private key."`
	PublicURL  string   `name:"public-url" placeholder:"URL" help:"Base of the links that Ringback writes."`
	CORSOrigin []string `name:"cors-origin" placeholder:"ORIGIN" help:"A site whose pages may call the job routes, such as https://app.example.com, or * for all. Repeatable."`

	ClientTimeout time.Duration `default:"30s" help:"A client that sends or takes nothing for this long in the middle of a request is cut off."`

	Places        `embed:""`
	AdminKey      string        `placeholder:"KEY" help:"24 characters or more; made in --data by default."`
	EncryptionKey string        `placeholder:"KEY" help:"32 characters or more; made in --data by default, and required with --database."`
	NodeLease     time.Duration `default:"10s" help:"With --database, a node that is silent for this long has lost its share of the work."`
	Retention     time.Duration `default:"168h" help:"How long finished jobs, events and deliveries are kept."`

	AllowNetwork []string      `placeholder:"CIDR" help:"A network that webhooks and downloads may reach, by plain HTTP too. Repeatable."`
	AllowHTTP    bool          `name:"allow-http" help:"Allow plain HTTP to public addresses."`
	Proxy        string        `placeholder:"URL" help:"Proxy for outbound requests."`
	Contracts    string        `placeholder:"DIR" help:"Folder of your own contracts."`
	DisableAfter time.Duration `default:"120h" help:"Disable an endpoint after this long with nothing but failures."`

	Workers        int           `default:"${cpus}" help:"Jobs that a queue's command runs at once."`
	JobTimeout     time.Duration `default:"1h" help:"Time limit of one run of a job."`
	JobRuns        int           `default:"3" help:"Runs that a job gets when its worker is lost or asks for another."`
	JobBackoff     time.Duration `default:"1s" help:"Wait before a job's second run, doubled for each later one."`
	Lease          time.Duration `default:"30s" help:"A worker that is silent for this long has lost its job."`
	FetchTimeout   time.Duration `default:"10m" help:"Time limit for fetching a file_url."`
	AccessfulQueue string        `default:"default" help:"Queue that the Accessful routes feed."`
	ExtractQueue   string        `default:"default" help:"Queue that the Adlass Extract routes feed."`
	Confinement    `embed:""`

	Portal       Portal        `embed:"" prefix:"portal-" group:"Portal"`
	DrainDelay   time.Duration `default:"0s" help:"After SIGTERM, go on serving for this long while /readyz fails, so that a load balancer can notice."`
	OTLPEndpoint string        `name:"otlp-endpoint" placeholder:"URL" help:"An OpenTelemetry collector to send traces to, by OTLP over HTTP."`

	NATS   NATS   `embed:"" prefix:"nats-" group:"NATS"`
	Limits Limits `embed:"" group:"Limits"`

	// Queues come from the config file's [queues.NAME] tables and the command line's command.
	Queues map[string]Queue `kong:"-"`
	// implied is what [Server.Check] has worked out for each queue.
	implied map[string]implied
}

// Places say where an installation's data is.
type Places struct {
	Data     string `default:"./ringback-data" placeholder:"DIR" help:"Folder of the SQLite database, job files and generated keys."`
	Database string `placeholder:"URL" help:"A postgres:// URL, in place of SQLite. Any number of nodes may share it."`
	Blobs    string `placeholder:"URL" help:"Where job files go, as a file:// or s3:// URL; in --data by default."`
	CAFile   string `name:"ca-file" placeholder:"FILE" help:"Extra trusted roots, for outbound requests and S3."`
}

// FilesDir returns the folder of the job files, or "" if they are in S3.
func (p Places) FilesDir() string {
	if p.Blobs == "" {
		return filepath.Join(p.Data, "files")
	}
	u, err := url.Parse(p.Blobs)
	if err != nil || u.Scheme == "s3" {
		return ""
	}
	return filepath.FromSlash(u.Host + u.Path)
}

// Vars are the variables that the struct tags refer to.
func Vars() map[string]string { return map[string]string{"cpus": fmt.Sprint(runtime.GOMAXPROCS(0))} }
