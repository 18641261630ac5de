//go:build unix

package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"io"
	"iter"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// nginx is Debian's, which is not on every user's PATH.
const nginx = "/usr/sbin/nginx"

// behindNginx runs the example's config with other addresses and another certificate, and returns a client of it.
func behindNginx(t *testing.T, s *server, site string) *client.Client {
	t.Helper()
	dir := t.TempDir()
	socket := filepath.Join(dir, "socket")
	shell(t, dir, `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api.example.com \
		-addext subjectAltName=DNS:api.example.com -keyout key.pem -out cert.pem`)
	site = strings.NewReplacer("listen 443", "listen unix:"+socket, "127.0.0.1:8470", strings.TrimPrefix(s.admin.URL(), "http://"), "/etc/ssl/ringback", dir).Replace(site)
	put(t, dir, "nginx.conf", `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
		http { access_log off; client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
		`+site+"}")
	startProgram(t, dir, nginx, "-e", "stderr", "-p", dir, "-c", "nginx.conf")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(t, dir, "cert.pem")))
	front := must(client.New("https://api.example.com", adminKey, client.WithRetries(0), client.WithHTTPClient(&http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) },
	}})))(t)
	t.Cleanup(front.Close)
	servertest.Eventually(t, "nginx to answer", func() bool { return front.Health(deadline(t)) == nil })
	return front
}

func TestExampleNginx(t *testing.T) {
	t.Parallel()
	need(t, nginx, "nginx-light")
	need(t, "openssl", "openssl")
	site, gate := read(t, "../examples/deploy/nginx.conf"), newGate(t)
	s := serve(t, gate.command("cat")...)
	front, ctx := behindNginx(t, s, site), deadline(t)

	// Of unknown length, and 64 times nginx's default limit.
	sent, got := sha256.New(), sha256.New()
	job := must(front.SubmitFile(ctx, wire.NewJob{Account: account}, io.TeeReader(io.LimitReader(rand.Reader, 64<<20), sent)))(t)
	gate.reached()

	// The job cannot end before the gate opens, so a stream that nginx held back would never show this stage.
	next, stop := iter.Pull2(front.Stream(ctx, job.ID))
	defer stop()
	for job.Stage != "waiting" {
		now, err, _ := next()
		job = must(now, err)(t)
	}

	began := time.Now()
	if held := must(front.Job(ctx, job.ID, client.Wait(time.Second)))(t); held.Status != wire.JobRunning || time.Since(began) < time.Second {
		t.Errorf("a long poll gave a %s job after %v", held.Status, time.Since(began))
	}
	// The longest poll would take a minute, so its limit is read.
	if limit := must(time.ParseDuration(regexp.MustCompile(`proxy_read_timeout (\w+);`).FindStringSubmatch(site)[1]))(t); limit <= time.Minute {
		t.Errorf("nginx would cut a poll of a minute at %v", limit)
	}
	gate.open()
	must(front.Await(ctx, job.ID))(t)

	output := must(front.Output(ctx, job.ID))(t)
	defer output.Close()
	must(io.Copy(got, output))(t)
	if !bytes.Equal(got.Sum(nil), sent.Sum(nil)) {
		t.Error("the download differs from the upload")
	}
	if link := must(front.PortalLink(ctx, account, wire.NewPortalLink{}))(t); !strings.HasPrefix(link.URL, "https://api.example.com/") {
		t.Errorf("a portal link leads to %s", link.URL)
	}
}
