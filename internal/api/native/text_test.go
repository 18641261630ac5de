package native_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/webhook"
	"github.com/ringback-dev/ringback/wire"
)

// This package's servers run far from UTC, as the tests' PostgreSQL does.
func TestMain(m *testing.M) {
	time.Local = time.FixedZone("", 7*60*60)
	os.Exit(m.Run())
}

func TestTimesGoOutInUTCAndAreTakenBack(t *testing.T) {
	t.Parallel()
	s, r := servertest.Start(t), servertest.NewReceiver(t)
	acme := s.Account("acme", `{"quota":{"jobs":5,"period":"day"}}`)
	before := time.Now().Truncate(time.Millisecond)
	acme.Submit(`{"webhook_url":"` + r.URL + `"}`)
	j := s.Work("out", "")
	if j.CreatedAt.Before(before) || j.FinishedAt.After(time.Now()) {
		t.Errorf("a job that ran just after %s has the times %s and %s", before, j.CreatedAt, j.FinishedAt)
	}
	shown := string(r.Wait(3)[2].Body) + string(acme.Do("GET /v1/accounts/me", "").Body)
	for path, want := range map[string]int{"jobs": 1, "events": 3, "deliveries": 3} {
		answer := acme.Do("GET /v1/"+path+"?since="+j.CreatedAt.String(), "")
		if got := len(servertest.Decode[wire.List[struct{}]](answer).Data); got != want {
			t.Errorf("since the job's own time there are %d %s, want %d", got, path, want)
		}
		shown += string(answer.Body)
	}
	for _, at := range regexp.MustCompile(`\d\dT\d\d:[^"]+`).FindAllString(shown, -1) {
		if !strings.HasSuffix(at, "Z") {
			t.Errorf("the time %s is not in UTC", at)
		}
	}
}

func TestJSONIsReadHoweverItWasSavedOrItsEncodingIsNamed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Account("acme", `{}`)
	const clean = "{\n\t\"account\": \"acme\",\n\t\"input\": {\"name\":\"Åsa Müller\"}\n}\n"
	as := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, saved := range []string{
		clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), as(unicode.UTF8BOM),
		as(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), as(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	} {
		j := servertest.Decode[wire.Job](s.Do("POST /v1/jobs", saved, "Content-Type", "application/x-www-form-urlencoded"))
		if string(j.Input) != `{"name":"Åsa Müller"}` {
			t.Errorf("%q gives the input %s", saved, j.Input)
		}
	}
	s.Do("POST /v1/jobs", as(charmap.ISO8859_1)).WantProblem(http.StatusBadRequest, "UTF-8", "line 3")
	s.Do("POST /v1/jobs", as(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))).WantProblem(http.StatusBadRequest, "UTF-8")
}

// PostgreSQL's text cannot hold a NUL, and would fail the commit that these requests share.
func TestANULIsKeptOrRefusedAndHarmsNoOtherRequest(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{}`)
	var all sync.WaitGroup
	for _, c := range []struct {
		route, body string
		status      int
	}{
		{"POST /v1/events", `{"account":"acme","type":"a","data":"clean"}`, 202},
		{"POST /v1/events", `{"account":"acme","type":"a","data":"x\u0000"}`, 202},
		{"POST /v1/jobs", `{"account":"acme","input":"x\u0000"}`, 202},
		{"POST /v1/jobs", `{"account":"acme","file_url":"` + servertest.NewReceiver(t).URL + `","file_name":"x\u0000.pdf"}`, 422},
		{"POST /v1/events", `{"account":"acme","type":"a\u0000","data":1}`, 422},
		{"POST /v1/events", `{"account":"acme","type":"a","subject":"\u0000","data":1}`, 422},
		{"POST /v1/events", `{"account":"acme","type":"a","idempotency_key":"\u0000","data":1}`, 422},
		{"POST /v1/events", `{"account":"acme\u0000","type":"a","data":1}`, 404},
		{"PUT /v1/accounts/acme", `{"name":"\u0000"}`, 422},
		{"POST /v1/keys", `{"account":"acme","name":"\u0000"}`, 422},
		{"GET /v1/deliveries?type=%00", "", 200},
		{"GET /v1/accounts/acme%00", "", 404},
	} {
		for range 5 {
			all.Go(func() { s.Do(c.route, c.body).Want(c.status) })
		}
	}
	all.Wait()
	events := string(acme.Do("GET /v1/events", "").Body)
	for _, kept := range []string{`"data":"clean"`, `"data":"x\u0000"`, `"input":"x\u0000"`} {
		if n := strings.Count(events, kept); n != 5 {
			t.Errorf("%d events have %s, want 5", n, kept)
		}
	}
}

func TestAPastedURLOrKeyIsTrimmedAndAStoredSecretIsNot(t *testing.T) {
	t.Parallel()
	s, r := servertest.Start(t), servertest.NewReceiver(t)
	secret := webhook.NewSecret() + "\n" // which base64 ignores, and a text secret does not
	s.Account("acme", fmt.Sprintf(`{"secret":%q}`, secret))
	acme := s.Account("acme", fmt.Sprintf(`{"contract":"extract","secret":%q}`, secret))
	pasted := acme.As("  " + acme.Key + " \t")
	url := fmt.Sprintf("%q", " "+r.URL+"/h \r\n")
	if e := servertest.Decode[wire.Endpoint](pasted.Do("POST /v1/endpoints", `{"url":`+url+`}`)); e.URL != r.URL+"/h" {
		t.Errorf("the endpoint's URL is %q", e.URL)
	}
	pasted.Submit(`{"file_url":` + url + `,"webhook_url":` + url + `}`)
	s.Work("", "")
	got := r.Wait(2)
	if got[0].Path != "/h" || got[1].Path != "/h" {
		t.Errorf("the download and the webhook went to %q and %q", got[0].Path, got[1].Path)
	}
	v, err := webhook.NewTimestamped("Extract-Signature", secret)
	if err == nil {
		err = v.Verify(got[1].Header, got[1].Body)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestAStandardSecretNeedsNoPaddingButDoesNeedItsLength(t *testing.T) {
	t.Parallel()
	s, r := servertest.Start(t), servertest.NewReceiver(t)
	acme, padded := s.Account("acme", `{}`), webhook.NewSecret()
	acme.Submit(`{"webhook_url":"` + r.URL + `","webhook_secret":"` + strings.TrimRight(padded, "=") + `"}`)
	v, err := webhook.NewStandard(padded)
	if got := r.Wait(1)[0]; err != nil || v.Verify(got.Header, got.Body) != nil {
		t.Errorf("the padded secret does not verify what the bare one signed: %v", err)
	}
	for route, body := range map[string]string{
		"PUT /v1/accounts/acme": `{"secret":%q}`, "POST /v1/accounts/acme/secret/rotate": `{"secret":%q}`,
		"POST /v1/endpoints": `{"account":"acme","url":"` + r.URL + `","secret":%q}`,
		"POST /v1/events":    `{"account":"acme","type":"a","data":1,"webhook_url":"` + r.URL + `","webhook_secret":%q}`,
	} {
		for _, short := range []string{"kept", "whsec_" + strings.Repeat("A", 31)} {
			s.Do(route, fmt.Sprintf(body, short)).WantProblem(http.StatusUnprocessableEntity, "secret", "24 bytes")
		}
		for _, length := range []int{32, 100} { // the least and the most that Svix takes
			if a := s.Do(route, fmt.Sprintf(body, "whsec_"+strings.Repeat("A", length))); a.Status/100 != 2 {
				t.Errorf("%s refuses a secret of %d characters: %s", route, length, a.Body)
			}
		}
	}
}
