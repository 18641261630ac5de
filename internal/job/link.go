package job

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const maxLinkLifetime = 30 * 24 * time.Hour

// Links returns links to a succeeded job's outputs, which rest on the caller's key or token. Each is its text after prefix.
func (s *Service) Links(ctx context.Context, who account.Caller, key, id, prefix string, n wire.NewLinks) (links wire.Links, err error) {
	lifetime, err := problem.Lifetime("expires_in", n.ExpiresIn, time.Hour, maxLinkLifetime)
	if err != nil {
		return links, err
	}
	j, err := s.findOutputs(ctx, who, id)
	if err != nil {
		return links, err
	}
	if !hasOutput(j) {
		return links, problem.Conflict("the job has no output to link to; its status is %s", j.Status)
	}
	link := account.Link{Account: j.Account, Job: j.String(), Output: -1, Expires: s.Store.Now().Add(lifetime)}
	if who.Token != nil {
		link.Expires = min(link.Expires, who.Token.Expires)
	}
	text, err := s.Accounts.SealLink(key, link)
	links = wire.Links{OutputURL: prefix + text, Outputs: viewFiles(j.Outputs.List()), ExpiresAt: link.Expires.Wire()}
	for i := 0; i < len(links.Outputs) && err == nil; i++ {
		link.Output = i
		text, err = s.Accounts.SealLink(key, link)
		links.Outputs[i].URL = prefix + text
	}
	return links, err
}

// Linked opens what a link leads to.
func (s *Service) Linked(ctx context.Context, link account.Link) (*Download, error) {
	owner := account.Caller{Role: wire.RoleAccount, Account: link.Account}
	if link.Output < 0 {
		return s.Output(ctx, owner, link.Job)
	}
	return s.OutputAt(ctx, owner, link.Job, link.Output)
}
