package dashboard_test

import (
	"html"
	"net/url"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func TestEnterInAFieldMakesNoKeyAndRotatesNoSecret(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Account("acme", `{}`)
	b := operatorAt(t, s, "/accounts")
	for _, c := range []struct{ path, field, submitted string }{
		{"/new-account", "Name", "true"},
		{"/keys", "Account", "false"},
		{"/accounts/acme/secret", "New secret", "false"},
	} {
		b.open(s.URL() + "/dashboard" + c.path)
		b.fill(c.field, "acme")
		b.value(`window.submitted = false, addEventListener("submit", (e) => { window.submitted = true; e.preventDefault() }), ""`)
		b.pressEnter()
		if got := b.value(`String(window.submitted)`); got != c.submitted {
			t.Errorf("Enter on %s submits: %s", c.path, got)
		}
	}
}

func TestASecondPressOfAButtonPostsNothing(t *testing.T) {
	t.Parallel()
	b := operatorAt(t, servertest.Start(t), "/keys")
	posts := b.value(`{
		let posts = 0;
		const counts = [];
		addEventListener("submit", (event) => {
			if (!event.defaultPrevented) posts++;
			event.preventDefault();
		});
		for (const detail of [2, 1, 1]) {
			document.querySelector("main .primary").dispatchEvent(new MouseEvent("click", { detail, bubbles: true, cancelable: true }));
			counts.push(posts);
		}
		counts.join();
	}`)
	if posts != "0,1,1" {
		t.Errorf("after half a double click and two clicks, the posts so far were %s", posts)
	}
}

func TestANewKeyIsNotShownAgainByAReloadOrOnceRevoked(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Account("acme", `{}`)
	b := operatorAt(t, s, "/keys")
	b.fill("Account", "acme")
	b.click("Make a key")
	b.see("Copy the new key now")
	b.value(`setTimeout(() => location.reload()), ""`)
	b.until("lose", "Copy the new key now", `return document.body.innerText.includes("Make a key") && !document.body.innerText.includes(text)`)

	v := signIn(t, s, s.Key)
	const makeKey = "role=worker&once=1"
	made := v.do("POST /keys", makeKey)
	v.do("POST /keys/"+made.find(`id="revoke-(.*?)"`)+"/revoke", "").want(200, "The key was revoked")
	v.do("POST /keys", makeKey).want(200).without(made.find(`id="new-key">(\w+)`))
}

func TestARotationSaysWhatItDoes(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{}`)
	v := signIn(t, s, acme.Key)
	const endsGrace = "stops signing at once"
	present := v.get("/accounts/acme/secret?reveal=1").without(endsGrace).find(`id="secret">(.*?)<`)
	v.do("POST /accounts/acme/secret", "secret="+url.QueryEscape(html.UnescapeString(present))).want(200, "nothing was changed").without("was rotated")
	v.do("POST /accounts/acme/secret", "").want(200, "The secret was rotated", endsGrace)
}
