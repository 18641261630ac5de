package filter

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// plainCEL runs a filter with nothing but the library, as the first release did. It reports whether that gave an answer.
func plainCEL(t testing.TB, source string) (run func(data string) (Verdict, bool)) {
	t.Helper()
	checked, issues := plainEnv.Compile(source)
	var plan cel.Program
	err := issues.Err()
	if err == nil {
		plan, err = plainEnv.Program(checked, cel.CostLimit(20_000), cel.EvalOptions(cel.OptOptimize))
	}
	return func(text string) (Verdict, bool) {
		var data any
		if err != nil || json.Unmarshal([]byte(text), &data, plainNumbers) != nil {
			return Failed, false
		}
		value, _, failure := plan.Eval(map[string]any{"data": data, "event_type": "invoice.paid", "subject": "s"})
		if failure != nil {
			return Failed, false
		}
		passed, isBool := value.Value().(bool)
		if passed {
			return Passed, true
		}
		return Refused, isBool
	}
}

var plainEnv, _ = cel.NewEnv(
	cel.Variable("data", cel.DynType), cel.Variable("event_type", cel.StringType), cel.Variable("subject", cel.StringType),
	cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
)

var plainNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	digits, err := dec.ReadValue()
	if err != nil {
		return err
	}
	*v, err = strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		*v, err = strconv.ParseFloat(string(digits), 64)
	}
	return err
}))

const sample = `{"n":7,"x":2.5,"s":"h\u00e9llo","t":"2027-01-02T03:04:05Z","yes":true,"none":null,"l":[1,2,3],"e":[],"a-b":1,
	"o":{"a":1,"b":{"c":[1,"two"]}},"items":[{"k":"a","v":1},{"k":"b","v":2.5}],
	"wide":{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j":10,"k":11,"l":12,"m":13,"n":14,"o":15,"p":16,"q":17,"r":18}}`

func TestEveryPartOfTheLanguageKeepsItsMeaning(t *testing.T) {
	e := New()
	for source := range strings.Lines(strings.TrimSpace(`
		data.o == {"a": 1, "b": {"c": [1, "two"]}} && {"a": 1.0, "b": data.o.b} == data.o && data.o != data.wide
		data.wide.r == 18 && data.wide.a == 1 && !("z" in data.wide) && data.wide.all(k, data.wide[k] > 0)
		data.?nope.orValue(3) == 3 && data.?o.b.c[?5].or(optional.of(1)).value() == 1
		data.?n.optMap(n, n + 1).optFlatMap(n, optional.of(n * 2)) == optional.of(16)
		data.l.first().hasValue(1) && data.l.last().value() == 3 && !data.e.first().hasValue()
		[?data.?nope, ?data.?n] == [7] && {?"a": data.?nope, ?"b": data.?n} == {"b": 7}
		optional.unwrap([data.?n, data.?nope]) == [7] && [data.?n].unwrapOpt() == [7]
		!optional.ofNonZeroValue(data.e).hasValue() && optional.ofNonZeroValue(data.o).hasValue()
		type(data.l) == list && type(data.o) == map && type(data.n) == int && type(data.x) == double && type(1u + 1u) == uint
		type(data.none) == null_type && data.none == null && type(timestamp(data.t)) == google.protobuf.Timestamp
		timestamp(data.t) + duration("1h") > timestamp("2027-01-02T04:00:00Z") && timestamp(data.t).getHours("+02:00") == 5
		timestamp(data.t).getFullYear() == 2027 && duration("90m").getMinutes() == 90
		size(data.s) == 5 && data.s.size() == 5 && size(bytes(data.s)) == 6 && string(b"a" + b"b") == "ab"
		data.s.matches("^h.llo$") && matches(data.s, "l+") && data.s.matches(data.s) && !data.s.matches("^e|x$")
		data.s.contains("") && data.s.contains("llo") && data.s.startsWith("h") && data.s.endsWith("o") && data.s < "i"
		data.l + [4] == [1, 2, 3, 4] && data.l[1u] == 2 && data.l[data.l[0]] == 2 && data.l[data.l[data.n - 7] + 1] == 3
		data.l.exists_one(n, n == 2) && data.l.map(n, n > 1, n * 2) == [4, 6] && data.items.filter(i, i.v > 2)[0].k == "b"
		data.l.all(data, data > 0 && .data.yes) && data.l.map(n, data.l.map(m, n * m))[2][2] == 9
		(data.nope || true) && !(data.nope && false) && data.l.exists(n, 6 / (n - 1) == 3)
		(data.yes ? data.o : data.wide).b.c[1] == "two" && has(data.o.b.c) && !has(data.o.b.d)
		google.protobuf.Int64Value{value: data.n} == 7 && google.protobuf.DoubleValue{value: 2.5} == data.x
		google.protobuf.ListValue{values: data.l}[1] == 2.0 && google.protobuf.Struct{fields: data.o}.a == 1.0
		int("12") + int(data.x) == 14 && double("1.5") * data.x == 3.75 && uint(data.n) % 2u == 1u && bool("true")
		-9223372036854775808 < 0x7F && - -data.n == 7 && !!data.yes && r"\n" != '''\n''' && 7 / 2 == 3 // a comment
		[[[[[[[[data.n]]]]]]]][0][0][0][0][0][0][0][0] == 7 && {1: "a"}[data.l[0]] == "a"
	`)) {
		verdict, answered := plainCEL(t, source)(sample)
		if !answered || verdict != Passed {
			t.Errorf("%s: plain CEL gives %v", source, verdict)
		}
		want(t, source, e.Run(t.Context(), "a", source, event(sample)), Passed, "")
	}
}

