package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/webhook"
	"github.com/ringback-dev/ringback/wire"
)

const (
	demoAccount = "demo"
	// demoLabel marks the key and endpoint of a run, so that the next on the same --data can remove them.
	demoLabel = "ringback dev"
	// webhookPatience is how long a finished sample job's last webhook may take.
	webhookPatience = 30 * time.Second
)

// demo plays the operator and a customer against dev's server, through the public API alone.
type demo struct {
	api      *client.Client
	adminKey string
	// ownAdminKey says that the admin key dies with this run, and so may be shown.
	ownAdminKey bool
	// worker is nil if a command works the queue.
	worker *client.Worker
	sample string
	once   bool
	out    io.Writer
}

func (d *demo) run(ctx context.Context) error {
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	parts, ctx := errgroup.WithContext(ctx)
	if d.worker != nil {
		parts.Go(func() error { return d.worker.Run(ctx) })
	}
	parts.Go(func() error {
		defer finish()
		err := d.show(ctx)
		switch {
		case err == nil || ctx.Err() == nil:
			return err
		case d.once:
			return errors.New("stopped before the sample job's last webhook")
		}
		return nil
	})
	return parts.Wait()
}

func (d *demo) show(ctx context.Context) error {
	secret := webhook.NewSecret()
	r, err := startReceiver(secret, d.out)
	if err != nil {
		return err
	}
	defer r.close()
	key, err := d.enrol(ctx, r.url, secret)
	if err != nil {
		return fmt.Errorf("making the demo account: %w", err)
	}

	portal, err := d.api.PortalLink(ctx, demoAccount, wire.NewPortalLink{ExpiresIn: new(int64(24 * time.Hour / time.Second))})
	if err != nil {
		return fmt.Errorf("making the demo account's portal link: %w", err)
	}

	r.printf("Ringback is running at %s\n  Dashboard    %[1]s/dashboard\n  API docs     %[1]s/docs\n  Account key  %s\n", d.api.URL(), key)
	if d.ownAdminKey {
		r.printf("  Admin key    %s\n", d.adminKey)
	}
	r.printf("\nSubmitting %s as the account %s. Its webhooks:\n\n", filepath.Base(d.sample), demoAccount)
	job, err := d.submitSample(ctx)
	if err != nil {
		return fmt.Errorf("running the sample job: %w", err)
	}
	if err := r.awaitEnd(ctx, job.ID, webhookPatience); err != nil {
		return err
	}
	if d.once {
		r.printf("The job %s, and its webhooks verified.\n", ending(job))
		return nil
	}

	curl := fmt.Sprintf(`curl -H "Authorization: Bearer %s"`, key)
	r.printf("The job %s. Try next, in another terminal:\n\n  %s -F %s %s/v1/jobs\n", ending(job), curl, shellQuote("file=@"+d.sample), d.api.URL())
	if job.OutputURL != "" {
		r.printf("  %s %s/v1/jobs/%s/output\n", curl, d.api.URL(), job.ID)
	}
	r.printf("\nOr open the customer's portal, signed in:\n\n  %s\n\nPress Ctrl-C to stop.\n\n", portal.URL)
	<-ctx.Done()
	return nil
}

// enrol makes the demo account with an endpoint at url, and returns its key.
func (d *demo) enrol(ctx context.Context, url, secret string) (string, error) {
	if _, err := d.api.PutAccount(ctx, demoAccount, wire.AccountChange{Name: wire.Set("Demo")}); err != nil {
		return "", err
	}
	if err := d.forgetLastRun(ctx); err != nil {
		return "", err
	}
	_, err := d.api.CreateEndpoint(ctx, wire.NewEndpoint{Account: demoAccount, EndpointChange: wire.EndpointChange{
		URL: wire.Set(url), Secret: wire.Set(secret), Contract: wire.Set("standard"), Description: wire.Set(demoLabel),
	}})
	if err != nil {
		return "", err
	}
	key, err := d.api.CreateKey(ctx, wire.NewKey{Role: wire.RoleAccount, Account: demoAccount, Name: demoLabel})
	return key.Key, err
}

func (d *demo) forgetLastRun(ctx context.Context) error {
	for endpoint, err := range d.api.Endpoints(ctx, wire.AccountFilter{Account: demoAccount}) {
		if err == nil && endpoint.Description == demoLabel {
			err = d.api.DeleteEndpoint(ctx, endpoint.ID)
		}
		if err != nil {
			return err
		}
	}
	for key, err := range d.api.Keys(ctx, wire.AccountFilter{Account: demoAccount}) {
		if err == nil && key.Name == demoLabel {
			err = d.api.DeleteKey(ctx, key.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) submitSample(ctx context.Context) (wire.Job, error) {
	file, err := os.Open(d.sample)
	if err != nil {
		return wire.Job{}, err
	}
	defer file.Close()
	job, err := d.api.SubmitFile(ctx, wire.NewJob{Account: demoAccount, FileName: filepath.Base(d.sample)}, file)
	if err != nil {
		return job, err
	}
	return d.api.Await(ctx, job.ID)
}

func ending(job wire.Job) string {
	if job.Error != nil {
		return fmt.Sprintf("ended as %s (%s)", job.Status, job.Error.Message)
	}
	return string(job.Status)
}

var shellSafe = regexp.MustCompile(`^[\w@=:./\\-]+$`)

func shellQuote(s string) string {
	if shellSafe.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
