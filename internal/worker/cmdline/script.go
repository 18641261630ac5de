package cmdline

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// interpreter is a program that can be given its code as an argument.
type interpreter struct {
	name *regexp.Regexp
	// codeFlag says that the first operand is code, and valueFlag takes the next argument as its own.
	codeFlag, valueFlag *regexp.Regexp
	// takesRest says that all later arguments join the code.
	takesRest bool
}

var interpreters = []interpreter{
	{
		name:      regexp.MustCompile(`^(a|ba|da|k|mk|z|c|tc|fi)?sh$`),
		codeFlag:  regexp.MustCompile(`^-[A-Za-z]*c[A-Za-z]*$`),
		valueFlag: regexp.MustCompile(`^[-+][A-Za-z]*[oO]$`),
	},
	{
		name:      regexp.MustCompile(`^python[\d.]*$`),
		codeFlag:  regexp.MustCompile(`^-[A-Za-z]*c$`),
		valueFlag: regexp.MustCompile(`^-[WX]$`),
	},
	{
		name:      regexp.MustCompile(`^(perl|ruby|node|php)[\d.]*$`),
		codeFlag:  regexp.MustCompile(`^(-[A-Za-z]*[eEpr]|--eval)$`),
		valueFlag: regexp.MustCompile(`^-[Id]$`),
	},
	{
		name:      regexp.MustCompile(`^(cmd|pwsh|powershell)$`),
		codeFlag:  regexp.MustCompile(`(?i)^(/[ck]|-c|-command)$`),
		takesRest: true,
	},
}

// checkScript refuses a placeholder in an argument that is run as code. The
// interpreter may come behind another program, as in timeout 60 sh -c.
func (l *Line) checkScript(command []string) error {
	for i, word := range command {
		name := strings.TrimSuffix(strings.ToLower(filepath.Base(word)), ".exe")
		for _, in := range interpreters {
			if !in.name.MatchString(name) {
				continue
			}
			start, end := in.code(command[i+1:])
			if start < end {
				return checkCode(l.args[i+1+start:i+1+end], name)
			}
		}
	}
	return nil
}

// code returns the range of an interpreter's arguments that is code, which is empty if it runs a file.
func (in interpreter) code(args []string) (start, end int) {
	if in.takesRest {
		flag := slices.IndexFunc(args, in.codeFlag.MatchString)
		if flag < 0 {
			return 0, 0
		}
		return flag + 1, len(args)
	}
	flagged, isValue := false, false
	for i, arg := range args {
		switch {
		case isValue:
			isValue = false
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			flagged = flagged || in.codeFlag.MatchString(arg)
			isValue = in.valueFlag.MatchString(arg)
		case flagged:
			return i, i + 1
		default:
			return 0, 0
		}
	}
	return 0, 0
}

func checkCode(code []argument, program string) error {
	for _, arg := range code {
		member := arg.firstMember()
		if member != "" {
			return fmt.Errorf(`{input.%s} is inside a script, where %s would run a customer's text; pass it as an argument, as in: sh -c 'tool "$1"' sh {input.%[1]s}`, member, program)
		}
		if arg.uses(Inputs) {
			return errors.New(`{inputs} is inside a script, but becomes several arguments; pass it after the script, as in: sh -c 'tool "$@"' sh {inputs}`)
		}
	}
	return nil
}
