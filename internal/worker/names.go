package worker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
	"github.com/ringback-dev/ringback/wire"
)

// safeExtension is all of a customer's file name that reaches a path. Programs
// such as LibreOffice pick the format by it.
var safeExtension = regexp.MustCompile(`(?:\.[A-Za-z0-9]{1,10}){1,2}$`)

// staged is the copy of one of the job's files in the run's folder.
type staged struct {
	stem, extension string
	// customersStem is the customer's name for it, without its extension.
	customersStem string
}

func (s staged) name() string { return s.stem + s.extension }

// stageNames names the copies that a command asks for: input for {input}, and input-1 and so on for {inputs}.
func stageNames(c *command, files []wire.File) []staged {
	stage := func(stem, name string, placeholder cmdline.File) staged {
		extension := safeExtension.FindString(filename.Extension(name))
		return staged{
			stem:          stem,
			extension:     cmp.Or(c.Extension(placeholder), extension),
			customersStem: strings.TrimSuffix(name, extension),
		}
	}
	var copies []staged
	switch {
	case c.Uses(cmdline.Inputs):
		// Numbers of one width keep the order for a program that sorts its arguments.
		width := len(strconv.Itoa(len(files)))
		for i, file := range files {
			copies = append(copies, stage(fmt.Sprintf("input-%0*d", width, i+1), file.Name, cmdline.Inputs))
		}
	case c.Uses(cmdline.Input) && len(files) == 0:
		copies = append(copies, stage("input", "", cmdline.Input))
	case c.Uses(cmdline.Input):
		copies = append(copies, stage("input", files[0].Name, cmdline.Input))
	}
	return copies
}

// outputNames returns the names under which the customer gets the files of {outputs}.
func outputNames(written []string, inputs []staged) []string {
	names := make([]string, len(written))
	for i, name := range written {
		names[i] = filename.Mend(customersName(name, inputs))
	}
	return filename.Distinct(names)
}

// customersName undoes the staging of an input after which a program named its output, as in input.pdf or input_ocr.pdf.
func customersName(written string, inputs []staged) string {
	for _, input := range inputs {
		rest, found := strings.CutPrefix(written, input.stem)
		endsThere := rest == "" || strings.ContainsAny(rest[:1], ".-_ ")
		if found && endsThere && input.customersStem != "" {
			return input.customersStem + rest
		}
	}
	return written
}

var digits = regexp.MustCompile(`[0-9]+`)

// sortNaturally puts page-2 before page-10.
func sortNaturally(names []string) {
	const width = 20
	pad := func(number string) string { return strings.Repeat("0", max(0, width-len(number))) + number }
	keys := map[string]string{}
	for _, name := range names {
		keys[name] = digits.ReplaceAllStringFunc(name, pad)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
}
