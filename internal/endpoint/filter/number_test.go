package filter

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNumbersOfAnyTypeMix(t *testing.T) {
	const data = `{"a":150,"half":1.5,"id":9007199254740993.0,"long":18446744073709551615,"max":9223372036854775807,"huge":1e999999999999}`
	e := New()
	for _, source := range []string{
		`data.a * 1.2 > 100`, `(data.a * 2) * 1.2 == 360`, `data.half + 1 == 2.5`, `data.a / 4 == 37`, `data.a / 4.0 == 37.5`,
		`data.a % 7 == 3`, `data.half % 1 == 0.5`, `data.a % 0.75 == 0`, `size(data) * 0.5 == 3`, `data.a + 1u == 151`,
		`data.a in [150.0]`, `data.half * 2 in [3]`, `string(data.a) == "150"`,
		`data.id == 9007199254740993`, `data.id != 9007199254740992`,
		`data.long == 18446744073709551615u`, `data.long != 18446744073709551614u`, `data.long - 1 == 18446744073709551614u`,
		`string(data.max + 1) == "9223372036854775808"`, `data.max * data.max > 8.5e37`, `-data.long < 0`, `1u - 2u == -1`,
		`-(-data.max - 1) > data.max`, `data.huge > data.long`,
	} {
		want(t, source, e.Run(t.Context(), "a", source, event(data)), Passed, "")
	}
	want(t, "a division", e.Run(t.Context(), "a", `data.long / 0 > 1`, event(data)), Failed, "division by zero")
	want(t, "a remainder", e.Run(t.Context(), "a", `data.a % 0 > 1`, event(data)), Failed, "modulus by zero")
}

// respell writes a whole number with trailing zeros, and its point anywhere.
func respell(random *rand.Rand, number string) string {
	digits, negative := strings.CutPrefix(number, "-")
	point := 1 + random.IntN(len(digits))
	spelled := digits[:point] + "." + digits[point:] + strings.Repeat("0", 1+random.IntN(3))
	spelled += fmt.Sprintf([]string{"e%d", "E+%d"}[random.IntN(2)], len(digits)-point)
	if random.IntN(4) == 0 && digits != "0" {
		spelled = digits + "00e-2"
	}
	if negative {
		return "-" + spelled
	}
	return spelled
}

func TestTheSpellingOfANumberChangesNoResult(t *testing.T) {
	random, e := rand.New(rand.NewPCG(3, 4)), New()
	whole := func() string {
		if random.IntN(2) == 0 {
			return fmt.Sprint(random.Uint64() >> random.IntN(64))
		}
		return fmt.Sprint(-random.Int64() >> random.IntN(64))
	}
	forms := []string{
		"@.a + @.b", "@.a - @.b", "@.a * @.b", "@.a / @.b", "@.a % @.b", "-@.a", "@.a * 1.2", "(@.a * 2) * 1.2", "@.a < @.b",
		"@.a in [@.b, 1]", "@.a", "double(@.a)", "type(@.a) == int",
	}
	for range 300 {
		a, b := whole(), whole()
		data := fmt.Sprintf(`{"plain":{"a":%s,"b":%s},"other":{"a":%s,"b":%s},"text":"%[1]s"}`, a, b, respell(random, a), respell(random, b))
		want(t, data, e.Run(t.Context(), "a", `string(data.other.a) == data.text`, event(data)), Passed, "")
		for _, form := range forms {
			source := fmt.Sprintf("data.plain.b == 0 || string(%s) == string(%s)", strings.ReplaceAll(form, "@", "data.plain"), strings.ReplaceAll(form, "@", "data.other"))
			want(t, form+" on "+data, e.Run(t.Context(), "a", source, event(data)), Passed, "")
		}
	}
}
