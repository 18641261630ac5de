package native

import (
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	anyFile  = "application/octet-stream"
	formData = "multipart/form-data"
)

func (a *api) jobs() {
	a.section = "Jobs"
	submit := post("/v1/jobs", "submitJob", "Submit a job: files, their URLs, an earlier job's outputs, or JSON alone").answering(http.StatusAccepted).waiting().idempotent()
	submit.access = byKeyOrToken
	submit.body = reflect.TypeFor[wire.NewJob]()
	submit.sends = formData
	submit.answer = reflect.TypeFor[wire.Job]()
	a.raw(submit, a.submit)
	handle(a, get("/v1/jobs", "listJobs", "List jobs"), func(c *call, f wire.JobFilter) (wire.List[wire.Job], error) {
		return a.Jobs.List(c.Context(), c.Who, f)
	})
	handle(a, get("/v1/jobs/{id}", "getJob", "Get a job, or wait for it to finish").by(byKeyOrToken).waiting(), func(c *call, _ none) (wire.Job, error) {
		return c.Job(a.Jobs, c.ID())
	})
	a.raw(get("/v1/jobs/{id}/output", "downloadOutput", "Download a succeeded job's output, with Range, or a zip of several").by(byKeyOrToken).giving(anyFile), func(c *call) error {
		return c.Send(a.Jobs.Output(c.Context(), c.Who, c.ID()))
	})
	a.raw(get("/v1/jobs/{id}/outputs/{index}", "downloadOutputAt", "Download one of its outputs, from 0; Range works").by(byKeyOrToken).giving(anyFile), func(c *call) error {
		return c.Send(a.Jobs.OutputAt(c.Context(), c.Who, c.ID(), indexOf(c)))
	})
	a.raw(get("/v1/jobs/{id}/stream", "streamJob", `Follow a job as server-sent events named "job", until it finishes`).by(byKeyOrToken).giving("text/event-stream"), a.stream)
	handle(a, post("/v1/jobs/{id}/cancel", "cancelJob", "Cancel a job").by(byKeyOrToken), func(c *call, _ none) (wire.Job, error) {
		// The answer is the whole job, and to cancel twice does no harm.
		if err := c.TakeTurn(); err != nil {
			return wire.Job{}, err
		}
		return a.Jobs.Cancel(c.Who, c.ID())
	})
	handle(a, post("/v1/jobs/cancel", "cancelJobs", "Cancel all unfinished jobs that a filter selects").needingBody(), func(c *call, r wire.BulkCancel) (wire.Canceled, error) {
		// A filter that was passed over would cancel more than was meant.
		for name := range c.URL.Query() {
			if name != "account" {
				return wire.Canceled{}, problem.Invalid(strings.ToValidUTF8(name, "?"), "goes in the body, as all filters and dry_run do")
			}
		}
		r.Account = c.Account(r.Account)
		return a.Jobs.CancelAll(c.Context(), c.Who, r)
	})
	rerun := post("/v1/jobs/{id}/rerun", "rerunJob", "Make a new job from a finished one's files and input").answering(http.StatusAccepted).waiting().idempotent()
	rerun.answer = reflect.TypeFor[wire.Job]()
	a.raw(rerun, a.rerun)
	handle(a, del("/v1/jobs/{id}", "deleteJob", "Delete a job with its files, events and deliveries"), func(c *call, _ none) (none, error) {
		return none{}, a.Jobs.Delete(c.Context(), c.Who, c.ID())
	})
	handle(a, get("/v1/queues", "listQueues", "List the queues that the key may use, with what they take").by(byKeyOrToken), func(c *call, _ none) (wire.List[wire.Queue], error) {
		return a.Jobs.Queues(c.Context(), c.Who)
	})
	handle(a, get("/v1/queues/{name}", "getQueue", "Get one of them").by(byKeyOrToken), func(c *call, _ none) (wire.Queue, error) {
		return a.Jobs.Queue(c.Context(), c.Who, c.PathValue("name"))
	})
}

// indexOf returns the path's {index}, or -1, which no file has.
func indexOf(c *call) int {
	index, err := strconv.Atoi(c.PathValue("index"))
	if err != nil {
		return -1
	}
	return index
}
