//go:build unix

package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// line is a proxy between the browser and a server. It records what passes, and can cut an upload.
type line struct {
	*httptest.Server

	mu sync.Mutex
	// answers has the headers and bodies of all answers.
	answers  bytes.Buffer
	requests []*http.Request
	// cutAfter is the number of bytes of resumable uploads that pass before the one cut; 0 for no cut.
	cutAfter int
	uploaded int
}

func newLine(t *testing.T) *line {
	l := &line{Server: httptest.NewUnstartedServer(nil)}
	t.Cleanup(l.Close)
	return l
}

func (l *line) origin() string { return "http://" + l.Listener.Addr().String() }

func (l *line) connect(t *testing.T, target string) {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(target))(t))
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ModifyResponse = func(answer *http.Response) error {
		answer.Body = readCloser{io.TeeReader(answer.Body, l), answer.Body}
		return answer.Header.Write(l)
	}
	l.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		l.requests = append(l.requests, r.Clone(context.Background()))
		l.mu.Unlock()
		if strings.HasPrefix(r.URL.Path, "/v1/uploads") {
			r.Body = readCloser{io.TeeReader(r.Body, uploadCounter{l}), r.Body}
		}
		proxy.ServeHTTP(w, r)
	})
	l.Start()
}

func (l *line) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.answers.Write(data)
}

func (l *line) recorded() (requests []*http.Request, answers string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests), l.answers.String()
}

type readCloser struct {
	io.Reader
	io.Closer
}

type uploadCounter struct{ *line }

func (c uploadCounter) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.uploaded += len(data)
	if c.cutAfter > 0 && c.uploaded > c.cutAfter {
		c.cutAfter = 0
		return 0, errors.New("the line is cut")
	}
	return len(data), nil
}

// examplePage is examples/browser in Chromium, on another origin than its Ringback.
type examplePage struct {
	*server
	ctx          context.Context
	key          string
	downloads    string
	backend, api *line
}

func openExamplePage(t *testing.T, cutAfter int) *examplePage {
	t.Helper()
	need(t, "chromium", "chromium")
	script := filepath.Join(nodeProject(t), "browser", "server.js")
	p := &examplePage{backend: newLine(t), api: newLine(t), downloads: t.TempDir()}
	p.server = serve(t, "--cors-origin", p.backend.origin())
	p.key = must(p.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key
	p.api.cutAfter = cutAfter
	p.api.connect(t, p.admin.URL())
	backend := startProgram(t, t.TempDir(), "node", "PORT=0", "RINGBACK_URL="+p.api.origin(), "RINGBACK_KEY="+p.key, script)
	p.backend.connect(t, backend.await("("+anyURL+")\n"))

	p.ctx = startChromium(t)
	must(chromedp.Call(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: p.downloads,
	}))(t)
	must(0, chromedp.Do(p.ctx, chromedp.Navigate(p.backend.origin())))(t)
	return p
}

func startChromium(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	limited, cancel := context.WithTimeout(context.Background(), 4*patience)
	t.Cleanup(cancel)
	allocator, stop := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(stop)
	ctx, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	must(0, chromedp.Do(ctx))(t)
	return ctx
}

func (p *examplePage) choose(name, content string) {
	p.t.Helper()
	must(0, chromedp.Do(p.ctx, chromedp.SetUploadFiles("input", []string{writeFile(p.t, name, content)})))(p.t)
}

func (p *examplePage) evaluate(script string) string {
	p.t.Helper()
	return must(chromedp.Run(p.ctx, chromedp.Evaluate[string](script)))(p.t)
}

func (p *examplePage) see(text string) {
	p.t.Helper()
	var shown string
	defer func() {
		if !strings.Contains(shown, text) {
			p.t.Logf("the page shows:\n%s", shown)
		}
	}()
	servertest.Eventually(p.t, "the page to show "+text, func() bool {
		shown = p.evaluate("document.body.innerText")
		return strings.Contains(shown, text)
	})
}

func (p *examplePage) claim() wire.Claim {
	p.t.Helper()
	return must(p.admin.Claim(deadline(p.t), "default", 1, patience))(p.t)[0]
}

// input returns the file of a claim's job.
func (p *examplePage) input(claim wire.Claim) string {
	p.t.Helper()
	file := must(p.admin.Input(deadline(p.t), claim.Lease))(p.t)
	defer file.Close()
	return string(must(io.ReadAll(file))(p.t))
}

// wantNoKey checks all that the browser was sent, and all that it sent to Ringback.
func (p *examplePage) wantNoKey() {
	p.t.Helper()
	_, loaded := p.backend.recorded()
	wantAll(p.t, loaded, "<h1>", "class Ringback", `"token"`)
	requests, answers := p.api.recorded()
	if strings.Contains(loaded+answers, p.key) {
		p.t.Error("the page was sent the API key")
	}
	for _, r := range requests {
		fromBackend := r.URL.Path == "/v1/job-tokens"
		want(p.t, "the API key in "+r.Method+" "+r.URL.Path, strings.Contains(fmt.Sprint(r.URL, r.Header), p.key), fromBackend)
	}
}

func TestBrowserRunsAJobWithoutTheAPIKey(t *testing.T) {
	t.Parallel()
	p := openExamplePage(t, 0)
	ahead := p.submit(wire.NewJob{}, "ahead")
	p.choose("Jürgen.txt", "ring me back")
	p.see("Number 2 in the queue")
	must(p.admin.CancelJob(deadline(t), ahead.ID))(t)
	p.see("Number 1 in the queue")

	claim := p.claim()
	must(p.admin.Progress(deadline(t), claim.Lease, wire.Progress{Stage: new("Shouting"), Percent: new(40.0)}))(t)
	p.see("Shouting: 40%")
	want(t, "the bar", p.evaluate(`String(document.querySelector("progress").value)`), "40")
	must(0, p.admin.PutOutput(deadline(t), claim.Lease, ".md", strings.NewReader(strings.ToUpper(p.input(claim)))))(t)
	must(p.admin.Succeed(deadline(t), claim.Lease, wire.Success{}))(t)

	p.see("Download Jürgen.md")
	p.evaluate(`document.querySelector("a").click(); ""`)
	servertest.Eventually(t, "the download", func() bool {
		files, _ := filepath.Glob(filepath.Join(p.downloads, "*.md"))
		return len(files) == 1 && read(t, files[0]) == "RING ME BACK"
	})
	p.wantNoKey()
}

func TestBrowserResumesAnUploadThatIsCut(t *testing.T) {
	t.Parallel()
	content := make([]byte, 32<<20)
	must(rand.Read(content))(t)
	p := openExamplePage(t, len(content)/2)
	p.choose("large.bin", string(content))
	p.see("Number 1 in the queue")

	claim := p.claim()
	want(t, "the file's name", claim.Job.FileName, "large.bin")
	if p.input(claim) != string(content) {
		t.Error("the job's file is not the one that was chosen")
	}
	var created, resumedAt int
	requests, _ := p.api.recorded()
	for _, r := range requests {
		if r.Method == http.MethodPost && r.URL.Path == "/v1/uploads" {
			created++
		}
		if r.Method == http.MethodPatch {
			resumedAt = must(strconv.Atoi(r.Header.Get("Upload-Offset")))(t)
		}
	}
	// A little of what passed the proxy may not have reached the server.
	if created != 1 || resumedAt < len(content)/4 || resumedAt > len(content)/2 {
		t.Errorf("%d uploads were created, and the last request began at byte %d of %d", created, resumedAt, len(content))
	}
	p.wantNoKey()
}
