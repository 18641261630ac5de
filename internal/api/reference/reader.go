package reference

import (
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/wire"
)

// These bound the work of one answer, however large the catalogue is.
const (
	maxEventTypes     = 200
	maxCatalogueBytes = 512 << 10
)

// reader is what the reference shows of one caller.
type reader struct {
	hasKey bool
	// account is "" for the operator, a worker and a caller with no key.
	account  string
	contract *contract.Contract
	queues   []wire.Queue

	eventTypes []wire.EventType
	// catalogueBytes is how much was read for them, and catalogueIsCut says that some types or schemas are left out.
	catalogueBytes int
	catalogueIsCut bool
}

func (r *Reference) stranger() (reader, error) {
	standard, err := r.Contracts.Named(contract.Default)
	return reader{contract: standard}, err
}

// reader returns what a caller may see. The operator may name an account, and then sees what that account does.
func (r *Reference) reader(ctx context.Context, who account.Caller, named string) (reader, error) {
	seen, err := r.stranger()
	if err != nil {
		return seen, err
	}
	seen.hasKey = true
	if who.Role == wire.RoleAccount || named != "" {
		seen.account, err = who.For(named)
		if err != nil {
			return seen, err
		}
		who = account.Caller{Role: wire.RoleAccount, Account: seen.account}
		seen.contract, err = r.Accounts.Contract(ctx, who, "")
		if err != nil {
			return seen, err
		}
	}
	queues, err := r.Jobs.Queues(ctx, who)
	seen.queues = queues.Data
	if err != nil || who.Role == wire.RoleWorker {
		return seen, err
	}
	catalogue, err := r.Events.EventTypes(ctx, who, wire.Page{Limit: maxEventTypes})
	seen.takeCatalogue(catalogue)
	return seen, err
}

func (r *reader) takeCatalogue(catalogue wire.List[wire.EventType]) {
	r.catalogueIsCut = catalogue.Next != ""
	room := maxCatalogueBytes
	for _, t := range catalogue.Data {
		size := len(t.Schema) + len(t.Example)
		r.catalogueBytes += size
		if size <= room {
			room -= size
		} else {
			t.Schema = nil
			t.Example = nil
			r.catalogueIsCut = true
		}
		r.eventTypes = append(r.eventTypes, t)
	}
}
