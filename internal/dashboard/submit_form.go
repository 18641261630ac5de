package dashboard

import (
	"net/http"
	"strconv"
	"strings"

	joboptions "github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/schemaset"
	"github.com/ringback-dev/ringback/wire"
)

const (
	fileField = "file"
	// maxAsked keeps the form under the number of fields that an upload may have. Further options go in restField.
	maxAsked = 90
)

// asked returns the options that have fields of their own.
func (q queueCard) asked() []queueOption { return q.Options[:min(len(q.Options), maxAsked)] }

func (q queueCard) asksForRest() bool { return !q.closed || len(q.Options) > maxAsked }

// control is a field of a queue's form.
type control struct {
	field
	Kind     controlKind
	Required bool
	// Min and Max are the bounds that the browser checks.
	Min, Max string
}

func (q queueCard) controls(f *form) []control {
	var all []control
	for _, o := range q.asked() {
		all = append(all, o.control(f))
	}
	switch {
	case !q.asksForRest():
	case len(all) == 0:
		all = append(all, control{field: f.Field(restField, "Input", "As JSON."), Kind: jsonControl})
	default:
		all = append(all, control{field: f.Field(restField, "Other options", "As a JSON object."), Kind: jsonControl})
	}
	return all
}

func (o queueOption) control(f *form) control {
	c := control{Kind: o.kind(), Min: o.bound("minimum"), Max: o.bound("maximum")}
	c.Required = o.MustBeGiven() && c.Kind != checkControl
	hints := []string{o.Description(), schemaset.Bounds(o.Flat)}
	if c.Kind == jsonControl {
		hints = append(hints, "as JSON")
	}
	for i, hint := range hints {
		if hint != "" {
			hints[i] = sentence(hint)
		}
	}
	c.field = f.Field(o.fieldName(), o.Name, joinPresent(" ", hints...))
	if c.Kind == choiceControl {
		c.Options = o.choices()
	}
	return c
}

// bound leaves a fraction to the server where the option is an integer, since a browser counts its steps from the minimum.
func (o queueOption) bound(keyword string) string {
	text := o.Flat.Get(keyword).Text()
	_, err := strconv.ParseInt(text, 10, 64)
	if err != nil && o.kind() == integerControl {
		return ""
	}
	return text
}

// FileHint says which files the form takes.
func (q queueCard) FileHint() string {
	number := q.Files() + " files"
	if q.MaxFiles == 1 {
		number = "One file"
	}
	if len(q.Accepts) == 0 {
		return number + " of any type."
	}
	return number + " of type " + strings.Join(q.Accepts, " or ") + "."
}

// blame points a submit's refusal at the field of the form that it is about.
func (q queueCard) blame(p *wire.Problem) *wire.Problem {
	switch {
	case p.Field == idempotency.Header:
		return problem.As(problem.New(http.StatusConflict, "", "this form has made a job already; send it again to make another"))
	case p.Field == "file_name", p.Field == problem.BodyField && p.Status == http.StatusRequestEntityTooLarge:
		return refield(p, fileField)
	}
	for _, o := range q.asked() {
		if p.Field == joboptions.Field(o.Name) {
			return refield(p, o.fieldName())
		}
	}
	// A place within a value keeps its name in the message.
	for _, o := range q.asked() {
		if isWithin(p.Field, joboptions.Field(o.Name)) {
			return &wire.Problem{Status: p.Status, Field: o.fieldName(), Detail: p.Detail}
		}
	}
	if isWithin(p.Field, joboptions.Field()) {
		return &wire.Problem{Status: p.Status, Field: restField, Detail: p.Detail}
	}
	return p
}

func isWithin(field, outer string) bool {
	return strings.HasPrefix(field, outer+".") || strings.HasPrefix(field, outer+"[")
}

func refield(p *wire.Problem, name string) *wire.Problem {
	return problem.As(problem.Refield(p, func(string) string { return name }))
}
