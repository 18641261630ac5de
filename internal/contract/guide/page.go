package guide

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/verifier"
)

//go:embed page.md.tmpl
var pageText string

// page is what the template sees.
type page struct {
	*contract.Contract
	Sample       Sample
	SampleSecret string
	// Proof is nil if the webhooks cannot be verified.
	Proof    *contract.Proof
	Snippets []verifier.Snippet
}

// WritePage writes the customers' page about a contract's webhooks, in Markdown.
func WritePage(w io.Writer, c *contract.Contract) error {
	sample, err := NewSample(c, "", nil)
	if err != nil {
		return err
	}
	proof, _ := c.Proof()
	return template.Must(template.New("").Funcs(template.FuncMap{
		"code": code, "duration": Duration, "indent": indent, "lower": strings.ToLower,
		"percent": func(share float64) string { return fmt.Sprintf("%+.3g%%", 100*share) },
	}).Parse(pageText)).Execute(w, page{c, sample, SampleSecret, proof, verifier.For(c)})
}

// Event is a name under which a contract sends events.
type Event struct{ Name, When string }

var jobEvents = []Event{
	{"job.queued", "The job is in the queue."},
	{"job.running", "Work on the job has started, or started again."},
	{"job.succeeded", "The job has succeeded."},
	{"job.failed", "The job has failed."},
	{"job.canceled", "The job was canceled."},
	{"job.quota_exceeded", "The job did not run, since the quota is used up."},
}

// JobEvents lists the types of a job's events.
func JobEvents() []Event { return slices.Clone(jobEvents) }

// Events lists what a contract sends, with one entry for types that share a name.
func Events(c *contract.Contract) (events []Event) {
	types := JobEvents()
	for _, pattern := range c.EventPatterns() {
		if strings.HasSuffix(pattern, "*") {
			types = append(types, Event{pattern, "Any other event whose type fits this pattern."})
		} else if !slices.ContainsFunc(jobEvents, func(e Event) bool { return e.Name == pattern }) {
			types = append(types, Event{pattern, "The service publishes it."})
		}
	}
	for _, t := range types {
		name := c.EventName(t.Name)
		i := slices.IndexFunc(events, func(e Event) bool { return e.Name == name })
		switch {
		case !c.Sends(t.Name):
		case i >= 0:
			events[i].When += " Or: " + t.When
		default:
			events = append(events, Event{name, t.When})
		}
	}
	return events
}

func (p page) Events() []Event { return Events(p.Contract) }

// retry is an attempt after the first.
type retry struct {
	Number       int
	Delay, Total time.Duration
}

func (p page) Retries() (retries []retry) {
	var total time.Duration
	for i, delay := range p.Retry.Delays {
		total += delay
		retries = append(retries, retry{i + 2, delay, total})
	}
	return retries
}

// Identity says where a webhook carries an id that its repeats share, if anywhere.
func (p page) Identity() string {
	isID := func(text string) bool {
		return strings.Contains(strings.ReplaceAll(text, "-", ""), fmt.Sprintf("%x", sampleEvent[:])) ||
			strings.Contains(strings.ReplaceAll(text, "-", ""), fmt.Sprintf("%x", sampleDelivery[:]))
	}
	// The body comes first, since a signature covers it and need not cover a header.
	dec := jsontext.NewDecoder(bytes.NewReader(p.Sample.Body))
	for dec.PeekKind() != 0 {
		if token, err := dec.ReadToken(); err == nil && isID(token.String()) {
			return "the body's " + code(strings.Join(slices.Collect(dec.StackPointer().Tokens()), "."))
		}
	}
	for _, h := range p.Sample.Headers {
		if isID(h.Value) {
			return "the header " + code(h.Name)
		}
	}
	return ""
}

// Duration writes 1h30m and 5m where [time.Duration] writes 1h30m0s and 5m0s.
func Duration(d time.Duration) string {
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

// code keeps an operator's text from ending its code span or its table cell.
func code(text string) string {
	text = strings.NewReplacer("|", `\|`, "\n", " ", "\r", " ").Replace(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func indent(body []byte) (string, error) {
	text, err := json.Marshal(jsontext.Value(body), jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	return string(text), err
}
