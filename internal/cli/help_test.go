package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// parseExample fails the test unless a line of shell is a valid command.
func parseExample(t *testing.T, line string) {
	t.Helper()
	words := shellWord.FindAllString(line, -1)[1:]
	for i, word := range words {
		words[i] = strings.Trim(word, `'"`)
	}
	_, err := newParser(&commands{}).Parse(words)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
}

func TestEveryHelpTextHasAnExampleOfItsCommand(t *testing.T) {
	var visit func(path []string, parent *kong.Node)
	visit = func(path []string, parent *kong.Node) {
		for _, command := range parent.Children {
			path := append(slices.Clip(path), command.Name)
			_, help, _ := run(t, append([]string{"help"}, path...)...)
			_, example, _ := strings.Cut(help, "\nExample:\n")
			if !strings.HasPrefix(strings.TrimSpace(example), "ringback "+strings.Join(path, " ")) {
				t.Fatalf("%s has the example %q", path, example)
			}
			parseExample(t, example)
			visit(path, command)
		}
	}
	visit(nil, newParser(&commands{}).Model.Node)
}

func TestTheManualsCommandLinesParse(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	lines := regexp.MustCompile(`(?m)^ringback [^#|\n]*`).FindAllString(string(manual), -1)
	if len(lines) == 0 {
		t.Fatal("docs/cli.md has no commands: ", err)
	}
	for _, line := range lines {
		parseExample(t, line)
	}
}
