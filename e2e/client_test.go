//go:build unix

package e2e

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// These tests make each call of the Go client once, so that it cannot drift from the server's routes.

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestClientAccounts(t *testing.T) {
	t.Parallel()
	c, ctx := serve(t).admin, deadline(t)
	want(t, "ready", c.Ready(ctx), nil)
	must(c.PutAccount(ctx, "second", wire.AccountChange{Name: wire.Set("Second")}))(t)
	accounts := must(client.Collect(c.Accounts(ctx, wire.Page{Limit: 1})))(t)
	want(t, "a later page", slices.ContainsFunc(accounts, func(a wire.Account) bool { return a.ID == account }), true)

	key := must(c.CreateKey(ctx, wire.NewKey{Account: "second"}, client.IdempotencyKey("k")))(t)
	want(t, "repeated key", must(c.CreateKey(ctx, wire.NewKey{Account: "second"}, client.IdempotencyKey("k")))(t).Key, key.Key)
	want(t, "keys", len(must(client.Collect(c.Keys(ctx, wire.AccountFilter{Account: "second"})))(t)), 1)
	want(t, "own account", must(must(client.New(c.URL(), key.Key))(t).Account(ctx, "me"))(t).Name, "Second")
	want(t, "delete key", c.DeleteKey(ctx, key.ID), nil)

	rotated := must(c.RotateAccountSecret(ctx, "second", wire.Rotation{Algorithm: "ed25519"}))(t)
	want(t, "public key", must(c.AccountPublicKey(ctx, "second"))(t).PublicKey, rotated.PublicKey)
	want(t, "delete account", c.DeleteAccount(ctx, "second"), nil)
	_, err := c.Account(ctx, "second")
	want(t, "deleted account", client.Status(err), 404)
}

func TestClientEvents(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c, ctx := s.admin, deadline(t)
	since := wire.Span{Since: wire.At(time.Now().Add(-time.Minute))}
	secret := must(c.AccountSecret(ctx, account))(t).Secret
	id := must(c.CreateEndpoint(ctx, wire.NewEndpoint{Account: account, EndpointChange: wire.EndpointChange{URL: wire.Set(s.callback), Secret: wire.Set(secret)}}))(t).ID
	want(t, "update", must(c.UpdateEndpoint(ctx, id, wire.EndpointChange{Ordered: wire.Set(true)}))(t).Ordered, true)
	want(t, "endpoint", must(c.Endpoint(ctx, id))(t).URL, s.callback)
	want(t, "endpoints", len(must(client.Collect(c.Endpoints(ctx, wire.AccountFilter{Account: account})))(t)), 1)
	want(t, "secret", must(c.EndpointSecret(ctx, id))(t).Secret, secret)

	must(c.PutEventType(ctx, "a.one", wire.EventTypeChange{Description: "One"}))(t)
	want(t, "type", must(c.EventType(ctx, "a.one"))(t).Description, "One")
	want(t, "types", slices.ContainsFunc(must(client.Collect(c.EventTypes(ctx)))(t), func(e wire.EventType) bool { return e.Name == "a.one" }), true)
	want(t, "delete type", c.DeleteEventType(ctx, "a.one"), nil)

	const data = `{"z":9007199254740993,"a":1.10,"s":"a&b<\u00e9"}`
	event := func(name string) wire.NewEvent {
		return wire.NewEvent{Account: account, Type: name, Data: []byte(data)}
	}
	want(t, "pause", must(c.PauseEndpoint(ctx, id))(t).Paused, true)
	first := must(c.Publish(ctx, event("a.one")))(t)
	for range 2 {
		want(t, "batch", len(must(c.PublishBatch(ctx, []wire.NewEvent{event("a.two"), event("a.three")}, client.IdempotencyKey("k")))(t)), 2)
	}
	want(t, "resume", must(c.ResumeEndpoint(ctx, id))(t).Paused, false)
	s.wantWebhooks("a.one", "a.two", "a.three")
	want(t, "events", len(must(client.Collect(c.Events(ctx, wire.EventFilter{Account: account, Span: since})))(t)), 3)
	want(t, "feed", string(must(c.Feed(ctx, wire.AccountFilter{Account: account}, client.Wait(time.Second)))(t).Data[0].Data), data)

	delivery := must(c.Event(ctx, first.ID))(t).Deliveries[0].ID
	want(t, "body", strings.Contains(must(c.Delivery(ctx, delivery))(t).Body, data), true)
	ofFirst := wire.DeliveryFilter{Event: first.ID, Status: wire.DeliverySucceeded, Span: since}
	want(t, "deliveries", len(must(client.Collect(c.Deliveries(ctx, wire.DeliveryQuery{DeliveryFilter: ofFirst})))(t)), 1)
	must(c.ReplayDelivery(ctx, delivery))(t)
	s.wantWebhooks("a.one")
	must(c.TestEndpoint(ctx, id, wire.TestEvent{}))(t)
	s.wantWebhooks("endpoint.test")
	replay := must(c.ReplayDeliveries(ctx, wire.BulkReplay{DeliveryFilter: wire.DeliveryFilter{Type: "a.two", Status: wire.DeliverySucceeded, Span: since}}))(t)
	s.wantWebhooks("a.two")
	want(t, "replay", must(c.Replay(ctx, replay.ID))(t).Count, 1)
	want(t, "recover", must(c.RecoverEndpoint(ctx, id, wire.Recovery{Span: since, DryRun: true}))(t).Count, 0)

	rotated := must(c.RotateEndpointSecret(ctx, id, wire.Rotation{Algorithm: "ed25519"}))(t)
	want(t, "public key", must(c.EndpointPublicKey(ctx, id))(t).PublicKey, rotated.PublicKey)
	want(t, "delete endpoint", c.DeleteEndpoint(ctx, id), nil)
}

