package native

import (
	"net/http"
	"reflect"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/wire"
)

func (a *api) leases() {
	a.section = "Workers"
	handle(a, post("/v1/queues/{name}/claim", "claimJobs", "Lease a queue's next jobs").waiting(), func(c *call, r wire.ClaimRequest) (wire.List[wire.Claim], error) {
		c.Who.Worker = c.Worker()
		claims, err := a.Jobs.Claim(c.Context(), c.Who, c.PathValue("name"), r, c.Wait())
		return wire.List[wire.Claim]{Data: claims}, err
	})
	handle(a, get("/v1/lease", "watchLease", "Check a lease; a wait ends at once if it is lost").by(byLease).waiting(), func(c *call, _ none) (wire.LeaseTerms, error) {
		return a.Jobs.Watch(c.Context(), c.Token(), c.Wait())
	})
	a.raw(get("/v1/lease/input", "getInput", "Download the job's first file").by(byLease).giving(anyFile), func(c *call) error {
		return c.Send(a.Jobs.Input(c.Context(), c.Token(), 0))
	})
	a.raw(get("/v1/lease/inputs/{index}", "getInputAt", "Download one of the job's files, from 0").by(byLease).giving(anyFile), func(c *call) error {
		return c.Send(a.Jobs.Input(c.Context(), c.Token(), indexOf(c)))
	})
	output := put("/v1/lease/output", "putOutput", "Upload the job's output file").by(byLease).answering(http.StatusNoContent)
	output.query = reflect.TypeFor[wire.Output]()
	output.sends = anyFile
	a.raw(output, a.putOutput)
	outputs := put("/v1/lease/outputs", "putOutputs", "Upload all of the job's output files, in order").by(byLease).answering(http.StatusNoContent)
	outputs.sends = formData
	a.raw(outputs, a.putOutputs)
	handle(a, post("/v1/lease/progress", "reportProgress", "Renew the lease and report progress").by(byLease), func(c *call, p wire.Progress) (wire.LeaseTerms, error) {
		return a.Jobs.Progress(c.Worker(), c.Token(), p)
	})
	handle(a, post("/v1/lease/succeed", "succeedJob", "End the job well").by(byLease), func(c *call, s wire.Success) (wire.Job, error) {
		return a.Jobs.Succeed(c.Token(), s)
	})
	handle(a, post("/v1/lease/fail", "failJob", "End the run badly").by(byLease), func(c *call, f wire.Failure) (wire.Job, error) {
		return a.Jobs.Fail(c.Token(), f)
	})
	handle(a, post("/v1/lease/release", "releaseJob", "Hand the job back, which costs it no run").by(byLease), func(c *call, _ none) (none, error) {
		return none{}, a.Jobs.Release(c.Token())
	})
}

func (a *api) putOutput(c *call) error {
	var output wire.Output
	if err := httpio.ReadQuery(c, &output); err != nil {
		return err
	}
	content, err := c.Stream(httpio.Limit{Size: a.Limits.MaxFileSize, Flag: "--max-file-size"})
	if err != nil {
		return err
	}
	if err := a.Jobs.PutOutput(c.Context(), c.Token(), output.Name, content); err != nil {
		return err
	}
	c.W.WriteHeader(http.StatusNoContent)
	return nil
}

func (a *api) putOutputs(c *call) error {
	if err := a.Jobs.PutOutputs(c.Context(), c.Token(), c.Files("file")); err != nil {
		return err
	}
	c.W.WriteHeader(http.StatusNoContent)
	return nil
}
