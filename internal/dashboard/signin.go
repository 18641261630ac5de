package dashboard

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const cookieName = "ringback"

// signedIn sends those who have no valid cookie to sign in, and afterwards back to their page.
func (d *dashboard) signedIn(serve handler) handler {
	return func(r *request) (err error) {
		cookie, missing := r.Cookie(cookieName)
		if missing == nil {
			r.in, err = d.Accounts.Resume(r.Context(), cookie.Value)
			if err == nil {
				r.Who = r.in.Caller
				return r.serveSignedIn(serve)
			} else if !problem.Is(err, http.StatusUnauthorized) {
				return err
			}
		}
		query := url.Values{}
		if next := strings.TrimPrefix(r.URL.RequestURI(), prefix); r.Method == http.MethodGet && len(next) > 1 {
			query.Set("next", next)
		}
		if missing == nil {
			query.Set("ended", "1")
		}
		return r.redirect(strings.TrimSuffix("/sign-in?"+query.Encode(), "?"))
	}
}

func (r *request) serveSignedIn(serve handler) error {
	err := r.Admit(nil)
	switch {
	case err != nil:
	case r.postsSignedIn():
		err = r.readForm()
	case !strings.Contains(r.Pattern, "/output"): // a download builds no page, and lasts as long as its client likes
		err = r.TakePageTurn()
	}
	if err != nil {
		return err
	}
	return serve(r)
}

func signInForm(r *request) error { return show(r, "signin", struct{}{}) }

func (d *dashboard) signIn(r *request) error {
	key := r.form.Get("key")
	if key == "" {
		return problem.Invalid("key", "paste your API key")
	}
	in, err := d.Accounts.SignIn(r.Context(), key)
	if err := r.Admit(err); err != nil {
		return problem.Refield(err, func(string) string { return "key" })
	}
	return r.begin(in, r.form.Get("next"))
}

// enter trades a portal link's token for a cookie. Whether or not it is valid, the address bar does not keep it.
func (d *dashboard) enter(r *request) error {
	in, err := d.Accounts.Resume(r.Context(), r.form.Get("token"))
	if problem.Is(err, http.StatusUnauthorized) {
		return r.redirect("/sign-in?ended=1")
	} else if err != nil {
		return err
	}
	return r.begin(in, r.form.Get("next"))
}

// visit has the operator see what the path's account sees, or with none everything again.
func (d *dashboard) visit(r *request) error {
	in, err := d.Accounts.Visit(r.Context(), r.in, r.ID())
	if err != nil {
		return err
	}
	if r.in.Visiting() && !in.Visiting() {
		return r.begin(in, "/accounts/"+r.in.Account)
	}
	return r.begin(in, "")
}

func signOut(r *request) error {
	r.setCookie("", -1)
	return r.finish(nil, "/sign-in", "signed-out")
}

// begin sets a cookie that lasts until the browser closes. The token in it knows when it expires.
func (r *request) begin(in account.SignIn, next string) error {
	r.setCookie(in.Token, 0)
	return r.redirect(next)
}

func (r *request) setCookie(token string, maxAge int) {
	c := &http.Cookie{
		Name: cookieName, Value: token, Path: r.d.root, MaxAge: maxAge,
		HttpOnly: true, Secure: r.Secure(), SameSite: http.SameSiteLaxMode,
	}
	// In another site's frame a browser keeps only a cookie that is set apart for that site.
	if c.Secure && len(r.d.Portal.FrameOrigin) > 0 && r.Header.Get("Sec-Fetch-Dest") == "iframe" {
		c.SameSite = http.SameSiteNoneMode
		c.Partitioned = true
	}
	http.SetCookie(r.W, c)
}
