package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

// neighbours is a server with the default settings, an account that strains it, and one that must not notice.
type neighbours struct {
	t                     *testing.T
	admin, greedy, modest servertest.Caller
}

// startNeighbours fails the test at its end if the server has ever had 400 MiB.
func startNeighbours(t *testing.T) *neighbours {
	var flags []string
	if database := throwaway.ChosenDatabase(t); database != "" {
		flags = []string{"--database", database, "--encryption-key", strings.Repeat("e", 32)}
	}
	p, admin := serveUnder(t, nil, flags...)
	t.Cleanup(func() {
		peak := p.peakMemory()
		t.Logf("the server's peak memory was %d MiB", peak)
		if peak >= 400 {
			t.Error("that is not under 400 MiB")
		}
	})
	return &neighbours{t, admin, admin.Account("greedy", `{}`), admin.Account("modest", `{}`)}
}

// strain has many clients of the greedy account do something at once, while the modest account submits and reads jobs.
func (n *neighbours) strain(clients int, do func(*rawClient)) {
	var all sync.WaitGroup
	done := make(chan struct{})
	connections := make([]*rawClient, clients)
	for i := range connections {
		connections[i] = dial(n.t, n.greedy)
	}
	for _, c := range connections {
		all.Go(func() { do(c) })
	}
	go func() {
		all.Wait()
		close(done)
	}()
	var took []time.Duration
	pace := time.NewTicker(20 * time.Millisecond)
	defer pace.Stop()
	for over := false; !over; {
		select {
		case <-done:
			over = true
		case <-pace.C:
		}
		began := time.Now()
		j := n.modest.Submit(`{}`)
		took = append(took, time.Since(began))
		n.modest.Job(j.ID)
		n.modest.Do("POST /v1/jobs/"+j.ID+"/cancel", "").Want(200)
	}
	slices.Sort(took)
	n.t.Logf("the other account's %d submits took %v at the median, and %v at the 99th percentile", len(took), took[len(took)/2], took[len(took)*99/100])
}

func largeInput(char string) string {
	return `{"input":"` + strings.Repeat(char, 1<<20-2) + `"}`
}

// status reads the head of an answer, and leaves its body unread.
func (c *rawClient) status() (int, io.Reader) {
	answer, err := http.ReadResponse(c.reader, nil) //nolint:bodyclose // it ends with the connection
	if err != nil {
		return 0, strings.NewReader("")
	}
	return answer.StatusCode, answer.Body
}

// tally counts answers by their status.
type tally struct {
	mu       sync.Mutex
	byStatus map[int]int
}

func (t *tally) add(status int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byStatus == nil {
		t.byStatus = map[int]int{}
	}
	t.byStatus[status]++
}

func (t *tally) of(status int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byStatus[status]
}

func cookieOf(t *testing.T, as servertest.Caller) (header string) {
	c := dial(t, as)
	c.send("POST /dashboard/sign-in", len("key="+as.Key), "key="+as.Key)
	for !strings.HasPrefix(header, "Set-Cookie") {
		header, _, _ = strings.Cut(must(c.reader.ReadString('\n'))(t), ";")
	}
	return strings.TrimPrefix(header, "Set-")
}

func TestUploadsWithHugeNamesTakeLittleMemory(t *testing.T) {
	n := startNeighbours(t)
	file := part("files", strings.Repeat("a", 9_000_000)) + "%PDF-"
	n.strain(10, func(c *rawClient) {
		c.send(accessfulUpload, 40*len(file)+7, "", multipart)
		go func() {
			for range 40 {
				_, _ = io.WriteString(c, file)
			}
			_, _ = io.WriteString(c, "\r\n--b--")
		}()
		if status, text := c.answer(); status != 400 || !strings.Contains(text, "KiB of headers") {
			t.Errorf("answered %d %.200s", status, text)
		}
	})
	n.greedy.Upload(accessfulUpload, servertest.File("files", strings.Repeat("a", 4000)+".pdf", "%PDF-")).Want(200)
}

func TestThousandsOfStreamsOfALargeJobTakeLittleMemory(t *testing.T) {
	n := startNeighbours(t)
	j := n.greedy.Submit(largeInput("a"))
	var answers tally
	n.strain(4000, func(c *rawClient) {
		c.send("GET /v1/jobs/"+j.ID+"/stream", 0, "")
		status, body := c.status()
		answers.add(status)
		if status != 200 {
			return
		}
		messages := bufio.NewReader(body)
		_, _ = messages.ReadString('\n')
		data, _ := messages.ReadString('\n')
		if len(data) < 1<<20 {
			t.Errorf("a stream began with %.200q", data)
		}
		go func() { _, _ = io.Copy(io.Discard, messages) }()
	})
	if answers.of(200) != 512 || answers.of(429) != 4000-512 {
		t.Errorf("the answers were %v", answers.byStatus)
	}
}

