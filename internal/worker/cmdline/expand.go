package cmdline

import (
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/job/options"
)

// Paths says where the files of one run are.
type Paths struct {
	// Inputs are the paths that {inputs} becomes.
	Inputs []string
	// Of returns the path of any other file.
	Of func(file File, extension string) string
}

// Expand returns the program and its arguments for one job, or a 422 if a member of its input is no safe argument.
func (l *Line) Expand(input []byte, paths Paths) ([]string, error) {
	values, err := l.values(input)
	if err != nil {
		return nil, err
	}
	var words []string
	for i, arg := range l.args {
		if arg.lacksMember(values) {
			continue
		}
		// An argument with {inputs} is repeated for each, and any other is given once.
		each := []string{""}
		if arg.uses(Inputs) {
			each = paths.Inputs
		}
		followsFlag := i > 0 && l.args[i-1].isFlag()
		for _, inputPath := range each {
			word, err := arg.expand(values, followsFlag, inputPath, paths)
			if err != nil {
				return nil, err
			}
			words = append(words, word)
		}
	}
	return words, nil
}

// Check returns the refusal that [Line.Expand] would give.
func (l *Line) Check(input []byte) error {
	const anywhere = "/run/file"
	_, err := l.Expand(input, Paths{Inputs: []string{anywhere}, Of: func(File, string) string { return anywhere }})
	return err
}

// values returns the members that the command names and the input has.
func (l *Line) values(input []byte) (map[string]options.Member, error) {
	if len(l.members) == 0 {
		return nil, nil
	}
	all, err := options.List(input)
	if err != nil {
		return nil, err
	}
	values := map[string]options.Member{}
	for _, m := range all {
		if slices.Contains(l.members, m.Name) {
			values[m.Name] = m
		}
	}
	return values, nil
}

func (a argument) lacksMember(values map[string]options.Member) bool {
	return slices.ContainsFunc(a, func(p piece) bool {
		_, present := values[p.member]
		return p.member != "" && !present
	})
}

// isFlag reports whether the argument is a flag as the operator wrote it, with no value attached.
func (a argument) isFlag() bool { return len(a) == 1 && bareFlag.MatchString(a[0].text) }

func (a argument) expand(values map[string]options.Member, followsFlag bool, inputPath string, paths Paths) (string, error) {
	var word strings.Builder
	inPath := false
	for _, p := range a {
		switch {
		case p.member != "":
			value := values[p.member]
			err := checkValue(value, place{before: word.String(), followsFlag: followsFlag, inPath: inPath})
			if err != nil {
				return "", err
			}
			word.WriteString(value.Text)
		case p.file == Inputs:
			word.WriteString(inputPath)
		case p.file != "":
			word.WriteString(paths.Of(p.file, p.extension))
		default:
			word.WriteString(p.text)
		}
		inPath = inPath || p.file != "" || strings.ContainsAny(p.text, `/\`)
	}
	return word.String(), nil
}