func TestClientJobs(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c, ctx := s.admin, deadline(t)
	unseekable := io.MultiReader(strings.NewReader("abc"))
	job := must(c.SubmitFile(ctx, wire.NewJob{
		Account: account, FileName: `a "b".txt`, WebhookURL: s.callback, WebhookEvents: []string{"job.queued", "job.succeeded"},
	}, unseekable))(t)
	want(t, "name", job.FileName, `a "b".txt`)
	want(t, "queued", must(client.Collect(c.Queues(ctx)))(t)[0].Queued, 1)

	var last wire.Job
	for now, err := range c.Stream(ctx, job.ID) {
		if last = must(now, err)(t); last.Status == wire.JobQueued {
			lease := must(c.Claim(ctx, "default", 1, time.Second))(t)[0].Lease
			want(t, "lease", must(c.Lease(ctx, lease))(t).LeaseSeconds, 30)
			want(t, "output", c.PutOutput(ctx, lease, "", strings.NewReader("0123456789")), nil)
			must(c.Succeed(ctx, lease, wire.Success{}))(t)
			want(t, "ended lease", client.Status(c.Watch(ctx, lease, time.Minute)), 409)
		}
	}
	want(t, "streamed", last.Status, wire.JobSucceeded)
	s.wantWebhooks("job.queued", "job.succeeded")

	text := func(d *client.Download) string {
		defer d.Close()
		return string(must(io.ReadAll(d))(t))
	}
	want(t, "resumed", text(must(c.Output(ctx, job.ID, client.From(7)))(t)), "789")
	want(t, "CSV", strings.Contains(text(must(c.UsageCSV(ctx, wire.UsageFilter{}))(t)), account+","), true)
	want(t, "delete", c.DeleteJob(ctx, job.ID), nil)
	bare := must(c.Submit(ctx, wire.NewJob{Account: account}))(t)
	jobs := must(client.Collect(c.Jobs(ctx, wire.JobFilter{})))(t)
	want(t, "jobs", len(jobs) == 1 && jobs[0].ID == bare.ID, true)
}