func TestThousandsOfLongPollsOfALargeJobTakeLittleMemory(t *testing.T) {
	n := startNeighbours(t)
	j := n.greedy.Submit(largeInput("a"))
	var answers tally
	var cancel sync.Once
	n.strain(4000, func(c *rawClient) {
		c.send("GET /v1/jobs/"+j.ID, 0, "", "Prefer: wait=60")
		status, text := c.answer()
		if status == 200 && !strings.Contains(text, string(wire.JobCanceled)) {
			t.Errorf("a wait ended with %.200s", text)
		}
		answers.add(status)
		if answers.of(429) == 4000-512 {
			cancel.Do(func() { n.admin.Do("POST /v1/jobs/"+j.ID+"/cancel", "") })
		}
	})
	if answers.of(200) != 512 {
		t.Errorf("the answers were %v", answers.byStatus)
	}
}

// Their bodies together are many times the account's share of memory, so each must let go of its own while it waits.
func TestSubmitsThatWaitHoldNoBody(t *testing.T) {
	const submits = 300
	n, body := startNeighbours(t), largeInput("a")
	var accepted sync.Once
	n.strain(submits, func(c *rawClient) {
		c.send("POST /v1/jobs", len(body), body, "Prefer: wait=60")
		accepted.Do(func() {
			servertest.Eventually(t, "all to be accepted", func() bool {
				return servertest.Decode[wire.List[wire.Queue]](n.admin.Do("GET /v1/queues", "")).Data[0].Queued >= submits
			})
		})
	})
}

func TestFeedsThatWakeAtOnceTakeLittleMemory(t *testing.T) {
	n := startNeighbours(t)
	var answers tally
	var publish sync.Once
	n.strain(600, func(c *rawClient) {
		c.send("GET /v1/feed", 0, "", "Prefer: wait=60")
		status, _ := c.answer()
		answers.add(status)
		if answers.of(429) == 600-512 {
			publish.Do(func() { n.admin.Do("POST /v1/jobs?account=greedy", largeInput("a")) })
		}
	})
	if answers.of(200) == 0 || answers.of(200)+answers.of(503) != 512 {
		t.Errorf("the answers were %v", answers.byStatus)
	}
}

func TestManyLargeAnswersAtOnceTakeLittleMemory(t *testing.T) {
	for route, clients := range map[string]int{
		"GET /v1/jobs": 60, "GET /v1/events": 60, "GET /v1/jobs/JOB": 300, "POST /v1/jobs/JOB/cancel": 300,
		"GET /v1/analyses/JOB": 200, "GET /dashboard/jobs/JOB": 100, "GET /dashboard/deliveries/DELIVERY": 30,
	} {
		t.Run(route, func(t *testing.T) {
			n := startNeighbours(t)
			n.greedy.Do("POST /v1/endpoints", `{"paused":true,"types":["job.*"],"url":"`+servertest.NewReceiver(t).URL+`"}`).Want(201)
			var j wire.Job
			for range 5 {
				j = n.greedy.Submit(largeInput("'")) // which a page makes many times longer
			}
			delivery := servertest.Decode[wire.List[wire.Delivery]](n.greedy.Do("GET /v1/deliveries", "")).Data[0]
			route, cookie := strings.NewReplacer("JOB", j.ID, "DELIVERY", delivery.ID).Replace(route), cookieOf(t, n.greedy)
			var answers tally
			n.strain(clients, func(c *rawClient) {
				_ = c.SetReadBuffer(4 << 10) // it never reads the body
				c.send(route, 0, "", cookie)
				status, _ := c.status()
				answers.add(status)
			})
			if answers.of(200) == 0 || answers.of(200)+answers.of(503) != clients {
				t.Errorf("the answers were %v", answers.byStatus)
			}
		})
	}
}

func TestLargeHeadersOnManyConnectionsTakeLittleMemory(t *testing.T) {
	var short strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&short, "%x:\r\n", i)
	}
	const start = "GET /healthz HTTP/1.1\r\nHost: test\r\n"
	for name, text := range map[string]string{
		"unfinished":         start + short.String(),
		"behind a request":   start + "\r\n" + start + short.String()[:4000],
		"with no body":       "POST /dashboard/sign-in HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n" + strings.Split(short.String(), "2c0:")[0] + "\r\n",
		"long, with no body": "POST /dashboard/sign-in HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\nLong: " + strings.Repeat("a", 60_000) + "\r\n\r\n",
		"with a part of one": "POST /dashboard/sign-in HTTP/1.1\r\nHost: test\r\nContent-Length: 16000\r\n\r\n" + strings.Repeat("a", 15999),
	} {
		t.Run(name, func(t *testing.T) {
			n := startNeighbours(t)
			n.strain(4000, func(c *rawClient) { _, _ = io.WriteString(c, text) })
			// The server shows by answering these that it has got round to the others.
			n.strain(50, func(c *rawClient) {
				for range 20 {
					c.send("GET /healthz", 0, "")
					c.answer()
				}
			})
		})
	}
}
