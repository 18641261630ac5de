package schema_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ringback-dev/ringback/internal/event/schema"
)

func compile(t *testing.T, source string) *schema.Schema {
	t.Helper()
	s, err := schema.Compile([]byte(source))
	if err != nil {
		t.Fatalf("%.200s is refused: %v", source, err)
	}
	return s
}

// want checks that data passes if words is empty, and else that its refusal has them.
func want(t *testing.T, s *schema.Schema, data, words string) {
	t.Helper()
	err := s.Validate([]byte(data))
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("%.200s gives %v, want %q", data, err, words)
	}
}

func TestAURITemplateMayHaveASlashInBraces(t *testing.T) {
	s := compile(t, `{"$schema":"http://json-schema.org/draft-07/schema","format":"uri-template"}`)
	want(t, s, `"https://example.com/items{/id}{?a,b}"`, "")
	want(t, s, `"https://example.com/items{/id"`, "uri-template")
}

func TestPatternsMeanWhatTheyDoInECMAScript(t *testing.T) {
	for _, c := range []struct{ pattern, matching, other string }{
		{`^(?!x).+$`, "ax", "xa"},
		{`^a\u0020b$`, "a b", "au0020b"},
		{`^a{1,2048}$`, strings.Repeat("a", 2048), strings.Repeat("a", 2049)},
		{`^(a|b)\1$`, "aa", "ab"},
		{`^\d+$`, "12", "١٢"},
		{`^a$`, "a", "a\n"},
		{`^\s$`, "\u00a0", "a"},
		{`^\p{Letter}.$`, "é😀", "1a"},
		{`^(?:[A-Z]{4})*$`, strings.Repeat("ABCD", 1<<18), "ABC"},
		{`^(?=a)\w\@\-$`, "a@-", "b@-"},
		// These are not ECMAScript's, and mean what they do in Python and Go.
		{`(?i)^(?P<word>abc)$`, "ABC", "abd"},
		{`^[[:alpha:]]+$`, "abc", "a]"},
	} {
		s := compile(t, `{"pattern":`+strconv.Quote(c.pattern)+`}`)
		want(t, s, strconv.Quote(c.matching), "")
		want(t, s, strconv.Quote(c.other), "does not match pattern")
	}
	if _, err := schema.Compile([]byte(`{"pattern":"("}`)); err == nil || !strings.Contains(err.Error(), "/pattern") {
		t.Errorf("an unclosed group gives %v", err)
	}
}

func TestAPatternThatBacktracksWithoutEndRefusesTheDataAndHarmsNoOther(t *testing.T) {
	s := compile(t, `{"items":{"not":{"pattern":"^(a|aa|a?a)+\\1(?!c)b$"}}}`)
	endless := strconv.Quote(strings.Repeat("a", 200) + "cb")
	var callers sync.WaitGroup
	callers.Go(func() { want(t, s, "["+strings.Repeat(endless+",", 1000)+`""]`, "takes too long") })
	for range 20 {
		callers.Go(func() { want(t, s, `["x"]`, "") })
	}
	callers.Wait()
	want(t, s, `["x"]`, "")
}

// Each file is what its tool generates for the same model of an order.
func TestARefusalNamesTheFieldAtFaultInGeneratedSchemas(t *testing.T) {
	const order = `{"id":"123e4567-e89b-42d3-a456-426614174000","email":%s,"address":%s,"payment":%s,"note":%s}`
	const email, address, card, note = `"a.b@example.com"`, `{"city":"Bern","zip":"3000"}`, `{"kind":"card","last4":"4242"}`, `null`
	for _, tool := range []string{"zod", "pydantic"} {
		source, err := os.ReadFile("testdata/" + tool + ".json")
		if err != nil {
			t.Fatal(err)
		}
		t.Run(tool, func(t *testing.T) {
			s := compile(t, string(source))
			for data, words := range map[string]string{
				fmt.Sprintf(order, email, address, card, note):                              "",
				fmt.Sprintf(order, email, "null", `{"kind":"bank","iban":"CH93"}`, `"hi"`):  "",
				fmt.Sprintf(order, `"nobody"`, address, card, note):                         "'/email'",
				fmt.Sprintf(order, email, `{"city":"Bern","zip":3000}`, card, note):         "'/address/zip'",
				fmt.Sprintf(order, email, `{"city":"Bern"}`, card, note):                    "missing property 'zip'",
				fmt.Sprintf(order, email, address, `{"kind":"bank","iban":7}`, note):        "'/payment/iban'",
				fmt.Sprintf(order, email, address, `{"kind":"bank","last4":"4242"}`, note):  "'iban'",
				fmt.Sprintf(order, email, address, `{"kind":"cheque","iban":"CH93"}`, note): "'/payment/kind'",
				fmt.Sprintf(order, email, address, card, "7"):                               "'/note': got number, want null or string",
			} {
				want(t, s, data, words)
			}
		})
	}
}

func TestTheMemberIsNamedWhicheverBranchComesFirst(t *testing.T) {
	s := compile(t, `{"properties":{"owner":{"anyOf":[{"type":"null"},{"type":"object","properties":{"age":{"type":"integer"}}}]}}}`)
	want(t, s, `{"owner":{"age":"old"}}`, "'/owner/age': got string, want integer")
}
