package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringback-dev/ringback/internal/cli/listen"
	"github.com/ringback-dev/ringback/wire"
)

type forwardFlags struct {
	Forward  string `placeholder:"URL" help:"Follow the account's feed instead, and post each event here as a signed webhook."`
	Since    past   `placeholder:"TIME" help:"Forward from this time, such as 1h; by default from where it stopped, or from now."`
	State    string `placeholder:"FILE" help:"Where its place in the feed is kept; in your cache folder by default."`
	Attempts count  `default:"5" help:"Answers but 2xx after which an event is given up."`
}

func (c *listenCmd) forward(ctx context.Context, con console) error {
	if !strings.Contains(c.Forward, "://") {
		c.Forward = "http://" + c.Forward
	}
	target, err := url.Parse(c.Forward)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return fmt.Errorf("--forward: write %q as in http://localhost:3000/webhooks", c.Forward)
	}
	r, err := c.ProvideRemote(con)
	if err != nil {
		return err
	}
	forwarder := &listen.Forwarder{URL: c.Forward, Attempts: int(c.Attempts), Report: c.reporter(con)}
	feed := &listen.Feed{API: r.Client, Note: func(text string) { con.note("%s", text) }}
	feed.Account, forwarder.Contract, err = c.account(ctx, r)
	if err != nil {
		return err
	}
	signer, err := c.chooseSignature(ctx, r, feed.Account, forwarder)
	if err != nil {
		return err
	}
	feed.File, err = c.stateFile(r.URL(), feed.Account)
	if err != nil {
		return err
	}
	resumed, err := feed.Seek(ctx, wire.Time(c.Since))
	if err != nil {
		return err
	}
	if resumed {
		con.note("resuming where the last run stopped")
	}
	con.note("forwarding the events of %s to %s, under the contract %s and %s", feed.Account, target.Redacted(), forwarder.Contract.Name, signer)
	return feed.Follow(ctx, forwarder.Forward)
}

// chooseSignature lays --contract and --secret over the account's own, and says whose secret signs.
func (c *listenCmd) chooseSignature(ctx context.Context, r *remote, account string, f *listen.Forwarder) (signer string, err error) {
	if c.Contract != "" {
		found, err := c.find(c.Contract)
		if err != nil {
			return "", err
		}
		f.Contract = found[0]
	}
	secret := wire.Secret{Secret: strings.TrimSpace(c.Secret)}
	signer = "your secret"
	if c.Secret == "" {
		secret, err = r.AccountSecret(ctx, account)
		if err != nil {
			return "", err
		}
		signer = `the secret that "ringback accounts secret ` + account + `" prints`
	}
	f.Key, err = f.Contract.Key(secret.Secret)
	if err != nil {
		return "", fmt.Errorf("--secret: %w", err)
	}
	return signer, nil
}

// stateFile differs for each server, account and target, so that two runs do not take each other's events.
func (c *listenCmd) stateFile(server, account string) (string, error) {
	if c.State != "" {
		return c.State, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a file for the place in the feed with --state", err)
	}
	return filepath.Join(cache, "ringback", fmt.Sprintf("listen-%.8x", sha256.Sum256([]byte(server+" "+account+" "+c.Forward)))), nil
}
