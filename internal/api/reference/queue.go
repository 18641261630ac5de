package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/internal/support/schemaset"
	"github.com/ringback-dev/ringback/wire"
)

// queue is a queue with the names of its schemas. Input is "" if it takes any.
type queue struct {
	wire.Queue
	Submission, Input string
}

// addQueue adds the schema of a submit to the queue, and that of its input.
func (d *document) addQueue(view wire.Queue) error {
	q := queue{Queue: view}
	fields := []jsontree.Member{member("queue", anyText.With("const", jsontree.String(q.Name)))}
	var required []string
	if q.Name != config.DefaultQueue {
		required = append(required, "queue")
	}
	if q.Schema != nil {
		source, err := jsontree.Parse(q.Schema)
		if err != nil {
			return err
		}
		q.Input = d.schemas.Add("Input."+q.Name, source)
		d.schemas.Schemas[q.Input] = d.withOptionalDefaults(d.schemas.Schemas[q.Input])
		input := d.schemas.Ref(q.Input)
		fields = append(fields, member("input", input))
		if slices.ContainsFunc(d.schemas.Properties(input), schemaset.Property.MustBeGiven) {
			required = append(required, "input")
		}
	}
	submission := combine("allOf", d.schemas.Ref("NewJob"), requiring(object(fields...), required)).
		With("title", jsontree.String(q.Name)).
		With("description", jsontree.String(q.describe()))
	q.Submission = d.schemas.Put("NewJob."+q.Name, submission)
	d.queues = append(d.queues, q)
	return nil
}

// withOptionalDefaults does not require the members that have defaults, since those are filled in before the input is checked.
func (d *document) withOptionalDefaults(input *schema) *schema {
	if input.Get("required") == nil {
		return input
	}
	filled := map[string]bool{}
	for _, p := range d.schemas.Properties(input) {
		filled[p.Name] = !p.MustBeGiven()
	}
	var required []string
	for _, name := range input.Get("required").Items() {
		if !filled[name.Text()] {
			required = append(required, name.Text())
		}
	}
	return requiring(input.With("required", nil), required)
}

func (q queue) describe() string {
	lines := []string{q.Description, "Files: " + q.Files() + "."}
	if len(q.Steps) > 0 {
		lines = append(lines, "Steps: "+strings.Join(q.Steps, ", ")+".")
	}
	return strings.TrimSpace(strings.Join(lines, "\n\n"))
}

// Files says how many files a job has, and of which types.
func (q queue) Files() string {
	number := fmt.Sprintf("%d to %d", q.MinFiles, q.MaxFiles)
	switch {
	case q.MaxFiles == 0:
		return "none"
	case q.MinFiles == q.MaxFiles:
		number = fmt.Sprint(q.MaxFiles)
	case q.MinFiles == 0:
		number = fmt.Sprintf("up to %d", q.MaxFiles)
	}
	if len(q.Accepts) == 0 {
		return number + ", of any type"
	}
	return number + ", of type " + strings.Join(q.Accepts, " or ")
}

// submitBody narrows the body of a submit to the caller's queues.
func (d *document) submitBody(general *requestBody) *requestBody {
	if len(d.queues) == 0 {
		return general
	}
	var asJSON, asForm []*schema
	for _, q := range d.queues {
		fields := d.schemas.Ref(q.Submission)
		asJSON = append(asJSON, fields)
		asForm = append(asForm, q.form(fields))
	}
	bodies := maps.Clone(general.Content)
	bodies[jsonType] = media{Schema: combine("oneOf", asJSON...)}
	bodies[FormData] = media{Schema: combine("oneOf", asForm...), Encoding: bodies[FormData].Encoding}
	return &requestBody{Content: bodies}
}

// form adds the uploads to a submit's fields. They are never required, since files may also come by URL.
func (q queue) form(fields *schema) *schema {
	if q.MaxFiles == 0 {
		return fields
	}
	file := oneFile
	if len(q.Accepts) == 1 {
		file = file.With("contentMediaType", jsontree.String(q.Accepts[0]))
	}
	if q.MaxFiles > 1 {
		file = typed("array").With("items", file).With("minItems", jsontree.Int(q.MinFiles)).With("maxItems", jsontree.Int(q.MaxFiles))
	}
	file = file.With("description", jsontree.String("Files: "+q.Files()+"."))
	return combine("allOf", fields, object(member("file", file)))
}
