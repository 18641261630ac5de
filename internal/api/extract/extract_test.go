package extract_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const (
	route  = "POST /v1/analyses"
	secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5"
	now    = `"2027-03-10T12:00:00.750Z"`
)

var pdf = servertest.File("file", "a.pdf", "%PDF-1.7")

func start(t *testing.T, contract string, more ...servertest.Option) (*servertest.Server, servertest.Caller) {
	t.Helper()
	t.Parallel()
	allowHTTP := func(s *servertest.Server) { s.Config.AllowHTTP = true }
	s := servertest.Start(t, append(more, servertest.FakeClock, allowHTTP)...)
	s.Clock.Advance(750 * time.Millisecond)
	return s, s.Account("acme", `{"contract":"`+contract+`","secret":"`+secret+`"}`)
}

func wantText(t *testing.T, what string, got []byte, want string) {
	t.Helper()
	if strings.TrimSpace(string(got)) != want {
		t.Errorf("%s is\n%s\nwant\n%s", what, got, want)
	}
}

func wantSigned(t *testing.T, s *servertest.Server, w servertest.Webhook) {
	t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", s.Clock.Now().Unix(), w.Body)
	wantText(t, "the signature", []byte(w.Header.Get("Extract-Signature")), fmt.Sprintf("t=%d,v1=%x", s.Clock.Now().Unix(), mac.Sum(nil)))
}

func TestEveryEndHasExactlyTheVendorsBodyAndHeader(t *testing.T) {
	for name, c := range map[string]struct {
		quota, status, fields string
		end                   func(s *servertest.Server, id string)
	}{
		"succeeded": {"null", "succeeded", `"result":{"total":1.10},"output_url":"/v1/jobs/ID/output"`, func(s *servertest.Server, _ string) {
			s.Work("out", `{"result":{"total":1.10}}`)
		}},
		"failed": {"null", "failed", `"error":{"code":"worker_failed","message":"unreadable"}`, func(s *servertest.Server, _ string) {
			_, lease := s.Claim()
			lease.Do("POST /v1/lease/fail", `{"message":"unreadable","logs":"private"}`).Want(200)
		}},
		"canceled": {"null", "failed", `"error":{"code":"canceled","message":"the job was canceled"}`, func(s *servertest.Server, id string) {
			s.Do("POST /v1/jobs/"+id+"/cancel", "").Want(200)
		}},
		"quota_exceeded": {
			`{"jobs":0,"period":"total"}`, "failed",
			`"error":{"code":"quota_exceeded","message":"the account's quota of 0 jobs is used up; ask the operator for more"}`, func(*servertest.Server, string) {},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, acme := start(t, "standard")
			s.Do("PUT /v1/accounts/acme", `{"quota":`+c.quota+`}`).Want(200)
			tap := servertest.NewTap(t)
			acme.Do("POST /v1/endpoints", `{"url":"`+tap.URL+`/endpoint"}`).Want(201)
			id := servertest.Decode[wire.Job](acme.Upload(route, pdf, servertest.Field("webhook_url", tap.URL)).Want(202)).ID
			c.end(s, id)

			deliveries := servertest.Decode[wire.List[wire.Delivery]](acme.Do("GET /v1/deliveries", "")).Data
			if len(deliveries) != 1 || deliveries[0].Endpoint != "" {
				t.Fatalf("the deliveries are %+v, want one, to the callback", deliveries)
			}
			data := strings.ReplaceAll(`{"id":"ID","status":"`+c.status+`","file_name":"a.pdf",`+c.fields+`,"created_at":`+now+`,"finished_at":`+now+`}`, "ID", id)
			w := tap.Wait(1)[0]
			wantText(t, "the body", w.Body, fmt.Sprintf(`{"id":%q,"event":"analysis.%s","created_at":%s,"data":%s}`, deliveries[0].ID, c.status, now, data))
			wantText(t, "the analysis", acme.Do("GET /v1/analyses/"+id, "").Want(200).Body, data)
			wantSigned(t, s, w)
			if got := tap.HeaderNames(); !slices.Equal(got, []string{"Content-Length", "Content-Type", "Host", "User-Agent", "extract-signature"}) {
				t.Errorf("the headers on the wire are %v", got)
			}
		})
	}
}

func TestAnAnalysisByURLWaitsAsQueuedAndGoesToTheEndpoints(t *testing.T) {
	for _, contract := range []string{"standard", "extract"} {
		t.Run(contract, func(t *testing.T) {
			s, acme := start(t, contract)
			files, endpoint := servertest.NewReceiver(t), servertest.NewReceiver(t)
			acme.Do("POST /v1/endpoints", `{"url":"`+endpoint.URL+`"}`).Want(201)
			answer := acme.Do(route, `{"file_url":"`+files.URL+`/a.pdf","webhook_url":null}`).Want(202)
			j, lease := s.Claim()
			analysis := `{"id":"` + j.ID + `","status":"%s","file_name":"a.pdf","created_at":` + now + `}`
			wantText(t, "the answer", answer.Body, fmt.Sprintf(analysis, "queued"))
			wantText(t, "the analysis", acme.Do("GET /v1/analyses/"+j.ID, "").Body, fmt.Sprintf(analysis, "running"))
			lease.Do("POST /v1/lease/succeed", "").Want(200)
			wantSigned(t, s, endpoint.Wait(1)[0])
		})
	}
}

func TestABadAnalysisNamesItsCause(t *testing.T) {
	_, acme := start(t, "extract")
	acme.Do(route, `{}`).WantProblem(422, "file")
	acme.Do(route, `{`).WantProblem(400, "not JSON")
	acme.Upload(route, pdf, servertest.Field("webhook_url", "nope")).WantProblem(422, "webhook_url")
	acme.Do("GET /v1/analyses/nope", "").WantProblem(404)
	wantText(t, "the list of jobs", acme.Do("GET /v1/jobs", "").Body, `{"data":[]}`)
}
