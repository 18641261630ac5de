package cli

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/xhit/go-str2duration/v2"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/wire"
)

// verbatim reads a string. Kong's own way passes it through JSON, which spoils a path that is not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(fmt.Sprint(token.Value))
	}
	return err
}

// duration reads a length of time. Kong's own way knows no days.
func duration(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("duration")
	if err != nil {
		return err
	}
	parsed, err := str2duration.ParseDuration(fmt.Sprint(token.Value))
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 90s, 1h30m or 7d", token.Value)
	}
	target.SetInt(int64(parsed))
	return nil
}

// count is a whole number from 1.
type count int32

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 31)
	*c = count(n)
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a whole number from 1", text)
	}
	return nil
}

// past and future are times, which may be written as their distance from now.
type (
	past   wire.Time
	future wire.Time
)

func (p *past) UnmarshalText(text []byte) error   { return parseTime((*wire.Time)(p), string(text), -1) }
func (f *future) UnmarshalText(text []byte) error { return parseTime((*wire.Time)(f), string(text), 1) }

func parseTime(t *wire.Time, text string, direction int) error {
	distance, err := str2duration.ParseDuration(text)
	if err == nil {
		*t = wire.At(time.Now().Add(time.Duration(direction) * distance))
	} else if t.UnmarshalText([]byte(text)) != nil {
		return fmt.Errorf("%q is no time; write it as 90m, 7d, 2027-01-31 or 2027-01-31T12:00:00Z", text)
	}
	return nil
}

// spanFlags bound a list in time.
type spanFlags struct {
	Since past `placeholder:"TIME" help:"From this time on: 90m, 7d, a date in UTC or RFC 3339."`
	Until past `placeholder:"TIME" help:"Before this time."`
}

func (f spanFlags) span() wire.Span {
	return wire.Span{Since: wire.Time(f.Since), Until: wire.Time(f.Until)}
}

// ceiling is a limit on an account's jobs, which "none" removes.
type ceiling wire.Field[*int64]

func (c *ceiling) UnmarshalText(text []byte) error {
	c.Given = true
	if string(text) == "none" {
		return nil
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	c.Value = &n
	if err != nil {
		return fmt.Errorf("%q is neither a whole number nor none", text)
	}
	return nil
}

// sizeCeiling is a [ceiling] in bytes, written like 10GiB.
type sizeCeiling wire.Field[*int64]

func (c *sizeCeiling) UnmarshalText(text []byte) error {
	c.Given = true
	if string(text) == "none" {
		return nil
	}
	var size config.Size
	err := size.UnmarshalText(text)
	c.Value = new(int64(size))
	return err
}

// queueList is names with commas between them. "all" removes the list, and an empty one allows no queue.
type queueList wire.Field[[]string]

func (q *queueList) UnmarshalText(text []byte) error {
	q.Given = true
	if string(text) != "all" {
		q.Value = append([]string{}, strings.Fields(strings.ReplaceAll(string(text), ",", " "))...)
	}
	return nil
}

// field changes a setting only if its flag was given.
func field[T any](flag *T) wire.Field[T] {
	if flag == nil {
		return wire.Field[T]{}
	}
	return wire.Set(*flag)
}

// when is a time in a table.
func when(t wire.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// number is a cell that may have no value.
func number(n *int64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}
