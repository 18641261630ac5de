package schema

import (
	"fmt"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// patternTime is for one match, and twice that for all of one validation. ECMAScript's patterns backtrack, and some would take years.
	patternTime = time.Second
	// maxBacktracking is in words of memory, and lets a group repeat over a string of some mebibytes.
	maxBacktracking = 4 << 20
)

// patterns compiles a validator's regular expressions, and keeps them to their time.
type patterns struct {
	// used says that the schema has a pattern. Once it is compiled, only data in the format "regex" comes here.
	used, compiled bool
	spent          time.Duration
	// failure is why a match had no answer. The validator takes only yes or no, and "no" could make data pass, as under "not".
	failure error
}

func (p *patterns) begin() {
	p.spent = 0
	p.failure = nil
}

// posixClass finds the likes of [:alpha:], which the flag u forbids but regexp2 takes for a set of letters.
var posixClass = regexp.MustCompile(`\[:\^?[a-z]+:\]`)

// compile reads a pattern as JSON Schema prescribes, as ECMAScript's with the flag u. That flag refuses much that
// schemas have in practice: Python's and Go's (?i) and (?P<name>, and JavaScript's needless escapes such as \@.
func (p *patterns) compile(source string) (jsonschema.Regexp, error) {
	if !p.compiled {
		p.used = true
	}
	limit := regexp2.OptionMaxBacktrackingStackSize(maxBacktracking)
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode, limit)
	if err != nil || posixClass.MatchString(source) {
		linear, linearErr := regexp.Compile(source)
		if linearErr == nil {
			return linear, nil
		}
		re, err = regexp2.Compile(source, regexp2.ECMAScript, limit)
	}
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTime
	return pattern{re, p}, nil
}

type pattern struct {
	*regexp2.Regexp
	all *patterns
}

func (p pattern) MatchString(text string) bool {
	if p.all.failure != nil {
		return false
	}
	began := time.Now()
	matches, err := p.Regexp.MatchString(text)
	p.all.spent += time.Since(began)
	if err != nil || p.all.spent > 2*patternTime {
		p.all.failure = fmt.Errorf("the pattern %.100q takes too long to check on %.60q", p.String(), text)
	}
	return matches
}
