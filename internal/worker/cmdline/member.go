package cmdline

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// maxValueBytes keeps an argument well below the 128 KiB at which Linux refuses to start a program.
const maxValueBytes = 64 << 10

var bareFlag = regexp.MustCompile(`^--?[\w-]*$`)

// place is where a member stands in a command line.
type place struct {
	// before is the text of its argument up to it.
	before      string
	followsFlag bool
	inPath      bool
}

// checkValue refuses a value that the program would take for more than a value.
func checkValue(m options.Member, at place) error {
	field := options.Field(m.Name)
	begins := at.before == ""
	// Behind a flag, as in -rotate -90, a negative number is that flag's value. Elsewhere it is a flag, as in gzip -9.
	flagsValue := m.IsNumber && at.followsFlag
	switch {
	case len(m.Text) > maxValueBytes:
		return problem.Invalid(field, "longer than %d KiB", maxValueBytes>>10)
	case strings.Contains(m.Text, "\x00"):
		return problem.Invalid(field, "cannot hold a NUL character")
	case begins && strings.HasPrefix(m.Text, "-") && !flagsValue:
		return problem.Invalid(field, `cannot begin with "-", which the program would take for a flag`)
	case begins && strings.HasPrefix(m.Text, "@"):
		return problem.Invalid(field, `cannot begin with "@", which the program would take for a file to read`)
	case m.Text == "" && bareFlag.MatchString(at.before):
		return problem.Invalid(field, "cannot be empty") // The flag would take the next argument for its value.
	case at.inPath && (strings.ContainsAny(m.Text, `/\`) || strings.Contains(m.Text, "..")):
		return problem.Invalid(field, `is part of a path, so it cannot hold "/", "\" or ".."`)
	}
	return nil
}

// CheckSchema refuses a command that names a member which the queue's schema, perhaps nil, does not declare,
// or that lets a customer spell a flag.
func (l *Line) CheckSchema(schema *options.Schema) error {
	for _, member := range l.members {
		switch {
		case schema == nil:
			return fmt.Errorf("{input.%s} needs a schema that declares %[1]s, and the queue has none; give the server one with schema or --schema", member)
		case !schema.Declares(member):
			return fmt.Errorf("{input.%s} is not declared by the queue's schema, whose properties are %q", member, schema.Members())
		}
	}
	for _, arg := range l.args {
		member := arg.firstMember()
		sign := arg[0].text
		spellsFlag := member != "" && arg[1].member == member && (sign == "-" || sign == "--" || sign == "@")
		if spellsFlag && schema.TakesFreeText(member) {
			return fmt.Errorf("%s{input.%s} lets a customer choose any flag or file; list its values with enum in the schema", sign, member)
		}
	}
	return nil
}
