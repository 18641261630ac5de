package e2e

import (
	"fmt"
	"io"
	"net/http/httputil"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// peakMemory returns the most MiB that a process has had resident.
func (p *process) peakMemory() int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))(p.t)
	return must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])))(p.t) >> 10
}

// wantGrowthUnder returns a check that the process's peak has risen by less than some MiB.
func (p *process) wantGrowthUnder(most int) (check func()) {
	before := p.peakMemory()
	return func() {
		p.t.Helper()
		grown := p.peakMemory() - before
		if p.t.Logf("the server's peak memory rose by %d MiB", grown); grown >= most {
			p.t.Errorf("that is not under %d MiB", most)
		}
	}
}

// pour sends a body with no announced length: start, and then filler until the server has had enough.
func (c *rawClient) pour(start, filler string) {
	body := httputil.NewChunkedWriter(c)
	_, err := io.WriteString(body, start)
	for filler = strings.Repeat(filler, 64<<10/len(filler)); err == nil; {
		_, err = io.WriteString(body, filler)
	}
}

const (
	accessfulUpload = "POST /api/v1/upload-service/pdf/upload"
	multipart       = "Content-Type: multipart/form-data; boundary=b"
)

func part(name, fileName string) string {
	return "\r\n--b\r\nContent-Disposition: form-data; name=" + name + "; filename=\"" + fileName + "\"\r\n\r\n"
}

// The limits are the defaults. A body that never ends can only be answered by a server that stops reading it.
func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	p, admin := serveUnder(t, nil)
	admin.Account(account, `{}`).Submit(`{}`)
	_, lease := admin.Claim()
	signIn := dial(t, admin)
	signIn.send("POST /dashboard/sign-in", len("key="+adminKey), "key="+adminKey)
	var cookie string
	for !strings.HasPrefix(cookie, "Set-Cookie") {
		cookie, _, _ = strings.Cut(must(signIn.reader.ReadString('\n'))(t), ";")
	}
	cookie = strings.TrimPrefix(cookie, "Set-")
	defer p.wantGrowthUnder(128)()

	want := func(c *rawClient, route string, status int, cause string) {
		t.Helper()
		if got, text := c.answer(); got != status || !strings.Contains(text, cause) {
			t.Errorf("%s answered %d, want %d and %q: %.300s", route, got, status, cause, text)
		}
		_ = c.Close()
	}
	const ofAcme = "?account=" + account
	for _, e := range []struct {
		as                         servertest.Caller
		route, start, filler, flag string
	}{
		{admin, "POST /v1/events", `{"data":"`, "a", "--max-data-size"},
		{admin, "POST /v1/events", `{"data":`, "[", "--max-data-size"},
		{admin, "POST /v1/events/batch", `{"events":[`, "{},", "--max-batch-size"},
		{admin, "POST /v1/jobs", `{"input":"`, "a", "--max-data-size"},
		{admin, "POST /v1/jobs", part("input", ""), "a", "--max-data-size"},
		{admin, "POST /v1/jobs", part("file", "a"), "a", "--max-file-size"},
		{admin, "POST /v1/endpoints", `{"types":[`, `"a",`, "--max-data-size"},
		{lease, "POST /v1/lease/succeed", `{"result":"`, "a", "--max-data-size"},
		{lease, "PUT /v1/lease/output", "", "a", "--max-file-size"},
		{admin, "POST /v1/analyses" + ofAcme, part("file", "a"), "a", "--max-file-size"},
		{admin, "POST /v1/analyses" + ofAcme, `{"file_url":"`, "a", "--max-data-size"},
		{admin, accessfulUpload + ofAcme, part("files", "a") + "%PDF-", "a", "--max-file-size"},
		{admin, accessfulUpload + ofAcme, "", part("files", "a") + "%PDF-", "--max-files"},
		{admin, accessfulUpload + "-by-url-list" + ofAcme, `{"files":[`, "{},", "--max-data-size"},
		{admin, "POST /dashboard/sign-in", "key=", "a", "--max-data-size"},
		{admin, "POST /dashboard/new-endpoint", "url=", "a", "--max-data-size"},
	} {
		c, headers := dial(t, e.as), []string{cookie}
		if strings.Contains(e.start+e.filler, "--b") {
			headers = append(headers, multipart)
		}
		c.send(e.route, chunked, "", headers...)
		go c.pour(e.start, e.filler)
		want(c, e.route, 413, e.flag)
	}
	for _, route := range []string{"POST /v1/jobs", "POST /v1/analyses", accessfulUpload} {
		c := dial(t, admin)
		c.send(route+ofAcme, 815<<20+1, "", multipart)
		want(c, route, 413, "--max-request-size")
	}

	deep := strings.Repeat("[", 400_000) + strings.Repeat("]", 400_000)
	longURL := "https://127.0.0.1/" + strings.Repeat("a", 4096)
	paused := `{"account":"acme","paused":true,"url":"` + servertest.NewReceiver(t).URL + `"}`
	for range 100 {
		admin.Do("POST /v1/endpoints", paused).Want(201)
	}
	admin.Account("other", `{}`)
	for _, e := range []struct {
		as          servertest.Caller
		route, body string
		status      int
		cause       string
	}{
		{admin, "POST /v1/events", `{"account":"acme","type":"a","data":"` + strings.Repeat("a", 1<<20) + `"}`, 413, "--max-data-size"},
		{admin, "POST /v1/events/batch", `{"events":[{}` + strings.Repeat(",{}", 5<<20) + `]}`, 413, "--max-batch-events"},
		{admin, accessfulUpload + "-by-url-list" + ofAcme, `{"files":[{}` + strings.Repeat(",{}", 4<<20/3) + `]}`, 413, "--max-files"},
		{admin, "POST /v1/events", `{"data":` + deep + `}`, 400, "depth"},
		{admin, "POST /v1/events/batch", `{"events":[{"data":` + deep + `}]}`, 400, "depth"},
		{admin, "POST /v1/jobs", `{"input":` + deep + `}`, 400, "depth"},
		{admin, "PUT /v1/event-types/a", `{"schema":` + deep + `}`, 400, "depth"},
		{lease, "POST /v1/lease/succeed", `{"result":` + deep + `}`, 400, "depth"},
		{admin, "POST /v1/analyses" + ofAcme, `{"unknown":` + deep + `}`, 400, "depth"},
		{admin, accessfulUpload + "-by-url-list" + ofAcme, `{"unknown":` + deep + `}`, 400, "depth"},
		{admin, "POST /v1/endpoints", `{"account":"other","url":"https://127.0.0.1","filter":"` + deep + `"}`, 422, "filter"},
		{admin, "POST /v1/endpoints", `{"account":"other","url":"` + longURL + `"}`, 422, "--max-url-size"},
		{admin, "POST /v1/jobs" + ofAcme, `{"file_url":"` + longURL + `"}`, 422, "--max-url-size"},
		{admin, "POST /v1/analyses" + ofAcme, `{"file_url":"` + longURL + `"}`, 422, "--max-url-size"},
		{admin, "POST /dashboard/new-endpoint", "account=other&url=" + longURL, 422, "--max-url-size"},
		{admin, "POST /v1/endpoints", paused, 422, "--max-endpoints"},
		{admin, "POST /dashboard/new-endpoint", "account=acme&url=https://127.0.0.1", 422, "--max-endpoints"},
		{admin, "POST /dashboard/new-endpoint", strings.Repeat("a&", 500_000), 400, "form"},
	} {
		c := dial(t, e.as)
		c.send(e.route, len(e.body), e.body, cookie)
		want(c, e.route, e.status, e.cause)
	}
}

