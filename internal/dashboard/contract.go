package dashboard

import (
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

func (d *dashboard) contractOptions() (all []option) {
	for _, c := range d.Contracts.Offered() {
		all = append(all, option{c.Name, c.Name})
	}
	return all
}

func (d *dashboard) listContracts(r *request) error {
	return show(r, "contracts", d.Contracts.Offered())
}

type contractPage struct {
	*contract.Contract
	Verifiers verifiers
}

func (d *dashboard) contract(r *request) error {
	c, err := d.Contracts.Choose(r.ID())
	if err != nil {
		return problem.NotFound("contract", r.ID())
	}
	return show(r, "contract", contractPage{c, r.verifiers(c)})
}