// randomExpression fills each _ of a random form with a smaller expression.
func randomExpression(random *rand.Rand, depth int) string {
	forms := []string{
		"data.n", "data.x", "data.s", "data.l", "data.o", "data.e", "data.yes", "data.none", "data.nope", "data.items",
		"v", "v", "1", "0", "2.5", "7u", "'a'", "true", "null", "[]", "{}", "subject", "data.`a-b`",
	}
	if depth > 0 && random.IntN(5) > 0 {
		forms = []string{
			"_ == _", "(_ != _)", "(_ < _)", "(_ in _)", "_ + _", "_ * _", "(_ - _)", "_ / _", "_ % _", "-_", "!_", "(_ && _)", "_ || _",
			"(_ ? _ : _)", "[_, _]", "{'a': _}", "_[_]", "(_).a", "(_).?a.orValue(_)", "has((_).a)", "size(_)", "string(_)", "int(_)",
			"double(_)", "dyn(_)", "type(_)", "(_).exists(v, _)", "(_).all(v, _)", "(_).map(v, _)", "(_).filter(v, _)",
			"(_).contains(_)", "(_).matches(_)", "optional.of(_).optMap(v, _).value()",
		}
	}
	parts := strings.Split(forms[random.IntN(len(forms))], "_")
	for i := range len(parts) - 1 {
		parts[i] += randomExpression(random, depth-1)
	}
	return strings.Join(parts, "")
}

func TestRandomFiltersKeepTheAnswersOfPlainCEL(t *testing.T) {
	random, e, compared := rand.New(rand.NewPCG(1, 2)), New(), 0
	for range 6000 {
		source := fmt.Sprintf("data.l.exists(v, %s)", randomExpression(random, 3))
		if random.IntN(2) == 0 {
			source = fmt.Sprintf("[2].all(v, dyn(%s) == %s)", randomExpression(random, 2), randomExpression(random, 1))
		}
		got := e.Run(t.Context(), "a", source, event(sample))
		if strings.Contains(got.Reason, "internal error") {
			t.Errorf("%s: %s", source, got.Reason)
		}
		verdict, answered := plainCEL(t, source)(sample)
		if answered {
			compared++
			want(t, source, got, verdict, "")
		}
	}
	if compared < 300 {
		t.Errorf("only %d filters had an answer to compare", compared)
	}
}

func BenchmarkSimpleFilter(b *testing.B) {
	const source, data = `data.amount > 100 && data.currency == "eur"`, `{"id":"in_1","amount":150,"currency":"eur","lines":[{"sku":"a","n":2}]}`
	b.Run("Try", func(b *testing.B) {
		e := New()
		for b.Loop() {
			if e.Try("a", source, event(data)).Verdict != Passed {
				b.Fatal("it did not pass")
			}
		}
	})
	b.Run("plain CEL", func(b *testing.B) {
		run := plainCEL(b, source)
		for b.Loop() {
			run(data)
		}
	})
}
