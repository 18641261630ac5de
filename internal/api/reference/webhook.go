package reference

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/guide"
	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/wire"
)

// webhook is a name under which events are sent.
type webhook struct {
	Name, When string
	Headers    []parameter
	// Bodies has more than one where a contract gives several types one name.
	Bodies []*schema
	// Example is for the page alone. Linters of OpenAPI refuse one with a member that its schema allows but does not list.
	Example *jsontree.Value
}

// eventType is a type of event with the schema of its data.
type eventType struct {
	name, when string
	data       *schema
	// sample is nil for a job's event, whose data can be made up. hasSample is false for other types with no example.
	sample    []byte
	hasSample bool
}

func (d *document) jobEvents() []eventType {
	var types []eventType
	for _, e := range guide.JobEvents() {
		types = append(types, eventType{name: e.Name, when: e.When, data: d.schemas.Ref("Job"), hasSample: true})
	}
	return types
}

// addWebhooks adds the chapter of the caller's own webhooks.
func (d *document) addWebhooks() error {
	format := d.reader.contract
	types := d.jobEvents()
	catalogue := slices.SortedFunc(slices.Values(d.reader.eventTypes), func(a, b wire.EventType) int { return strings.Compare(a.Name, b.Name) })
	for _, t := range catalogue {
		listed := slices.ContainsFunc(types, func(known eventType) bool { return known.name == t.Name })
		if listed || !format.Sends(t.Name) {
			continue
		}
		data := anyValue
		if t.Schema != nil && copiesData(format.OutlineBody(t.Name)) {
			source, err := jsontree.Parse(t.Schema)
			if err != nil {
				return err
			}
			data = d.schemas.Ref(d.schemas.Add("Data."+t.Name, source))
		}
		types = append(types, eventType{t.Name, cmp.Or(t.Description, "The service publishes it."), data, t.Example, t.Example != nil})
	}
	description := delivery(format)
	if d.reader.catalogueIsCut {
		description += " The catalogue is too large to show whole; `GET /v1/event-types` has every type and schema."
	}
	webhooks, err := d.webhooks(format, types)
	d.chapters = append(d.chapters, chapter{Section: Section{Title: "Webhooks", Description: description}, Webhooks: webhooks})
	return err
}

// addVendor adds a vendor's routes, with the answers and webhooks that follow from its contract.
func (d *document) addVendor(c chapter, format *contract.Contract) (err error) {
	c.Operations = slices.Clone(c.Operations)
	for i, op := range c.Operations {
		if op.Route.AnswerField == "" {
			continue
		}
		fields := format.OutlineBody("job.succeeded").Children
		place := slices.IndexFunc(fields, func(field contract.Outline) bool { return field.Key == op.Route.AnswerField })
		if place < 0 {
			continue
		}
		answer := op.Responses[op.Route.status()]
		answer.Content = content{jsonType: {Schema: d.schemaOf(fields[place], d.schemas.Ref("Job"))}}
		c.Operations[i].Responses = maps.Clone(op.Responses)
		c.Operations[i].Responses[op.Route.status()] = answer
	}
	c.Description += " " + delivery(format)
	c.Webhooks, err = d.webhooks(format, d.jobEvents())
	d.chapters = append(d.chapters, c)
	return err
}

var audienceWords = map[contract.Audience]string{
	contract.CallbackAndEndpoints:  "your endpoints, and to a job's callback if it has one",
	contract.CallbackOnly:          "the job's callback",
	contract.CallbackElseEndpoints: "the job's callback, or without one to your endpoints",
}

func delivery(format *contract.Contract) string {
	return fmt.Sprintf("Each webhook is a `POST` of JSON to %s. Answer with a 2xx within %s. Attempts in all: %d. A webhook can arrive twice.",
		audienceWords[format.Audience], guide.Duration(format.AnswerTimeout), len(format.Retry.Delays)+1)
}

// webhooks describes those of the types that a contract sends, except under a name that an earlier chapter has.
func (d *document) webhooks(format *contract.Contract, types []eventType) ([]webhook, error) {
	var headers []parameter
	for _, h := range format.DescribeHeaders() {
		headers = append(headers, parameter{Name: h.Name, In: "header", Description: "`" + h.Value + "`", Required: format.AlwaysSets(h.Name), Schema: anyText})
	}
	var all []webhook
	for _, t := range types {
		name := format.EventName(t.name)
		named := func(w webhook) bool { return w.Name == name }
		taken := slices.ContainsFunc(d.chapters, func(c chapter) bool { return slices.ContainsFunc(c.Webhooks, named) })
		if taken || !format.Sends(t.name) {
			continue
		}
		place := slices.IndexFunc(all, named)
		if place < 0 {
			place = len(all)
			all = append(all, webhook{Name: name, Headers: headers})
		}
		body := d.schemaOf(format.OutlineBody(t.name), t.data)
		err := all[place].add(format, t, body)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// add notes one more type that is sent under the webhook's name.
func (w *webhook) add(format *contract.Contract, t eventType, body *schema) error {
	if w.When != "" {
		w.When += " Or: "
	}
	w.When += t.when
	text := body.JSON()
	if !slices.ContainsFunc(w.Bodies, func(known *schema) bool { return known.JSON() == text }) {
		w.Bodies = append(w.Bodies, body)
	}
	if w.Example != nil || !t.hasSample {
		return nil
	}
	sample, err := guide.NewSample(format, t.name, t.sample)
	if err != nil {
		return err
	}
	w.Example, err = jsontree.Parse(sample.Body)
	return err
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9._:@-]`)

// ID is the id of the webhook's operation, which must fit in a URL as it is.
func (w webhook) ID() string {
	return "webhook." + notInID.ReplaceAllStringFunc(w.Name, func(odd string) string { return "~" + hex.EncodeToString([]byte(odd)) })
}

var receiverResponses = map[string]response{
	"2XX": {Description: "The webhook is delivered."},
	"4XX": {Description: "The attempt has failed, as with any status but 2xx."},
}

func (w webhook) operation(section string) operation {
	body := content{jsonType: {Schema: combine("anyOf", w.Bodies...)}}
	return operation{
		ID: w.ID(), Summary: w.Name, Description: w.When, Tags: []string{section}, Security: requirements[ByAnyone],
		Parameters: w.Headers, Body: &requestBody{Required: true, Content: body}, Responses: receiverResponses,
	}
}
