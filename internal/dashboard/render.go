package dashboard

import (
	"cmp"
	"embed"
	"html/template"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/wire"
)

//go:embed templates
var templateFiles embed.FS

// lazyTemplates parses each page at its first use, which spares the server's start the time.
func (d *dashboard) lazyTemplates() map[string]func() (*template.Template, error) {
	funcs := template.FuncMap{
		"root": func() string { return d.root }, "asset": d.assetURL, "options": options, "join": strings.Join,
		"count": count, "size": size, "plural": plural, "percent": percent, "duration": duration, "millis": millis, "seconds": seconds,
		"wait": wait, "outOf100": outOf100, "short": short, "label": label, "sentence": sentence, "status": statusLine, "json": highlight,
		"meters": meters,
	}
	pages, _ := fs.Glob(templateFiles, "templates/*.html") // the pattern is well formed
	all := map[string]func() (*template.Template, error){}
	for _, file := range pages {
		all[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			return template.New("layout.html").Funcs(funcs).ParseFS(templateFiles, "templates/shared/*.html", file)
		})
	}
	return all
}

// view is what a template sees: its own Page, and what surrounds every page.
type view[T any] struct {
	frame
	Page T
}

type frame struct {
	Product, Section, Notice string
	In                       account.SignIn
	Form                     *form
	Problem                  *wire.Problem
	Live                     bool
	query                    url.Values
}

// show answers with a page, under the status of the form's problem if it has one.
func show[T any](r *request, name string, page T) error {
	return render(r, cmp.Or(r.form.problem, &wire.Problem{Status: http.StatusOK}).Status, name, page)
}

func render[T any](r *request, status int, name string, page T) error {
	t, err := r.d.templates[name]()
	if err != nil {
		return err
	}
	query := r.URL.Query()
	f := frame{
		Product: r.d.Portal.Name, Section: r.section, Notice: notices[notice(query.Get("done"))], In: r.in,
		Form: &r.form, Problem: r.form.problem, Live: r.live && r.Method != http.MethodPost && status == http.StatusOK, query: query,
	}
	var html pieces
	if err := t.Execute(&html, view[T]{f, page}); err != nil {
		return err
	}
	if err := r.KeepAnswer(html.size); err != nil {
		return err
	}
	r.W.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors "+r.frameAncestors())
	r.W.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.W.Header().Set("Content-Length", strconv.Itoa(html.size))
	r.W.WriteHeader(status)
	_, _ = html.all.WriteTo(r.W) // a client that has gone is no error of the server's
	return nil
}

// pieces collects a page. A single buffer would take three times the size of a large one while it grew.
type pieces struct {
	all  net.Buffers
	size int
}

func (p *pieces) Write(text []byte) (int, error) {
	const pieceBytes = 16 << 10
	last := len(p.all) - 1
	if last < 0 || len(p.all[last])+len(text) > cap(p.all[last]) {
		p.all = append(p.all, make([]byte, 0, max(pieceBytes, len(text))))
		last++
	}
	p.all[last] = append(p.all[last], text...)
	p.size += len(text)
	return len(text), nil
}

// frameAncestors lets the chosen sites frame the portal, and none the operator's pages.
func (r *request) frameAncestors() string {
	if origins := r.d.Portal.FrameOrigin; len(origins) > 0 && !r.in.IsAdmin() && !r.in.Visiting() {
		return strings.Join(origins, " ")
	}
	return "'none'"
}

// With returns the present page's query with one parameter changed, or removed if the value is empty.
func (f frame) With(name, value string) string {
	query := url.Values{}
	for key := range f.query {
		if key != name && key != "done" && f.query.Get(key) != "" {
			query.Set(key, f.query.Get(key))
		}
	}
	if value != "" {
		query.Set(name, value)
	}
	return "?" + query.Encode()
}

// pager links a list's page to its first and its next.
type pager struct{ First, Next string }

// Pager returns the links of a page whose list goes on at a cursor.
func (f frame) Pager(next string) (p pager) {
	if f.query.Get("after") != "" {
		p.First = f.With("after", "")
	}
	if next != "" {
		p.Next = f.With("after", next)
	}
	return p
}

// Tabs returns the sections that the sign-in has, as paths and names.
func (f frame) Tabs() []tab {
	shared := []tab{{"deliveries", "deliveries"}, {"endpoints", "endpoints"}, {"events", "events"}, {"jobs", "jobs"}, {"queues", "queues"}}
	if !f.In.IsAdmin() {
		return append(shared, tab{"account", "accounts/" + f.In.Account}, tab{"API", "docs"})
	}
	all := append([]tab{{"overview", "overview"}}, shared...)
	return append(all, tab{"workers", "workers"}, tab{"accounts", "accounts"}, tab{"keys", "keys"}, tab{"contracts", "contracts"}, tab{"API", "docs"})
}

type tab struct{ Name, Path string }

// Holds reports whether a section is under the tab.
func (t tab) Holds(section string) bool { return strings.Split(t.Path, "/")[0] == section }
