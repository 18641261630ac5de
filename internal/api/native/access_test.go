package native_test

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const accessful = "/api/v1/upload-service"

// allRoutes returns the routes of the OpenAPI document, and the profiler's.
func allRoutes(s *servertest.Server) []string {
	type openAPI struct {
		Paths map[string]map[string]struct{} `json:"paths"`
	}
	routes := []string{"GET /debug/pprof/heap"}
	for route, methods := range servertest.Decode[openAPI](s.Do("GET /openapi.json", "")).Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+route)
		}
	}
	slices.Sort(routes)
	return routes
}

var (
	openRoutes  = regexp.MustCompile(`/healthz|/readyz`)
	leaseRoutes = regexp.MustCompile(`/v1/lease`)
	// A job token reaches the first, and finds nothing of others on the second.
	tokenRoutes = regexp.MustCompile(`^(POST /v1/jobs|GET /v1/queues.*|POST /v1/uploads)$`)
	ownedRoutes = regexp.MustCompile(`^(GET /v1/jobs/\{id\}.*|POST /v1/jobs/\{id\}/(cancel|links)|\w+ /v1/uploads/\{id\})$`)
	adminRoutes = regexp.MustCompile(`/metrics|/debug/pprof|/v1/rejections|/v1/keys|POST /v1/events|(PUT|DELETE) /v1/event-types`)
)

// altered changes a credential's last character.
func altered(credential string) string {
	start, wasA := strings.CutSuffix(credential, "a")
	if wasA {
		return start + "b"
	}
	return credential[:len(credential)-1] + "a"
}

// A new route is covered as soon as it is declared, and fails here until it guards its data.
func TestEveryRouteAdmitsOnlyItsOwnCallers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock, func(s *servertest.Server) { s.Config.Limits.MaxWrongKeys = 1e6 })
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
	newToken := func(maker servertest.Caller, fields string) string {
		return servertest.Decode[wire.JobToken](maker.Do("POST /v1/job-tokens?account=owner", fields)).Token
	}
	newLink := func(maker servertest.Caller, fields string) string {
		return path.Base(servertest.Decode[wire.Links](maker.Do("POST /v1/jobs/"+job.ID+"/links", fields)).OutputURL)
	}
	token, usedUp, outputLink := newToken(owner, `{"jobs":9}`), newToken(owner, ""), newLink(owner, "")
	s.As(usedUp).Submit(`{}`)
	ended := map[string]string{
		"an expired token": newToken(owner, `{"expires_in":1}`), "a revoked key's token": newToken(s.As(revoked.Key), ""), "an altered token": altered(token),
		"an expired link": newLink(owner, `{"expires_in":1}`), "a revoked key's link": newLink(s.As(revoked.Key), ""), "an altered link": altered(outputLink),
	}
	upload := path.Base(tus{owner}.begin(9, "a"))
	s.Do("DELETE /v1/keys/"+revoked.ID, "").Want(204)
	s.Clock.Advance(time.Second)
	link := servertest.Decode[wire.PortalLink](owner.Do("POST /v1/accounts/me/portal-links", `{}`)).URL
	portalToken := link[strings.LastIndexAny(link, "/=#")+1:]
	const since = `{"since":"2027-01-01"}`
	s.Do("PUT /v1/event-types/a.b", `{}`).Want(200)
	ids := map[string]string{
		"accounts": "owner", "endpoints": endpoint.ID, "events": delivery.Event, "deliveries": delivery.ID, "event-types": "a.b", "queues": "default", "outputs": "0", "uploads": upload, "links": outputLink, "inputs": "0", "rejections": job.ID,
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
		case openRoutes.MatchString(route), strings.HasPrefix(route, "GET /v1/links"):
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
		switch {
		case want["no key"] == 200 || leaseRoutes.MatchString(route):
			want["a token"], want["a used-up token"] = want["no key"], want["no key"]
		case ownedRoutes.MatchString(route):
			want["a token"], want["a used-up token"] = 404, 404
		case !tokenRoutes.MatchString(route):
			want["a token"], want["a used-up token"] = 403, 403
		case strings.HasPrefix(route, "GET"):
			want["a token"], want["a used-up token"] = 200, 200
		default:
			want["a token"], want["a used-up token"] = map[string]int{"POST /v1/jobs": 202, "POST /v1/uploads": 201}[route], 403
		}
		for _, who := range append(slices.Collect(maps.Keys(ended)), "a revoked key", "an expired key", "a portal token", "a link") {
			want[who] = want["no key"]
		}
		callers := map[string]servertest.Caller{
			"a revoked key": s.As(revoked.Key), "an expired key": s.As(expired.Key), "a portal token": s.As(portalToken),
			"no key": s.As(""), "a wrong key": s.As("rb_account_wrong"), "a lease": lease, "a worker": worker,
			"a stranger": stranger, "the owner": owner, "the admin": s.Caller, "a token": s.As(token), "a used-up token": s.As(usedUp), "a link": s.As(outputLink),
		}
		for who, credential := range ended {
			callers[who] = s.As(credential)
		}
		for who, status := range want {
			body, contentType := bodies[route], "application/json"
			if strings.HasSuffix(route, "/pdf/upload") {
				body, contentType = servertest.Form(servertest.File("files", "a.pdf", "%PDF-"))
			} else if body == "" && !strings.HasPrefix(route, "GET") {
				body = `{}`
			}
			if strings.Contains(route, "/v1/uploads") {
				body, contentType = "", tusContent
			}
			asked := target
			if strings.HasSuffix(who, " token") && who != "a portal token" {
				asked, _, _ = strings.Cut(target, "?") // a token names no account
			}
			got := callers[who].Do(asked, body, "Content-Type", contentType, "Tus-Resumable", "1.0.0", "Upload-Length", "1", "Upload-Offset", "0")
			if got.Status != status || who == "a stranger" && status == 200 && strings.Contains(string(got.Body), "owner") {
				t.Errorf("%s answered %s with %d, want %d: %.200s", target, who, got.Status, status, got.Body)
			}
		}
	}

	ended["a portal token"], ended["a token"], ended["a key"] = portalToken, token, owner.Key
	for who, credential := range ended {
		if got := s.As("").Do("GET /v1/links/"+credential, ""); got.Status != 401 {
			t.Errorf("%s as a link gives %d", who, got.Status)
		}
	}
	refused := func(credential string) bool {
		return strings.Contains(string(s.As("").Do("GET /dashboard/enter?token="+credential, "").Body), "has expired")
	}
	if refused(portalToken) || !refused(newLink(s.Caller, "")) || !refused(newToken(s.Caller, "")) {
		t.Error("the dashboard does not tell a portal link from the admin's link to an output, or from its job token")
	}
	owner.Do("GET "+job.OutputURL, "").Want(200)
	for _, path := range []string{"jobs", "events", "feed", "deliveries", "endpoints", "usage"} {
		if rows := servertest.Decode[wire.List[struct{}]](stranger.Do("GET /v1/"+path, "")).Data; len(rows) > 0 {
			t.Errorf("a stranger lists %d rows of %s", len(rows), path)
		}
	}
}
