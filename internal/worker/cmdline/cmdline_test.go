package cmdline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

var paths = cmdline.Paths{
	Inputs: []string{"/r/1.pdf", "/r/2.pdf"},
	Of:     func(file cmdline.File, extension string) string { return "/r/" + string(file) + extension },
}

// parse takes a command whose arguments are separated by |.
func parse(t *testing.T, command string) *cmdline.Line {
	t.Helper()
	line, err := cmdline.Parse(strings.Split(command, "|"))
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return line
}

func TestPlaceholdersBecomeArguments(t *testing.T) {
	for _, c := range []struct{ command, input, want string }{
		{"p|{inputs}|{output}.pdf", ``, "p|/r/1.pdf|/r/2.pdf|/r/output.pdf"},
		{"p|--in={inputs}|{outputs}/page", ``, "p|--in=/r/1.pdf|--in=/r/2.pdf|/r/outputs/page"},
		{"p|{input.a}|{input}", `{"a":"two words; $(id) {output}"}`, "p|two words; $(id) {output}|/r/input"},
		{"p|-f{input.a}|--lang={input.b}|{input.a}-{input.c}", `{"a":2,"b":"-x","c":1.50}`, "p|-f2|--lang=-x|2-1.50"},
		{"p|--lang={input.a}|{input.b}|{input.c}x{input.a}|end", `{"b":null,"c":1}`, "p|end"},
		{"p|-rotate|{input.a}|{input.b}", `{"a":-90,"b":""}`, "p|-rotate|-90|"},
		{"p|{outputs}/{input.a}.png", `{"a":"cover"}`, "p|/r/outputs/cover.png"},
		{"p|{{input.a}}|{{inputs}}|${input}", `{"a":1}`, "p|{input.a}|{inputs}|${input}"},
		{`sh|-c|p "$1" {print}|sh|{input.a}`, `{"a":true}`, `sh|-c|p "$1" {print}|sh|true`},
		{"bash|run.sh|-c|{input.a}", `{"a":"red"}`, "bash|run.sh|-c|red"},
	} {
		got, err := parse(t, c.command).Expand([]byte(c.input), paths)
		if err != nil || !slices.Equal(got, strings.Split(c.want, "|")) {
			t.Errorf("%s with %s gives %q, %v", c.command, c.input, got, err)
		}
	}
}

func TestACustomersTextStaysAValue(t *testing.T) {
	for _, c := range []struct{ command, input, words string }{
		{"p|{input.a}", `{"a":"--help"}`, "flag"},
		{"p|-l|{input.a}", `{"a":"-5"}`, "flag"},
		{"p|{input.a}", `{"a":-9}`, "flag"},
		{"p|{input.b}{input.a}", `{"a":"-x","b":""}`, "flag"},
		{"p|{input.a}", `{"a":"@args"}`, "file to read"},
		{"p|--a={input.a}", `{"a":"x\u0000y"}`, "NUL"},
		{"p|-o{input.a}|{input}", `{"a":""}`, "empty"},
		{"p|{outputs}/{input.a}", `{"a":"../x"}`, "path"},
		{"p|--model=/srv/{input.a}/weights", `{"a":".."}`, "path"},
		{"p|{input.a}", `{"a":"` + strings.Repeat("x", 65<<10) + `"}`, "64 KiB"},
		{"p|{input.a}", `{"a":"x","a":"-x"}`, "twice"},
	} {
		p := problem.As(parse(t, c.command).Check([]byte(c.input)))
		if p == nil || p.Status != 422 || p.Field != "input.a" || !strings.Contains(p.Detail, c.words) {
			t.Errorf("%s with %.40s gives %v, want %q", c.command, c.input, p, c.words)
		}
	}
}

func TestMistakesInACommand(t *testing.T) {
	schema, err := options.Compile([]byte(`{"properties":{"a":{"type":"string"},"format":{"enum":["png","jpeg"]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"p|{inptus}":                          "{inptus} is not a placeholder",
		"p|{input}|{inputs}":                  "keep one",
		"p|{outputs}.png":                     "is a folder",
		"p|{input.b}":                         "{input.b} is not declared",
		"p|-{input.a}":                        "enum",
		"sh|-c|p {input.a}":                   "inside a script",
		"sh|-c|{input.a}":                     "inside a script",
		"sh|-c|cat {inputs}":                  "several arguments",
		"/bin/bash|-eo|pipefail|-c|{input.a}": "inside a script",
		"timeout|9|bash|-lc|--|p {input.a}":   "inside a script",
		"python3|-u|-c|print('{input.a}')":    "inside a script",
		"cmd.exe|/C|echo|{input.a}":           "inside a script",
	} {
		line, err := cmdline.Parse(strings.Split(command, "|"))
		if err == nil {
			err = line.CheckSchema(schema)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", command, err, want)
		}
	}
	err = parse(t, "p|-{input.format}|{input.a}").CheckSchema(schema)
	if err != nil {
		t.Errorf("a flag from an enum gives %v", err)
	}
}
