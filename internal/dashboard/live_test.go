package dashboard_test

import (
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func TestALivePageSaysWhenItCannotBeRefreshed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	b := operatorAt(t, s, "/deliveries")
	b.see("Live")
	b.value(`window.realFetch = fetch, window.fetch = async () => new Response("", { status: 429 }), ""`)
	b.see("Offline", "This page is not up to date")
	b.value(`window.fetch = realFetch, ""`)
	b.until("lose", "not up to date", `return document.body.innerText.includes("Live") && !document.body.innerText.includes(text)`)
	s.Stop()
	b.see("Offline", "This page is not up to date")
}

func TestSelectedTextDoesNotFreezeAPage(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	job := s.Account("acme", `{}`).Submit(`{}`)
	b := operatorAt(t, s, "/jobs/"+job.ID)
	b.until("select", "the heading", `getSelection().selectAllChildren(document.querySelector("#state h1")); return true`)
	s.Work("", `{}`)
	b.see("Run again")
}
