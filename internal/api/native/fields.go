package native

import (
	"bytes"
	jsonv1 "encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// besideBody returns the parameters that are fields of a job. The account of a body goes before that of the query.
func besideBody(query url.Values, account string) url.Values {
	if len(query) == 0 {
		return nil
	}
	known := fieldsOf(new(wire.NewJob))
	fields := url.Values{}
	for name, values := range query {
		if known[name] != nil && (name != "account" || account == "") {
			fields[name] = values
		}
	}
	return fields
}

// setField reads a field from its text, given once or more. It refuses to replace a value.
type setField func(name string, values []string) error

func fieldsOf(j *wire.NewJob) map[string]setField {
	return map[string]setField{
		"account": textField(&j.Account), "queue": textField(&j.Queue), "file_url": textField(&j.FileURL), "from_job": textField(&j.FromJob),
		"file_name": textField(&j.FileName), "webhook_url": textField(&j.WebhookURL), "webhook_secret": textField(&j.WebhookSecret),
		"input": jsonField(&j.Input), "metadata": jsonField(&j.Metadata),
		"priority": field(&j.Priority, func(text string) (int64, error) {
			n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			if err != nil {
				return 0, fmt.Errorf("%.40q is not a whole number", text)
			}
			return n, nil
		}),
		"run_at": field(&j.RunAt, func(text string) (t wire.Time, err error) {
			err = t.UnmarshalText([]byte(text))
			return t, err
		}),
		// A repeated field, a list with commas and a JSON array all come to the same words.
		"webhook_events": listField(&j.WebhookEvents, func(text string) []string {
			return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`[]", `+"\r\n", r) })
		}),
		"file_urls": listField(&j.FileURLs, splitURLs), "uploads": listField(&j.Uploads, splitURLs),
	}
}

// splitURLs takes a JSON array, or a URL on each line, since one may have a comma in it.
func splitURLs(text string) (urls []string) {
	if json.Unmarshal([]byte(text), &urls) != nil {
		return strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	}
	return urls
}

func setFields(j *wire.NewJob, given url.Values) error {
	if len(given) == 0 {
		return nil
	}
	known := fieldsOf(j)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		values := slices.DeleteFunc(given[name], func(v string) bool { return v == "" })
		set := known[name]
		switch {
		case set == nil:
			return problem.Invalid(strings.ToValidUTF8(name, "?"), `this route has no such field; /docs lists its fields, options go in "input", and a file's part is named "file"`)
		case slices.ContainsFunc(values, func(v string) bool { return !utf8.ValidString(v) }):
			return problem.Invalid(name, "not UTF-8 text")
		case len(values) == 0:
			continue
		}
		if err := set(name, values); err != nil {
			return err
		}
	}
	return nil
}

func errTwice(name string) error { return problem.Invalid(name, "given more than once") }

// field lets the body and the query both have a value, if it is the same.
func field[T comparable](to *T, parse func(text string) (T, error)) setField {
	return func(name string, values []string) error {
		value, err := parse(values[0])
		var unset T
		switch {
		case len(values) > 1 || err == nil && *to != unset && *to != value:
			return errTwice(name)
		case err != nil:
			return problem.Invalid(name, "%v", err)
		}
		*to = value
		return nil
	}
}

func textField(to *string) setField {
	return field(to, func(text string) (string, error) { return text, nil })
}

func jsonField(to *jsonv1.RawMessage) setField {
	return func(name string, values []string) error {
		if len(values) > 1 || len(*to) > 0 {
			return errTwice(name)
		}
		*to = bytes.TrimSpace([]byte(values[0]))
		return problem.CheckJSON(name, *to)
	}
}

func listField(to *[]string, split func(text string) []string) setField {
	return func(name string, values []string) error {
		if len(*to) > 0 {
			return errTwice(name)
		}
		for _, value := range values {
			*to = append(*to, split(value)...)
		}
		return nil
	}
}
