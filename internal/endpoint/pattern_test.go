package endpoint_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
)

func FuzzTypePatternsMatchAsARegularExpressionWould(f *testing.F) {
	for _, pattern := range []string{"", "*", "a.*", "*.b", "a*a", "a**b", "*a*b*", "a.b"} {
		for _, text := range []string{"", "a", "a.b", "a.b.a", "ba"} {
			f.Add(pattern, text)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		literals := strings.Split(pattern, "*")
		for i, l := range literals {
			literals[i] = regexp.QuoteMeta(l)
		}
		model, err := regexp.Compile(`(?s)^` + strings.Join(literals, ".*") + `$`)
		if err != nil || !utf8.ValidString(text) {
			t.Skip()
		}
		hooktest.Equal(t, pattern+" on "+text, endpoint.Matches(pattern, text), model.MatchString(text))
	})
}
