package native_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const accessful = "/api/v1/upload-service"

// allRoutes returns the routes of the OpenAPI document, the profiler's and those of the vendors.
func allRoutes(s *servertest.Server) []string {
	routes := []string{
		"GET /debug/pprof/heap", "POST /v1/analyses", "GET /v1/analyses/{id}", "POST " + accessful + "/pdf/upload", "POST " + accessful + "/pdf/upload-by-url-list",
		"GET " + accessful + "/job-status/{id}", "GET " + accessful + "/download/{id}", "DELETE " + accessful + "/delete/{id}",
	}
	for path, methods := range servertest.Decode[openAPI](s.Do("GET /openapi.json", "")).Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(routes)
	return routes
}

var (
	openRoutes  = regexp.MustCompile(`/healthz|/readyz`)
	leaseRoutes = regexp.MustCompile(`/v1/lease`)
	adminRoutes = regexp.MustCompile(`/metrics|/debug/pprof|/v1/rejections|/v1/keys|POST /v1/events|(PUT|DELETE) /v1/event-types`)
)

// A new route is covered as soon as it is declared, and fails here until it guards its data.
func TestEveryRouteAdmitsOnlyItsOwnCallers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock, func(s *servertest.Server) { s.Config.Limits.MaxWrongKeys = 1000 })
	owner, stranger, receiver := s.Account("owner", `{}`), s.Account("stranger", `{}`), servertest.NewReceiver(t)
	worker := s.As(servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"role":"worker"}`)).Key)
	endpoint := servertest.Decode[wire.Endpoint](owner.Do("POST /v1/endpoints", `{"url":"`+receiver.URL+`"}`))
	owner.Submit(`{}`)
	job := worker.Work("private", "")
	owner.Submit(`{}`)
	_, lease := worker.Claim()
	delivery := servertest.Decode[wire.List[wire.Delivery]](owner.Do("GET /v1/deliveries", "")).Data[0]
	revoked := servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"role":"admin"}`))
	expired := servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"role":"admin","expires_at":"`+wire.At(s.Clock.Now().Add(time.Millisecond)).String()+`"}`))
	for _, key := range []string{revoked.Key, expired.Key} {
		s.As(key).Do("GET /v1/accounts", "").Want(200) // which puts it in the cache
	}
	s.Do("DELETE /v1/keys/"+revoked.ID, "").Want(204)
	s.Clock.Advance(2 * time.Millisecond)
	link := servertest.Decode[wire.PortalLink](owner.Do("POST /v1/accounts/me/portal-links", `{}`)).URL
	portalToken := link[strings.LastIndexAny(link, "/=#")+1:]
	const since = `{"since":"2027-01-01"}`
	s.Do("PUT /v1/event-types/a.b", `{}`).Want(200)
	ids := map[string]string{
		"accounts": "owner", "endpoints": endpoint.ID, "events": delivery.Event, "deliveries": delivery.ID, "event-types": "a.b", "queues": "default", "outputs": "0", "inputs": "0", "rejections": job.ID,
		"jobs": job.ID, "analyses": job.ID, "job-status": job.ID, "download": job.ID, "delete": job.ID,
		"keys":    servertest.Decode[wire.List[wire.Key]](s.Do("GET /v1/keys?account=owner", "")).Data[0].ID,
		"replays": servertest.Decode[wire.Replay](owner.Do("POST /v1/deliveries/replay", since)).ID,
	}
	bodies := map[string]string{
		"POST /v1/deliveries/replay": `{"account":"owner","since":"2027-01-01"}`, "POST /v1/endpoints/{id}/recover": since,
		"POST /v1/endpoints": `{"url":"` + receiver.URL + `"}`, "POST /v1/events": `{"type":"a.b","data":{}}`,
		"POST " + accessful + "/pdf/upload-by-url-list": `{"files":[{"url":"` + receiver.URL + `"}]}`,
	}
	parameter := regexp.MustCompile(`([\w-]+)/\{\w+\}`)

	for _, route := range allRoutes(s) {
		target := parameter.ReplaceAllStringFunc(route, func(match string) string {
			kind, _, _ := strings.Cut(match, "/")
			return kind + "/" + ids[kind]
		})
		if target == route && !strings.Contains(route, "/v1/event-types") && !strings.Contains(route, "/v1/rejections") && !leaseRoutes.MatchString(route) {
			target += "?account=owner"
		}
		want := map[string]int{"no key": 401, "a wrong key": 401, "a lease": 401, "a worker": 403, "a stranger": 404}
		switch {
		case openRoutes.MatchString(route):
			want = map[string]int{"no key": 200}
		case leaseRoutes.MatchString(route):
			want = map[string]int{"no key": 401, "a worker": 401, "the owner": 401, "the admin": 401}
		case strings.HasSuffix(route, "/claim"):
			want["a worker"], want["a stranger"] = 200, 403
		case strings.HasPrefix(route, "GET /v1/queues"):
			want["a worker"], want["a stranger"] = 200, 200
		case adminRoutes.MatchString(route):
			want["a stranger"], want["the owner"] = 403, 403
		case route == "PUT /v1/accounts/{id}" || route == "DELETE /v1/accounts/{id}":
			want["the owner"] = 403
		case route == "GET /v1/accounts":
			target, want["a stranger"] = route, 200
		case strings.HasPrefix(route, "GET /v1/event-types"), strings.Contains(route, "/delete/"):
			want["a stranger"] = 200
		case strings.HasPrefix(route, "GET") && !strings.HasSuffix(route, "/public-key"):
			want["the owner"], want["the admin"] = 200, 200
		}
		for _, who := range []string{"a revoked key", "an expired key", "a portal token"} {
			want[who] = want["no key"]
		}
		callers := map[string]servertest.Caller{
			"a revoked key": s.As(revoked.Key), "an expired key": s.As(expired.Key), "a portal token": s.As(portalToken),
			"no key": s.As(""), "a wrong key": s.As("rb_account_wrong"), "a lease": lease, "a worker": worker,
			"a stranger": stranger, "the owner": owner, "the admin": s.Caller,
		}
		for who, status := range want {
			body, contentType := bodies[route], "application/json"
			if strings.HasSuffix(route, "/pdf/upload") {
				body, contentType = servertest.Form(servertest.File("files", "a.pdf", "%PDF-"))
			} else if body == "" && !strings.HasPrefix(route, "GET") {
				body = `{}`
			}
			got := callers[who].Do(target, body, "Content-Type", contentType)
			if got.Status != status || who == "a stranger" && status == 200 && strings.Contains(string(got.Body), "owner") {
				t.Errorf("%s answered %s with %d, want %d: %.200s", target, who, got.Status, status, got.Body)
			}
		}
	}

	owner.Do("GET "+job.OutputURL, "").Want(200)
	for _, path := range []string{"jobs", "events", "feed", "deliveries", "endpoints", "usage"} {
		if rows := servertest.Decode[wire.List[struct{}]](stranger.Do("GET /v1/"+path, "")).Data; len(rows) > 0 {
			t.Errorf("a stranger lists %d rows of %s", len(rows), path)
		}
	}
}
