package cli

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/ringback-dev/ringback/wire"
)

// quota is written as 1000/month, 5000units/month or 1000jobs,5000units/month, and "none" removes it.
// Jobs and units share a flag because they share a period, and the API replaces them together.
type quota wire.Field[*wire.Quota]

// quotaForm needs the word "jobs" before a comma, or 5,000units would be 5 jobs and no units.
var quotaForm = regexp.MustCompile(`^(?:(\d+)(?:jobs)?|(?:(\d+)jobs,)?(\d+)units)/(\w+)$`)

func (q *quota) UnmarshalText(text []byte) error {
	q.Given = true
	if string(text) == "none" {
		return nil
	}
	mistake := fmt.Errorf("write %q as 100/day, 1000/month, 50/total, 5000units/month, 1000jobs,5000units/month or none", text)
	parts := quotaForm.FindStringSubmatch(string(text))
	if parts == nil {
		return mistake
	}
	q.Value = &wire.Quota{Period: wire.Period(parts[4])}
	if jobs := parts[1] + parts[2]; jobs != "" {
		n, err := strconv.ParseInt(jobs, 10, 64)
		if err != nil {
			return mistake
		}
		q.Value.Jobs = n
	}
	if units := parts[3]; units != "" {
		n, err := strconv.ParseInt(units, 10, 64)
		if err != nil {
			return mistake
		}
		q.Value.Units = &n
	}
	return nil
}

// quotaCell writes a quota as its flag does, with what is used before each limit.
func quotaCell(q *wire.QuotaUsage) string {
	if q == nil {
		return ""
	}
	jobs := fmt.Sprintf("%d/%d", q.Used, q.Jobs)
	units := number(q.UsedUnits) + "/" + number(q.Units) + "units"
	period := "/" + string(q.Period)
	switch {
	case q.Units == nil:
		return jobs + period
	case q.Jobs == 0:
		return units + period
	}
	return jobs + "jobs," + units + period
}
