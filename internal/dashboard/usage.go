package dashboard

import (
	"time"

	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const monthLayout = "2006-01"

// monthOfUsage is all of an account's usage in one month of UTC, as a bill has it.
type monthOfUsage struct {
	Name        string
	Days        []wire.Usage
	Jobs, Units int64
	// Earlier and Later are the months beside it. Later is empty for the present one.
	Earlier, Later string
}

// usage returns the month that the request chooses, or else the present one.
func (d *dashboard) usage(r *request, account string) (monthOfUsage, error) {
	now := d.Stats.Now().UTC()
	r.form.suggest("month", now.Format(monthLayout))
	start, err := time.Parse(monthLayout, r.form.Get("month"))
	if err != nil {
		return monthOfUsage{}, problem.Invalid("month", "must be a year and a month, such as %s", now.Format(monthLayout))
	}
	end := start.AddDate(0, 1, 0)
	month := monthOfUsage{Name: start.Format("January 2006"), Earlier: start.AddDate(0, -1, 0).Format(monthLayout)}
	if !end.After(now) {
		month.Later = end.Format(monthLayout)
	}
	filter := wire.UsageFilter{Account: account, Span: wire.Span{Since: wire.At(start), Until: wire.At(end)}, Page: wire.Page{Limit: paging.MaxLimit}}
	for {
		page, err := d.Accounts.Usage(r.Context(), r.Who, filter)
		if err != nil {
			return month, err
		}
		for _, day := range page.Data {
			month.Days = append(month.Days, day)
			month.Jobs += day.Jobs
			month.Units += day.Units
		}
		if page.Next == "" {
			return month, nil
		}
		filter.After = page.Next
	}
}
