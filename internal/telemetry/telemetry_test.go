package telemetry_test

import (
	"encoding/hex"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	spans "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestMetricsFollowTheWorkAndNameNoCustomer(t *testing.T) {
	t.Parallel()
	s, good, bad := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t), servertest.NewReceiver(t)
	bad.Status(http.StatusInternalServerError)
	acme := s.Account("acme", `{}`)
	for _, fields := range []string{`"url":"` + good.URL + `"`, `"url":"` + bad.URL + `"`, `"paused":true,"url":"` + good.URL + `"`} {
		acme.Do("POST /v1/endpoints", "{"+fields+"}").Want(http.StatusCreated)
	}
	acme.Submit(`{}`)
	acme.Submit(`{}`)
	s.Claim()
	servertest.Eventually(t, "six attempts", func() bool { return s.Metric("ringback_attempt_seconds_count") == 6 })
	s.Clock.Advance(2 * time.Second)
	for series, want := range map[string]float64{
		"ringback_events_total": 3, "ringback_deliveries_total": 9, "ringback_delivery_lag_seconds_count": 6,
		`ringback_attempts_total{status="succeeded"}`: 3, `ringback_attempts_total{status="retrying"}`: 3,
		`ringback_queued_jobs{queue="default"}`: 1, `ringback_running_jobs{queue="default"}`: 1,
		`ringback_job_events_total{queue="default",status="queued"}`:            2,
		`ringback_http_request_seconds_count{code="202",route="POST /v1/jobs"}`: 2,
		`ringback_backlog_age_seconds{receiver="answering"}`:                    0,
		`ringback_backlog_age_seconds{receiver="paused"}`:                       2,
		"ringback_ready": 1, "ringback_nodes": 1, "ringback_partitions": 256,
	} {
		if got := s.Metric(series); got < want-0.01 || got > want+0.01 {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	acme.Do("GET /metrics", "").WantProblem(http.StatusForbidden)
	scrape := string(s.Do("GET /metrics", "").Body)
	if strings.Contains(scrape, "acme") || strings.Contains(scrape, "127.0.0.1") {
		t.Errorf("the metrics name a customer:\n%s", scrape)
	}
	for _, path := range []string{"../../examples/prometheus/alerts.yml", "../../docs/monitoring.md"} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range regexp.MustCompile(`\bringback_\w+`).FindAllString(string(text), -1) {
			onlyWithNATS := name == "ringback_nats_up"
			if !onlyWithNATS && !strings.Contains(scrape, "\n"+name) {
				t.Errorf("%s names %s, which is no metric", path, name)
			}
		}
	}
}

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerSpan  = "00f067aa0ba902b7"
	traceparent = "00-" + traceID + "-" + callerSpan + "-01"
)

func TestATraceLeadsFromTheSubmissionToEachWebhook(t *testing.T) {
	t.Parallel()
	otlp, r := servertest.NewReceiver(t), servertest.NewReceiver(t)
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.OTLPEndpoint = otlp.URL })
	s.Account("acme", `{}`).Do("POST /v1/jobs", `{"webhook_url":"`+r.URL+`/h?token=hush"}`, "traceparent", traceparent).Want(http.StatusAccepted)
	r.Wait(1)
	s.Restart()
	claim := servertest.Decode[wire.List[wire.Claim]](s.Do("POST /v1/queues/default/claim", "")).Data[0]
	s.As(claim.Lease).Do("POST /v1/lease/succeed", `{}`).Want(http.StatusOK)
	webhooks := r.Wait(3)
	s.Stop()

	byID, names := map[string]*spans.Span{}, map[string]int{}
	for _, export := range otlp.All() {
		var request collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(export.Body, &request); err != nil || export.Path != "/v1/traces" || strings.Contains(string(export.Body), "hush") {
			t.Fatalf("%s was sent %q: %v", export.Path, export.Body, err)
		}
		for _, span := range request.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
			if hex.EncodeToString(span.GetTraceId()) == traceID {
				byID[hex.EncodeToString(span.GetSpanId())] = span
				names[span.GetName()]++
			}
		}
	}
	spanOf := func(header string) *spans.Span { return byID[strings.Split(header+"--", "-")[2]] }
	submit := spanOf(claim.Traceparent)
	if submit.GetName() != "POST /v1/jobs" || hex.EncodeToString(submit.GetParentSpanId()) != callerSpan || names["run job"] != 1 {
		t.Fatalf("the claim is under %v, in a trace of %v", submit, names)
	}
	for _, w := range webhooks {
		if span := spanOf(w.Header.Get("traceparent")); span.GetName() != "send webhook" || string(span.GetParentSpanId()) != string(submit.GetSpanId()) {
			t.Errorf("%s came under %v", w.Body, span)
		}
	}
}

func TestWithNoCollectorATraceIsPassedOnAndNoneIsMadeUp(t *testing.T) {
	t.Parallel()
	s, r := servertest.Start(t), servertest.NewReceiver(t)
	s.Account("acme", `{}`)
	for i, c := range []struct{ given, want string }{{traceparent, traceparent}, {"", ""}, {"not a trace", ""}} {
		s.Do("POST /v1/events", `{"account":"acme","type":"t","data":{},"webhook_url":"`+r.URL+`"}`, "traceparent", c.given).Want(http.StatusAccepted)
		if got := r.Wait(i + 1)[i].Header.Get("traceparent"); got != c.want {
			t.Errorf("%q arrived as %q", c.given, got)
		}
	}
}

func TestEveryAnswerHasARequestID(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	id := func(given string) string {
		return s.Do("GET /nowhere", "", "X-Request-Id", given).Header.Get("X-Request-Id")
	}
	if first, second := id(""), id(""); first == "" || first == second {
		t.Errorf("two requests have the ids %q and %q", first, second)
	}
	if own, odd := id("from-the-proxy.1"), id(`a "b"`); own != "from-the-proxy.1" || strings.Contains(odd, `"`) {
		t.Errorf("the caller's ids became %q and %q", own, odd)
	}
}
