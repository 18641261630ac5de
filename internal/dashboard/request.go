package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// request is one page or action.
type request struct {
	*httpio.Call
	d       *dashboard
	section string
	in      account.SignIn
	form    form
	// takesFiles is set for the action that reads a multipart body itself.
	takesFiles bool
	// live has the browser fetch the page again every few seconds.
	live bool
}

// admit refuses a post from another site, and reads the form unless that must wait for the sign-in.
func (r *request) admit() error {
	header := r.W.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	if r.d.origins.Check(r.Request) != nil {
		return problem.Forbidden("another site sent this form, so nothing was done")
	}
	if r.postsSignedIn() {
		return nil
	}
	return r.readForm()
}

// postsSignedIn reports whether this is an action that needs a sign-in. Its body is read
// once the account is known, so that it takes that account's memory and not the strangers'.
func (r *request) postsSignedIn() bool { return r.Method == http.MethodPost && r.section != "" }

func (r *request) hasFiles() bool { return r.takesFiles && r.IsForm() }

// readForm reads a post's body, or else the query.
func (r *request) readForm() (err error) {
	if r.hasFiles() {
		r.form.values = url.Values{}
		return nil
	}
	encoded := r.URL.RawQuery
	if r.Method == http.MethodPost {
		encoded, err = r.readBody()
		if err != nil {
			return err
		}
	}
	plain, _ := url.QueryUnescape(encoded) // ParseQuery reports the same mistakes
	plain += r.URL.Path
	r.form.values, err = url.ParseQuery(encoded)
	if err != nil || !utf8.ValidString(plain) || strings.ContainsRune(plain, 0) {
		return problem.Malformed("the address or the form is not text")
	}
	return nil
}

func (r *request) readBody() (text string, err error) {
	err = r.ReadBody(r.DataLimit(1), func(body []byte) error {
		text = string(body)
		return nil
	})
	return text, err
}

// act runs an action. If what was typed or the present state is the trouble, it shows the form's page again.
func act(do, again handler) handler {
	return func(r *request) error {
		if err := r.form.keepProblem(do(r)); err != nil || r.form.problem == nil {
			return err
		}
		if err := r.TakePageTurn(); err != nil {
			return err
		}
		return again(r)
	}
}

// operator guards a page for which no service would refuse a customer.
func operator(serve handler) handler {
	return func(r *request) error {
		if err := r.Who.MustBeAdmin("open this page"); err != nil {
			return err
		}
		return serve(r)
	}
}

// redirect sends the browser to a path under the dashboard's. Unlike [http.Redirect] it
// resolves no dots, so that no path can lead to another host.
func (r *request) redirect(path string) error {
	if !strings.HasPrefix(path, "/") {
		path = ""
	}
	r.W.Header().Set("Location", r.d.root+path)
	r.W.WriteHeader(http.StatusSeeOther)
	return nil
}

// finish ends an action: unless it has failed, the browser goes to a page that shows the notice.
func (r *request) finish(err error, path string, n notice) error {
	if err != nil {
		return err
	}
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return r.redirect(path + separator + "done=" + string(n))
}

// page is the part of a list that the request asks for.
func (r *request) page() wire.Page { return wire.Page{After: r.form.Get("after")} }

func home(r *request) error {
	if r.Who.IsAdmin() {
		return r.redirect("/overview")
	}
	return r.redirect("/deliveries")
}

func unknown(r *request) error {
	if r.URL.Path == prefix+"/" {
		return home(r)
	}
	return problem.New(http.StatusNotFound, "", "there is no such page")
}

func (r *request) showError(err error) error {
	r.EndTurn()
	p := r.Problem(err)
	r.live = false
	r.form.problem = nil
	return render(r, p.Status, "error", p)
}
