package native_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// connect opens a connection, and sends some text on it.
func connect(t *testing.T, s *servertest.Server, text string) net.Conn {
	t.Helper()
	c, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	_ = c.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = io.WriteString(c, text)
	return c
}

func getAs(as servertest.Caller, path string) string {
	return fmt.Sprintf("GET %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n\r\n", path, as.Key)
}

// awaitText reads a connection until a line has the text.
func awaitText(t *testing.T, c net.Conn, text string) {
	t.Helper()
	lines := bufio.NewScanner(c)
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("the connection ended without %q: %v", text, lines.Err())
}

func follow(t *testing.T, s *servertest.Server, as servertest.Caller, id string) net.Conn {
	t.Helper()
	c := connect(t, s, getAs(as, "/v1/jobs/"+id+"/stream"))
	awaitText(t, c, id)
	return c
}

func TestAnAccountHasALimitOfRequestsUnderWay(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxAccountRequests = 2 })
	busy := s.Account("busy", `{}`)
	j := busy.Submit(`{}`)
	first := follow(t, s, busy, j.ID)
	follow(t, s, busy, j.ID)
	busy.Do("GET /v1/jobs", "").WantProblem(http.StatusTooManyRequests, "--max-account-requests")
	s.Account("other", `{}`).Submit(`{}`)
	for range 3 {
		follow(t, s, s.Caller, j.ID)
	}
	_ = first.Close()
	servertest.Eventually(t, "room for a request", func() bool { return busy.Do("GET /v1/jobs", "").Status == http.StatusOK })
}

func TestWaitsCountAgainstTheRequestMemory(t *testing.T) {
	t.Parallel()
	// A quarter is for waits, and an account has half of that, which is room for two.
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxRequestsHeld = 400 << 10 })
	busy, other := s.Account("busy", `{}`), s.Account("other", `{}`)
	j := busy.Submit(`{}`)
	follow(t, s, busy, j.ID)
	follow(t, s, busy, j.ID)
	for _, path := range []string{"/v1/jobs/" + j.ID + "/stream", "/v1/jobs/" + j.ID, "/v1/analyses/" + j.ID, "/v1/feed"} {
		busy.Do("GET "+path, "", "Prefer", "wait=60").WantProblem(http.StatusServiceUnavailable, "--max-request-memory")
	}
	busy.Do("POST /v1/jobs", `{}`, "Prefer", "wait=60").Want(http.StatusAccepted)
	follow(t, s, other, other.Submit(`{}`).ID)
}

func TestNoCallersConnectionsLockOthersOut(t *testing.T) {
	t.Parallel()
	const limit = 16
	for name, hog := range map[string]func(t *testing.T, s *servertest.Server, greedy servertest.Caller, job string) net.Conn{
		"silent": func(t *testing.T, s *servertest.Server, _ servertest.Caller, _ string) net.Conn {
			return connect(t, s, "")
		},
		"slow": func(t *testing.T, s *servertest.Server, _ servertest.Caller, _ string) net.Conn {
			return connect(t, s, "POST /dashboard/sign-in HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\nkey")
		},
		"idle": func(t *testing.T, s *servertest.Server, greedy servertest.Caller, _ string) net.Conn {
			c := connect(t, s, getAs(greedy, "/v1/accounts/me"))
			awaitText(t, c, "greedy")
			return c
		},
		"refused": func(t *testing.T, s *servertest.Server, greedy servertest.Caller, _ string) net.Conn {
			return connect(t, s, strings.Repeat(getAs(greedy.As("wrong"), "/v1/jobs"), 40))
		},
		"streaming": follow,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t, func(s *servertest.Server) {
				s.Config.Limits.MaxClientConnections, s.Config.ClientTimeout = limit, time.Hour
			})
			greedy, modest := s.Account("greedy", `{}`), s.Account("modest", `{}`)
			theirs, ours := greedy.Submit(`{}`), modest.Submit(`{}`)
			stream := follow(t, s, modest, ours.ID)
			closed := make(chan struct{}, 3*limit)
			for range 3 * limit {
				c := hog(t, s, greedy, theirs.ID)
				_ = c.SetDeadline(time.Time{})
				go func() {
					_, _ = io.Copy(io.Discard, c)
					closed <- struct{}{}
				}()
			}
			servertest.Eventually(t, "those past the limit to be closed", func() bool { return len(closed) > 2*limit })
			cancel := strings.Replace(getAs(modest, "/v1/jobs/"+ours.ID+"/cancel"), "GET", "POST", 1)
			awaitText(t, connect(t, s, cancel), "canceled")
			awaitText(t, stream, "canceled")
		})
	}
}

func TestUnfinishedHeadersPastTheirBudgetAreCutOff(t *testing.T) {
	t.Parallel()
	const start = "GET /healthz HTTP/1.1\r\nHost: test\r\n"
	for name, text := range map[string]string{
		"long":             start + "Long: " + strings.Repeat("a", 60_000),
		"behind a request": start + "\r\n" + start,
	} {
		t.Run(name, func(t *testing.T) {
			s := servertest.Start(t, func(s *servertest.Server) { s.Config.ClientTimeout = time.Hour })
			modest := s.Account("modest", `{}`)
			j := modest.Submit(`{}`)
			stream := follow(t, s, modest, j.ID)
			closed := make(chan struct{}, 100)
			for range cap(closed) {
				c := connect(t, s, text)
				_ = c.SetDeadline(time.Time{})
				go func() {
					_, _ = io.Copy(io.Discard, c)
					closed <- struct{}{}
				}()
			}
			servertest.Eventually(t, "some to be closed", func() bool { return len(closed) > 30 })
			// Headers are judged by size and age, so those that hang must be older than a busy machine makes a whole request.
			time.Sleep(500 * time.Millisecond)
			modest.Do("POST /v1/jobs/"+j.ID+"/cancel", "", "Cookie", strings.Repeat("a", 60_000)).Want(http.StatusOK)
			awaitText(t, stream, "canceled")
		})
	}
}
