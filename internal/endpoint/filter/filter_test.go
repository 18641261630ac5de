package filter

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func (v Verdict) String() string { return [...]string{"passed", "refused", "failed", "unfinished"}[v] }

func event(data string) *Event { return NewEvent("invoice.paid", "s", []byte(data)) }

// array repeats an item in a JSON array.
func array(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

func want(t *testing.T, what string, got Result, verdict Verdict, reason string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Reason, reason) {
		t.Errorf("%.120s: %v %q, want %v %q", what, got.Verdict, got.Reason, verdict, reason)
	}
}

func TestTryAndRunGiveEachVerdict(t *testing.T) {
	const data = `{"amount":150.5,"id":9007199254740993}`
	for source, result := range map[string]Result{
		`data.amount > 100`:                       {Passed, ""},
		`data.amount > 200`:                       {Refused, ""},
		`subject + event_type == 'sinvoice.paid'`: {Passed, ""},
		`has(data.vip) && data.vip`:               {Refused, ""},
		`data.vip`:                                {Failed, "no such key: vip"},
		`data.amount`:                             {Failed, "it gave a double, not true or false"},
		`amount > 1`:                              {Unfinished, "does not compile"},
	} {
		want(t, source, New().Try("a", source, event(data)), result.Verdict, result.Reason)
		want(t, source, New().Run(t.Context(), "a", source, event(data)), result.Verdict, result.Reason)
	}
}

func TestCheckSaysWhatIsWrong(t *testing.T) {
	e := New()
	for source, message := range map[string]string{
		`data.amount >`:                        "at column 14",
		`1 + 1`:                                "gives a number; it must give true or false",
		`data.a * 1.5`:                         "gives a number",
		`subject`:                              "gives a string",
		`true && amount > 1`:                   "at column 9: undeclared reference to 'amount'",
		`subject > 1`:                          "no matching overload",
		`data.all(a, a.nope())`:                "undeclared reference to 'nope'",
		`subject.matches("(")`:                 "missing closing )",
		`timestamp("never") < data.t`:          "timestamp",
		strings.Repeat("true||", 700) + "true": "the limit is 4096",
		`data.all(a, data.all(b, data.all(c, a + b == c)))`:          "nest fewer loops",
		`data.orders.exists(o, o.items.exists(i, i.tags.all(t, t)))`: "",
		`size(data.items) * 1.5 == 3`:                                "",
	} {
		err := e.Check(t.Context(), "a", source)
		if (err == nil) != (message == "") || !strings.Contains(fmt.Sprint(err), message) {
			t.Errorf("%.60s: %v, want %q", source, err, message)
		}
	}
}

func TestOrdinaryFiltersPassOnLargeEvents(t *testing.T) {
	text := func(bytes int) string {
		return `{"text":"` + strings.Repeat("lorem ipsum ", bytes/12) + `Final Notice"}`
	}
	numbers := func(count int) string { return strings.TrimSuffix(array("1234", count), "]") + ",7]" }
	e := New()
	for _, c := range []struct{ source, data string }{
		{`data.exists(n, n == 7)`, numbers(3000)},
		{`data.exists(n, n == 7)`, numbers(200_000)},
		{`data.all(n, n in [7, 1234] && [n, 1].size() == 2)`, numbers(200_000)},
		{`data.filter(n, n > 7).size() == 200000`, numbers(200_000)},
		{`14 in data.map(n, n * 2)`, numbers(200_000)},
		{`data.filter(n, n == 0).size() == 500000`, array("0", 500_000)},
		{`data.all(o, size(o) == 0)`, array("{}", 349_000)},
		{`data.map(o, o.a).all(a, a == 1)`, array(`{"a":1}`, 130_000)},
		{`data.text.matches("(?i)urgent|overdue|final notice")`, text(20_000)},
		{`data.text.matches("(?i)urgent|overdue|final notice")`, text(1 << 20)},
		{`data.text.contains("Final")`, text(1 << 20)},
		{`data.text.contains("ipsum lorem ipsum lorem ipsum lorem ipsum Final")`, text(1 << 20)},
		{`size(data) == 1400000`, array("{}", 1_400_000)},
	} {
		want(t, c.source, e.Run(t.Context(), "a", c.source, event(c.data)), Passed, "")
	}
}

func TestAReasonIsShortAndCanBeStored(t *testing.T) {
	for padding := range 3 {
		data := `{"key":"\u0000` + strings.Repeat("x", padding) + strings.Repeat("€", 100_000) + `"}`
		got := New().Run(t.Context(), "a", `data[data.key]`, event(data))
		want(t, "a long key", got, Failed, "no such key")
		if len(got.Reason) > 210 || !utf8.ValidString(got.Reason) || strings.Contains(got.Reason, "\x00") {
			t.Errorf("the reason is %.300q", got.Reason)
		}
	}
}

func TestAnEndedContextLeavesAFilterUnfinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	want(t, "true", New().Run(ctx, "a", `true`, event(`{}`)), Unfinished, "canceled")
}
