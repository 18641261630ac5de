package native

import (
	"encoding/csv"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

func (a *api) usage() {
	r := get("/v1/usage", "getUsage", "Succeeded jobs and their units by account, queue and day; the CSV is never paged").giving("text/csv")
	r.query = reflect.TypeFor[wire.UsageFilter]()
	r.answer = reflect.TypeFor[wire.List[wire.Usage]]()
	a.raw(r, func(c *call) error {
		var f wire.UsageFilter
		if err := httpio.ReadQuery(c, &f); err != nil {
			return err
		}
		if f.Format == "csv" || f.Format == "" && strings.Contains(c.Header.Get("Accept"), "text/csv") {
			return a.usageCSV(c, f)
		}
		if f.Format != "" && f.Format != "json" {
			return problem.Invalid("format", "must be json or csv")
		}
		// A bill must not come out short because its reader overlooked a second page.
		if f.Limit == 0 {
			f.Limit = paging.MaxLimit
		}
		list, err := a.Accounts.Usage(c.Context(), c.Who, f)
		if err != nil {
			return err
		}
		return httpio.WriteJSON(c, http.StatusOK, list)
	})
}

// usageCSV needs no guard against formulas: ids and names of queues start with a letter or a digit.
func (a *api) usageCSV(c *call, f wire.UsageFilter) error {
	f.Limit = paging.MaxLimit
	list, err := a.Accounts.Usage(c.Context(), c.Who, f)
	if err != nil {
		return err
	}
	c.W.Header().Set("Content-Type", "text/csv; charset=utf-8")
	c.W.Header().Set("Content-Disposition", `attachment; filename="usage.csv"`)
	out := csv.NewWriter(c.W)
	rows := [][]string{{"account", "queue", "day", "jobs", "units"}}
	for {
		for _, u := range list.Data {
			rows = append(rows, []string{u.Account, u.Queue, u.Day, strconv.FormatInt(u.Jobs, 10), strconv.FormatInt(u.Units, 10)})
		}
		if err := out.WriteAll(rows); err != nil || list.Next == "" {
			return nil //nolint:nilerr // the client has gone
		}
		rows = nil
		f.After = list.Next
		list, err = a.Accounts.Usage(c.Context(), c.Who, f)
		if err != nil {
			a.Log.Error("the usage could not be read to its end", "error", err)
			panic(http.ErrAbortHandler) // a broken download, and not a short one that looks whole
		}
	}
}
