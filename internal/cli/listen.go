package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/cli/listen"
	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/wire"
)

type listenCmd struct {
	Listen string `default:"127.0.0.1:8471" help:"Address to receive webhooks on."`
	forwardFlags
	signatureFlags
	accountFlag
	remoteFlags
}

func (c *listenCmd) Run(ctx context.Context, con console) (err error) {
	if c.Forward != "" {
		err = c.forward(ctx, con)
	} else {
		err = c.receive(ctx, con)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // A signal is a clean stop.
	}
	return err
}

func (c *listenCmd) receive(ctx context.Context, con console) error {
	receiver, err := c.receiver(ctx, con)
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	con.note("listening on http://%s/ (a server needs --allow-network to reach a private address)", l.Addr())
	server := &http.Server{Handler: receiver, ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		// The last answers go out, or their deliveries would count as failed.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return server.Shutdown(grace)
	}
}

// receiver verifies with --secret, or else with what the server knows of the key's account.
func (c *listenCmd) receiver(ctx context.Context, con console) (*listen.Receiver, error) {
	contracts, err := c.find(c.Contract)
	receiver := &listen.Receiver{Contracts: contracts, Report: c.reporter(con)}
	if err != nil || c.Secret != "" {
		receiver.Secrets = func(context.Context) ([]string, error) { return []string{c.Secret}, nil }
		return receiver, err
	}
	if c.Key == "" {
		return nil, errors.New("give the signing secret with --secret, or a key with --key or RINGBACK_KEY to fetch it")
	}
	r, err := c.ProvideRemote(con)
	if err != nil {
		return nil, err
	}
	account, own, err := c.account(ctx, r)
	if c.Contract == "" {
		receiver.Contracts = append([]*contract.Contract{own}, contracts...)
	}
	receiver.Secrets = func(ctx context.Context) ([]string, error) { return secretsOf(ctx, r, account) }
	return receiver, err
}

// account returns the account's id and contract. The server has that, also if it is the operator's own.
func (c *listenCmd) account(ctx context.Context, r *remote) (string, *contract.Contract, error) {
	account, err := r.Account(ctx, cmp.Or(c.Account, "me"))
	if err != nil {
		return "", nil, err
	}
	described, err := r.AccountContract(ctx, account.ID)
	if err != nil {
		return "", nil, err
	}
	own, err := contract.Compile(described.Source)
	if err != nil {
		return "", nil, fmt.Errorf("the contract %s needs a newer ringback: %w", described.Name, err)
	}
	return account.ID, own, nil
}

func secretsOf(ctx context.Context, r *remote, account string) ([]string, error) {
	s, err := r.AccountSecret(ctx, account)
	if err != nil {
		return nil, err
	}
	secrets := []string{s.Secret}
	for endpoint, err := range r.Endpoints(ctx, wire.AccountFilter{Account: account}) {
		if err == nil {
			s, err = r.EndpointSecret(ctx, endpoint.ID)
		}
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, s.Secret)
	}
	return secrets, nil
}

// reporter ignores a failed write: a closed pipe ends the process by its signal.
func (c *listenCmd) reporter(con console) func(listen.Outcome) {
	return func(o listen.Outcome) {
		o.Body = strings.ToValidUTF8(o.Body, "\ufffd")
		o.Path = strings.ToValidUTF8(o.Path, "\ufffd")
		o.Detail = strings.ToValidUTF8(o.Detail, "\ufffd")
		if c.JSON {
			_ = terminal.WriteJSON(con.out, o)
			return
		}
		fmt.Fprintln(con.out, terminal.Plain(strings.TrimSpace(fmt.Sprintf("%s  %-9s  %s  %s", time.Now().Format(time.TimeOnly), o.Result, o.Type+o.Path, o.Detail))))
		for line := range strings.Lines(o.Body) {
			fmt.Fprintln(con.out, " ", terminal.Plain(strings.TrimRight(line, "\r\n")))
		}
	}
}
