package filter

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

const (
	// maxPatternSize is in instructions, for all the patterns in a filter's source together, or for one from an event.
	maxPatternSize   = 10_000
	instructionBytes = 64
	// maxParseSteps bounds the parsing of a pattern, which cannot be paused.
	maxParseSteps = 200_000
)

var errPatternTooLarge = fmt.Errorf("a regular expression is too large: the limit is %d instructions; use smaller repeats and fewer Unicode ranges", maxPatternSize)

// pattern is a compiled regular expression.
type pattern struct {
	source string
	regexp *regexp.Regexp
	size   int
	bytes  int
}

// compilePattern compiles a pattern, unless its program would be larger than maxSize.
func compilePattern(m *meter, source string, maxSize int) (*pattern, error) {
	if len(source) > 4*maxSourceLength {
		return nil, errPatternTooLarge
	}
	steps := parseSteps(source)
	if steps > maxParseSteps {
		return nil, errPatternTooLarge
	}
	m.spend(steps)
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	// Each thread of the matcher has room for every group.
	size := programSize(tree) * (1 + tree.MaxCap()/16)
	if size > maxSize {
		return nil, errPatternTooLarge
	}
	m.spend(steps + 8*size)
	// The empty group stops regexp from building its one-pass form, which copies a class for every repeat of it.
	compiled, err := regexp.Compile("()" + source)
	return &pattern{source, compiled, size, 1024 + size*instructionBytes + classBytes(tree)}, err
}

var (
	foldFlag = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	rangeEnd = regexp.MustCompile(`-(?:\\x\{([0-9a-fA-F]+)|([^[:ascii:]]))`)
)

// parseSteps estimates from its text what a pattern costs to parse. The parser copies and sorts a table
// for each Unicode class, and to ignore case it visits every character of a range.
func parseSteps(source string) int {
	const lastFolded = 0x1e943
	classes := strings.Count(source, `\p`) + strings.Count(source, `\P`)
	steps := 50 + 10*len(source) + 4000*classes
	if !foldFlag.MatchString(source) {
		return steps
	}
	for _, match := range rangeEnd.FindAllStringSubmatch(source, -1) {
		end, _ := utf8.DecodeRuneInString(match[2])
		if match[1] != "" {
			code, _ := strconv.ParseInt(match[1], 16, 32) // out of range, it is the largest that fits
			end = rune(code)
		}
		steps += int(min(end, lastFolded))
	}
	return steps
}

// programSize is an upper bound on the instructions of a parsed pattern, found without expanding its repeats.
func programSize(tree *syntax.Regexp) int {
	size := 0
	for _, sub := range tree.Sub {
		size += programSize(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return len(tree.Rune)
	case syntax.OpConcat:
		return size
	case syntax.OpAlternate:
		return size + len(tree.Sub)
	case syntax.OpRepeat:
		optional := max(tree.Max-tree.Min, 1)
		return size*tree.Min + (size+1)*optional + 1
	case syntax.OpCapture, syntax.OpStar:
		return size + 2
	}
	return size + 1
}

func classBytes(tree *syntax.Regexp) int {
	bytes := 4 * cap(tree.Rune)
	for _, sub := range tree.Sub {
		bytes += classBytes(sub)
	}
	return bytes
}

// matches is the function for a pattern that is known when the filter is compiled.
func (p *pattern) matches(m *meter, subject, _ ref.Val) ref.Val {
	text, isString := subject.(types.String)
	if !isString {
		return types.NewErr("no such overload: matches")
	}
	stepsPerRune := 1 + p.size/4
	if len(text) < stepsPerPause/stepsPerRune {
		m.spend((len(text) + 1) * stepsPerRune)
		return types.Bool(p.regexp.MatchString(string(text)))
	}
	m.spend(stepsPerRune)
	return types.Bool(p.regexp.MatchReader(&meteredReader{m, string(text), stepsPerRune}))
}

// matchesDynamic is the function for a pattern that comes from the event, or that the filter builds.
func matchesDynamic(m *meter, subject, expression ref.Val) ref.Val {
	source, isString := expression.(types.String)
	if !isString {
		return types.NewErr("no such overload: matches")
	}
	m.spend(len(source) / bytesCopied)
	if m.lastPattern == nil || m.lastPattern.source != string(source) {
		p, err := compilePattern(m, string(source), maxPatternSize)
		if errors.Is(err, errPatternTooLarge) {
			m.stop(err)
		}
		if err != nil {
			return types.WrapErr(err)
		}
		m.lastPattern = p
	}
	return m.lastPattern.matches(m, subject, nil)
}

// meteredReader hands the matcher one character at a time, which is the only way to pause or end a match.
type meteredReader struct {
	meter        *meter
	text         string
	stepsPerRune int
}

func (r *meteredReader) ReadRune() (rune, int, error) {
	if r.text == "" {
		return 0, 0, io.EOF
	}
	r.meter.spend(r.stepsPerRune)
	char, size := utf8.DecodeRuneInString(r.text)
	r.text = r.text[size:]
	return char, size, nil
}
