package dashboard_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// visitor uses the pages with cookies and no script.
type visitor struct {
	t      *testing.T
	s      *servertest.Server
	client *http.Client
}

// page is where a request has ended up.
type page struct {
	t      *testing.T
	Status int
	Header http.Header
	URL    *url.URL
	HTML   string
}

func newVisitor(t *testing.T, s *servertest.Server) *visitor {
	return &visitor{t, s, &http.Client{Jar: must(cookiejar.New(nil))(t), Transport: &http.Transport{DisableKeepAlives: true}}}
}

func signIn(t *testing.T, s *servertest.Server, key string) *visitor {
	t.Helper()
	v := newVisitor(t, s)
	v.do("POST /sign-in", "key="+key).want(200, "Sign out")
	return v
}

func portalLink(c servertest.Caller, account, body string) string {
	return servertest.Decode[wire.PortalLink](c.Do("POST /v1/accounts/"+account+"/portal-links", body).Want(201)).URL
}

func follow(t *testing.T, s *servertest.Server, link string) *visitor {
	t.Helper()
	v := newVisitor(t, s)
	v.do("GET "+entry(link), "").want(200, "Sign out")
	return v
}

// entry returns a portal link's path under the dashboard's.
func entry(link string) string {
	_, path, _ := strings.Cut(link, "/dashboard")
	return path
}

// do sends a request such as "POST /keys" to the dashboard. headers are pairs of name and value.
func (v *visitor) do(route, form string, headers ...string) page {
	v.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req := must(http.NewRequestWithContext(v.t.Context(), method, v.s.URL()+"/dashboard"+path, strings.NewReader(form)))(v.t)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := v.client.Do(req)
	if err != nil {
		v.t.Fatal(err)
	}
	defer resp.Body.Close()
	return page{v.t, resp.StatusCode, resp.Header, resp.Request.URL, string(must(io.ReadAll(resp.Body))(v.t))}
}

func (v *visitor) get(path string) page {
	v.t.Helper()
	return v.do("GET "+path, "")
}

// stayingPut has the visitor follow no redirect.
func (v *visitor) stayingPut() *visitor {
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return v
}

var tags = regexp.MustCompile(`<[^>]*>`)

func (p page) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(p.HTML, ""))), " ")
}

// want checks the status, and that the page's text has each of the words.
func (p page) want(status int, words ...string) page {
	p.t.Helper()
	if p.Status != status {
		p.t.Fatalf("%s answered %d, want %d: %s", p.URL, p.Status, status, p.text())
	}
	for _, w := range words {
		if !strings.Contains(p.text(), w) {
			p.t.Errorf("%s does not say %q: %s", p.URL, w, p.text())
		}
	}
	return p
}

// without checks that the words are nowhere in the page's source.
func (p page) without(words ...string) page {
	p.t.Helper()
	for _, w := range words {
		if strings.Contains(p.HTML, w) {
			p.t.Errorf("%s holds %q", p.URL, w)
		}
	}
	return p
}

// find returns the first group of a pattern in the page's source.
func (p page) find(pattern string) string {
	p.t.Helper()
	m := regexp.MustCompile(pattern).FindStringSubmatch(p.HTML)
	if m == nil {
		p.t.Fatalf("%s has no %s: %s", p.URL, pattern, p.text())
	}
	return html.UnescapeString(m[1])
}