func TestManyLargeRequestsAtOnceTakeBoundedMemory(t *testing.T) {
	manyFiles := strings.Repeat(part("files", "a")+"%PDF-"+strings.Repeat("a", 16000), 500) + part("files", "a") + "no PDF\r\n--b--"
	// Each is refused only at its end, so that it is held whole and stores nothing.
	for name, r := range map[string]struct {
		route, header, body string
		clients             int
	}{
		"batches":     {"POST /v1/events/batch", "Accept: */*", strings.Repeat(" ", 8<<20) + "[]", 60},
		"small files": {accessfulUpload, multipart, manyFiles, 60},
		"uploads":     {"POST /v1/jobs", multipart, part("file", "a") + strings.Repeat("a", 1<<20) + "\r\n--b--", 400},
	} {
		t.Run(name, func(t *testing.T) {
			p, admin := serveUnder(t, nil, "--max-request-memory", "32MiB")
			defer p.wantGrowthUnder(200)()
			var clients sync.WaitGroup
			for range r.clients {
				c := dial(t, admin)
				clients.Go(func() {
					c.send(r.route, len(r.body), r.body, r.header)
					if status, text := c.answer(); status != 400 && status != 422 && status != 503 {
						t.Errorf("answered %d %.200s", status, text)
					}
				})
			}
			clients.Wait()
		})
	}
}

func TestACallerWhoHoldsAllItsMemoryKeepsNoOtherWaiting(t *testing.T) {
	t.Parallel()
	_, admin := serveUnder(t, nil, "--max-request-memory", "8MiB", "--client-timeout", "1h")
	greedy, other := admin.Account("greedy", `{}`), admin.Account("other", `{}`)
	job := `{"input":"` + strings.Repeat("a", 1<<19) + `"}`
	for range 16 {
		go dial(t, greedy).send("POST /v1/jobs", len(job), job[:len(job)-1])
		go dial(t, admin.As("none")).send("POST /dashboard/sign-in", len(job), job[:len(job)-1])
	}
	for range 5 {
		c := dial(t, other)
		c.send("POST /v1/jobs", len(job), job)
		if status, text := c.answer(); status != 202 {
			t.Fatalf("answered %d %.200s", status, text)
		}
	}
	greedy.Submit(`{}`)
	_, lease := admin.Claim()
	worker, success := dial(t, lease), strings.Replace(job, "input", "result", 1)
	worker.send("POST /v1/lease/succeed", len(success), success)
	if status, text := worker.answer(); status != 200 {
		t.Errorf("a worker's result got %d %.200s", status, text)
	}
}

func TestLargeAnswersThatNobodyReadsTakeBoundedMemory(t *testing.T) {
	t.Parallel()
	p, admin := serveUnder(t, nil, "--max-request-memory", "32MiB", "--client-timeout", "1h")
	acme := admin.Account(account, `{}`)
	for range 6 {
		acme.Submit(`{"input":"` + strings.Repeat("a", 1<<20-2) + `"}`)
	}
	defer p.wantGrowthUnder(300)()
	for range 60 {
		c := dial(t, acme)
		_ = c.SetReadBuffer(4 << 10) // or the kernel would take the whole answer
		c.send("GET /v1/jobs", 0, "")
		must(c.reader.Peek(1))(t)
	}
	admin.Do("GET /v1/jobs", "").Want(200)
}
