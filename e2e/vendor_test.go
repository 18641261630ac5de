//go:build unix

package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestPDFThroughTheVendorsRoutes(t *testing.T) {
	t.Parallel()
	need(t, "curl", "curl")
	need(t, "pdftotext", "poppler-utils")
	s := serve(t, "--", "pdftotext", "{input}", "{output}")
	key := must(s.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key
	curl := func(route string, args ...string) string {
		t.Helper()
		args = append([]string{"--silent", "--fail", "--noproxy", "*", "-H", "X-API-Key: " + key, s.admin.URL() + route}, args...)
		return string(must(exec.CommandContext(deadline(t), "curl", args...).Output())(t))
	}
	wantSigned := func(w servertest.Webhook, header, secret string) {
		t.Helper()
		timestamp, _, _ := strings.Cut(strings.TrimPrefix(w.Header.Get(header), "t="), ",")
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%s.%s", timestamp, w.Body)
		if want := fmt.Sprintf("t=%s,v1=%x", timestamp, mac.Sum(nil)); w.Header.Get(header) != want {
			t.Errorf("%s is %q, want %q", header, w.Header.Get(header), want)
		}
	}
	path, uuid := writeFile(t, "a.pdf", pdf("Ring me back")), regexp.MustCompile(`[0-9a-f-]{36}`)
	text := string(must(exec.Command("pdftotext", path, "-").Output())(t))

	const accessful = "/api/v1/upload-service"
	cases := servertest.NewReceiver(t)
	id := uuid.FindString(curl(accessful+"/pdf/upload", "-F", "files=@"+path, "-F", "webhookUrl="+cases.URL, "-F", "secret=s3cret"))
	for i, status := range []string{"queued", "running", "completed"} {
		w := cases.Wait(3)[i]
		wantSigned(w, "X-Accessful-Signature", "s3cret")
		if want := fmt.Sprintf(`"data":{"caseId":%q,"fileName":"a.pdf","jobStatus":%q`, id, status); !strings.Contains(string(w.Body), want) {
			t.Errorf("webhook %d is %s, want %s in it", i, w.Body, want)
		}
	}
	if got := curl(accessful + "/download/" + id); got != text {
		t.Errorf("the case's download is %q, want %q", got, text)
	}

	analyses := servertest.NewReceiver(t)
	id = uuid.FindString(curl("/v1/analyses", "-F", "file=@"+path, "-F", "webhook_url="+analyses.URL))
	w := analyses.Wait(1)[0]
	wantSigned(w, "extract-signature", must(s.admin.AccountSecret(deadline(t), account))(t).Secret)
	if want := `"data":` + curl("/v1/analyses/"+id) + "}"; !strings.HasSuffix(string(w.Body), want) || !strings.Contains(string(w.Body), `"event":"analysis.succeeded"`) {
		t.Errorf("the webhook is %s, want a success that ends in %s", w.Body, want)
	}
	if got := curl("/v1/jobs/" + id + "/output"); got != text {
		t.Errorf("the analysis's download is %q, want %q", got, text)
	}
}
