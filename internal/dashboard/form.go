package dashboard

import (
	"cmp"
	"crypto/rand"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// form is what was typed, and what is wrong with it. Its fields have the API's names,
// so that a service's refusal marks the right one.
type form struct {
	values  url.Values
	problem *wire.Problem
	// unreadable is the first field that is not the number or the time that it should be.
	unreadable error
}

// Get returns a field without the white space that comes along with pasting, or the carriage returns that browsers add.
func (f *form) Get(name string) string {
	return strings.ReplaceAll(strings.TrimSpace(f.values.Get(name)), "\r\n", "\n")
}

// Once returns a new idempotency key, so that a form which is sent twice acts once.
func (*form) Once() string { return rand.Text() }

func (f *form) once() string { return f.Get("once") }

func (f *form) checked(name string) bool { return f.Get(name) != "" }

func (f *form) words(name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(f.values[name], " "), ",", " "))
}

func (f *form) refuse(name, why string) {
	f.unreadable = cmp.Or(f.unreadable, problem.Invalid(name, "%s", why))
}

// whole returns nil for an empty field.
func (f *form) whole(name string) *int64 {
	if f.Get(name) == "" {
		return nil
	}
	n, err := strconv.ParseInt(f.Get(name), 10, 64)
	if err != nil {
		f.refuse(name, "must be a whole number")
	}
	return &n
}

// size reads a field such as "10 GiB", and returns nil if it is empty.
func (f *form) size(name string) *int64 {
	if f.Get(name) == "" {
		return nil
	}
	var bytes config.Size
	if bytes.UnmarshalText([]byte(f.Get(name))) != nil {
		f.refuse(name, "must be a size, such as 10 GiB")
	}
	return new(int64(bytes))
}

func (f *form) number(name string) float64 {
	n, err := strconv.ParseFloat(cmp.Or(f.Get(name), "0"), 64)
	if err != nil || math.IsNaN(n) {
		f.refuse(name, "must be a number, such as 2.5")
	}
	return n
}

// A time field holds UTC with no zone, which the script shows and takes as local time.
const (
	minuteLayout = "2006-01-02T15:04"
	secondLayout = minuteLayout + ":05"
)

func (f *form) time(name string) (t wire.Time) {
	text := f.Get(name)
	for _, layout := range []string{minuteLayout, secondLayout} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return wire.At(parsed)
		}
	}
	if text != "" && t.UnmarshalText([]byte(text)) != nil {
		f.refuse(name, "must be a date and a time")
	}
	return t
}

func (f *form) span() wire.Span { return wire.Span{Since: f.time("since"), Until: f.time("until")} }

// suggest gives a field a value, unless it has one.
func (f *form) suggest(name, value string) {
	if !f.values.Has(name) {
		f.values.Set(name, value)
	}
}

func (f *form) setChecked(name string, on bool) {
	if on {
		f.values.Set(name, "on")
	}
}

// keepProblem keeps a refusal that the person can act on, to show beside the form. It returns any other error.
func (f *form) keepProblem(err error) error {
	p := problem.As(err)
	if p == nil || p.Field == "" && p.Status != http.StatusConflict && p.Status != http.StatusUnprocessableEntity {
		return err
	}
	f.problem = cmp.Or(f.problem, p)
	return nil
}

// inField blames a field for an account that does not exist.
func inField(name string, err error) error {
	if problem.Is(err, http.StatusNotFound) {
		return problem.Refield(err, func(string) string { return name })
	}
	return err
}

// field is a control, as the templates of form.html take it.
type field struct {
	Name, Label, Hint, Value, Error string
	Options                         []option
}

type option struct{ Value, Label string }

// Field returns a control with what was typed into it.
func (f *form) Field(name, label, hint string) field {
	c := field{Name: name, Label: label, Hint: hint, Value: f.values.Get(name)}
	if f.problem != nil && f.problem.Field == name {
		c.Error = sentence(strings.TrimPrefix(f.problem.Detail, name+": "))
	}
	return c
}

// Select is [form.Field] for a choice. A value that is none of the options is kept as one more.
func (f *form) Select(name, label, hint string, options []option) field {
	c := f.Field(name, label, hint)
	c.Options = options
	if c.Value != "" && !slices.ContainsFunc(options, func(o option) bool { return o.Value == c.Value }) {
		c.Options = append(slices.Clip(options), option{c.Value, c.Value})
	}
	return c
}

// Has reports whether a field of several values has this one.
func (f *form) Has(name, value string) bool { return slices.Contains(f.values[name], value) }

// options pairs values with labels.
func options(pairs ...string) (all []option) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, option{pair[0], pair[1]})
	}
	return all
}
