package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/wire"
)

// A larger call is not shown, since nobody would paste it and a page has it three times.
const (
	maxSnippetInput = 32 << 10
	maxSnippetFiles = 100
)

// apiCall is a submit, to be written as code. The code reads its key from the environment.
type apiCall struct {
	url, queue string
	files      []string
	// input is JSON, or nil.
	input []byte
	// succeeded says that it is known whether the job has an output. output is the name to save that under.
	succeeded bool
	output    string
}

// snippet is a call in one language.
type snippet struct{ ID, Language, Code string }

// callOf returns the call that makes a job like j.
func callOf(url string, j wire.Job) apiCall {
	call := apiCall{url: url, queue: j.Queue, input: j.Input, succeeded: j.Status == wire.JobSucceeded}
	for _, file := range j.Files {
		call.files = append(call.files, file.Name)
	}
	if len(call.files) == 0 && j.FileName != "" {
		call.files = []string{j.FileName}
	}
	switch {
	case len(j.Outputs) > 1:
		call.output = "output.zip"
	case len(j.Outputs) == 1:
		call.output = "output" + filename.Extension(j.Outputs[0].Name)
	}
	return call
}

// chosenNames returns the names of the files that a browser has sent or named.
func chosenNames(sent []string) []string {
	var names []string
	for _, name := range sent {
		if name != "" {
			names = append(names, filename.Mend(name))
		}
	}
	return names
}

// sampleNames stands in for the files that a queue needs.
func sampleNames(q wire.Queue) []string {
	var names []string
	for i := range q.MinFiles {
		names = append(names, fmt.Sprint("file-", i+1, mediatype.Extension(cmp.Or(q.Accepts...))))
	}
	return names
}

func (c apiCall) snippets() []snippet {
	if len(c.input) > maxSnippetInput || len(c.files) > maxSnippetFiles {
		return nil
	}
	input, _ := jsontree.Parse(c.input) // no input gives nil, and any other has been checked
	return []snippet{
		{"call-curl", "curl", c.curl(input)},
		{"call-typescript", "TypeScript", c.typeScript(input)},
		{"call-python", "Python", c.python(input)},
	}
}

// curlQuoter escapes a name within curl's own quotes, outside which a comma or a semicolon would end it.
var curlQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (c apiCall) curl(input *jsontree.Value) string {
	lines := []string{
		"curl " + quote(c.url+"/v1/jobs"),
		`--header "Authorization: Bearer $RINGBACK_KEY"`,
		"--header 'Prefer: wait=60'",
		"--form-string " + quote("queue="+c.queue),
	}
	if input != nil {
		lines = append(lines, "--form-string "+quote("input="+input.JSON()))
	}
	for _, name := range c.files {
		if name == "-" { // which curl takes for its standard input
			name = "./-"
		}
		lines = append(lines, "--form "+quote(`file=@"`+curlQuoter.Replace(name)+`"`))
	}
	return strings.Join(lines, " \\\n  ")
}

func (c apiCall) typeScript(input *jsontree.Value) string {
	options := jsontree.Object().With("queue", jsontree.String(c.queue)).With("input", input)
	save := "await ringback.save(job, " + typeScript.text(cmp.Or(c.output, "output")) + ");"
	const show = "console.log(job.result);"
	return strings.Join([]string{
		`import { Ringback } from "ringback";`,
		"",
		"const ringback = new Ringback({ url: " + typeScript.text(c.url) + ", key: process.env.RINGBACK_KEY });",
		"const job = await ringback.run(" + typeScript.files(c.files) + ", " + typeScript.literal(options) + ");",
		c.ending(save, show, "if (job.output_url) "+save+"\nelse "+show),
	}, "\n")
}

func (c apiCall) python(input *jsontree.Value) string {
	arguments := python.files(c.files) + ", queue=" + python.text(c.queue)
	if input != nil {
		arguments += ", input=" + python.literal(input)
	}
	save := "ringback.save(job, " + python.text(cmp.Or(c.output, "output")) + ")"
	const show = `print(job.get("result"))`
	return strings.Join([]string{
		"import os",
		"from ringback import Ringback",
		"",
		"ringback = Ringback(" + python.text(c.url) + `, os.environ["RINGBACK_KEY"])`,
		"job = ringback.run(" + arguments + ")",
		c.ending(save, show, "if job.get(\"output_url\"):\n    "+save+"\nelse:\n    "+show),
	}, "\n")
}

// ending chooses the code that saves the output, that shows the result, or that does whichever fits.
func (c apiCall) ending(save, show, either string) string {
	switch {
	case !c.succeeded:
		return either
	case c.output != "":
		return save
	}
	return show
}
