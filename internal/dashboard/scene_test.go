package dashboard_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// markup is put wherever users give text. It must never become an element.
const markup = `<b id=injected>'owned'</b>`

// scene is a server on which the account "owner" has one of everything.
type scene struct {
	*servertest.Server
	owner    servertest.Caller
	receiver *servertest.Receiver
	endpoint wire.Endpoint
	// ids has an id for each kind of path, such as "jobs".
	ids             map[string]string
	running, queued wire.Job
	failed          wire.Job
}

// withQueues adds "pages", which has options, and the pipeline "scan" of "ocr" and "text".
func withQueues(t *testing.T) servertest.Option {
	schema := must(options.Compile([]byte(`{"type":"object","required":["first"],"properties":{
		"first":{"type":"integer","minimum":1,"description":"The first page."},
		"format":{"enum":["png","jpeg"],"default":"png"},
		"note":{"type":["string","null"],"description":"<i id=injected>Any text</i>"},
		"other":true}}`)))(t)
	return func(s *servertest.Server) {
		s.Config.Queues = map[string]config.Queue{
			"default": {},
			"pages":   {Description: "<i id=injected>Page images</i>", Schema: schema, Accepts: []string{"application/pdf"}, MinFiles: 1, MaxFiles: new(30)},
			"scan":    {Steps: []string{"ocr", "text"}},
			"ocr":     {},
			"text":    {},
		}
	}
}

func newScene(t *testing.T) *scene {
	s := &scene{Server: servertest.Start(t, servertest.FakeClock, withQueues(t)), receiver: servertest.NewReceiver(t)}
	s.owner = s.Account("owner", `{"name":"`+markup+`","quota":{"jobs":10,"units":500,"period":"month"},"queues":["default","pages","scan"]}`)
	s.Do("PUT /v1/event-types/invoice.paid", `{"description":"<i id=injected>Paid</i>","example":{}}`).Want(200)
	s.receiver.Answer(func(w http.ResponseWriter, h servertest.Webhook) {
		if strings.Contains(string(h.Body), "invoice.paid") {
			http.Error(w, markup, http.StatusBadRequest)
		}
	})
	s.endpoint = addEndpoint(s.owner, `{"url":"`+s.receiver.URL+`/`+markup+`","description":"`+markup+`","headers":{"X-Token":"owned-token"}}`)
	submit := func() wire.Job {
		return servertest.Decode[wire.Job](s.owner.Upload("POST /v1/jobs",
			servertest.File("file", "<img id=injected src=owned>.pdf", "%PDF-"), servertest.Field("input", `{"`+markup+`":[1,"`+markup+`"]}`),
			servertest.Field("metadata", `{"order":"`+markup+`"}`), servertest.Field("priority", "5")))
	}
	submit()
	_, lease := s.Claim()
	lease.Upload("PUT /v1/lease/outputs", servertest.File("file", "<img id=injected src=owned>.txt", "owned output"), servertest.File("file", "b.txt", "owned too")).Want(204)
	succeeded := servertest.Decode[wire.Job](lease.Do("POST /v1/lease/succeed", `{"result":"`+markup+`","logs":"`+markup+`"}`))
	s.failed, s.running, s.queued = submit(), submit(), submit()
	_, lease = s.Claim()
	lease.Do("POST /v1/lease/fail", `{"message":"`+markup+`"}`).Want(200)
	_, lease = s.Claim()
	lease.Do("POST /v1/lease/progress", `{"stage":"`+markup+`","percent":30}`, wire.WorkerHeader, markup).Want(200)
	await(t, s.owner, "status=pending", 0)
	publish(s.Server, "owner", "invoice.paid", `{"note":"`+markup+`"}`)
	retrying := await(t, s.owner, "status=retrying", 1)[0]
	s.ids = map[string]string{
		"accounts": "owner", "endpoints": s.endpoint.ID, "deliveries": retrying.ID, "events": retrying.Event, "jobs": succeeded.ID, "contracts": "standard", "queues": "pages",
		"keys":    servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"account":"owner","name":"`+markup+`"}`)).ID,
		"replays": servertest.Decode[wire.Replay](s.owner.Do("POST /v1/deliveries/replay", `{"since":"2027-01-01"}`)).ID,
	}
	s.Restart() // which saves the charts' counts
	return s
}

var idInPath = regexp.MustCompile(`(\w+)/\{id\}`)

// fill puts the owner's ids into a route.
func (s *scene) fill(route string) string {
	route = strings.Replace(route, "{index}", "1", 1)
	return idInPath.ReplaceAllStringFunc(route, func(match string) string {
		kind, _, _ := strings.Cut(match, "/")
		return kind + "/" + s.ids[kind]
	})
}
