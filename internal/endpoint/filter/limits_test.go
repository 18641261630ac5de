package filter

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// impatient returns an engine whose last time limit is short, so that tests which reach it are too.
func impatient() *Engine {
	e := New()
	e.scheduler.classes[1].time = 50 * time.Millisecond
	e.scheduler.classes[2].time = 200 * time.Millisecond
	return e
}

// allocatedMiB is all the memory that some work asks for, garbage included.
func allocatedMiB(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

var (
	longText = `{"input":{"text":"` + strings.Repeat("a", 1<<20-30) + `"}}`
	// hugeList is a list of one item, which holds 2^60 numbers and takes no memory.
	hugeList = "[1]" + strings.Repeat(".map(a, [a, a])", 60)
)

func TestWorkWithoutEndIsStopped(t *testing.T) {
	e := impatient()
	for _, c := range []struct{ source, data string }{
		{`data.input.text.matches("[a-z]{1000}!")`, longText},
		{`data.input.text.matches("[a-z]{1000}" + "!") || true`, longText},
		{`(data.input.text + data.input.text + data.input.text).contains(data.input.text + "!")`, longText},
		{`data.all(a, data.all(b, a == b))`, array("0", 100_000)},
		{`data.all(a, !(1 in data))`, array("0", 100_000)},
		{hugeList + `.all(a, a == a)`, `{}`},
		{hugeList + `.all(a, a in [a])`, `{}`},
		{hugeList + `.all(a, {"k": optional.of(a)} != {"k": optional.of(a)})`, `{}`},
		{hugeList + `.all(a, optional.of(a).hasValue(a))`, `{}`},
	} {
		want(t, c.source, e.Try("a", c.source, event(c.data)), Unfinished, "")
		want(t, c.source, e.Run(t.Context(), "a", c.source, event(c.data)), Unfinished, "more than 200ms")
	}
}

func TestAnErrorDoesNotPrintAHugeValue(t *testing.T) {
	e := New()
	for _, use := range []string{`data[a]`, `{a: true}[1]`, `[?a][0]`, `{?"k": a}.k`, `optional.unwrap([a])[0]`, `string(a) == ""`, `a + 1 == 1`, `a.b`, `a[a]`, `a`} {
		want(t, use, e.Run(t.Context(), "a", hugeList+".all(a, "+use+")", event(`{}`)), Failed, "")
	}
}

func TestValuesThatAFilterBuildsAreBounded(t *testing.T) {
	// Each variable is first used in a call that gives a number.
	held := strings.Repeat(`optional.of(data + data).optMap(a, size(a) > 0 && `, 30) + "true" + strings.Repeat(").value()", 30)
	e := New()
	for _, c := range []struct{ source, data string }{
		{`["ab"]` + strings.Repeat(".map(a, a + a)", 60) + `.all(a, size(a) > 0)`, `{}`},
		{`[[1]]` + strings.Repeat(".map(a, a + a)", 60) + `.all(a, size(a) > 0)`, `{}`},
		{`data.map(a, data.map(b, {"b": b})).size() > 0`, array("0", 100_000)},
		{`data.l.map(a, bytes(data.s)).size() > 0`, fmt.Sprintf(`{"l":%s,"s":%q}`, array("0", 10_000), strings.Repeat("a", 500_000))},
		{hugeList + `.all(a, size(google.protobuf.ListValue{values: a}) > 0)`, `{}`},
		{held, `"` + strings.Repeat("a", 1<<20-2) + `"`},
	} {
		took := allocatedMiB(func() {
			want(t, c.source, e.Run(t.Context(), "a", c.source, event(c.data)), Unfinished, "40 MiB of memory")
		})
		if took > 400 {
			t.Errorf("%.60s took %d MiB", c.source, took)
		}
	}
}

func TestALargePatternIsRefusedBeforeItIsCompiled(t *testing.T) {
	e := New()
	for _, pattern := range []string{
		strings.Repeat(".{1000}", 570),
		strings.Repeat("(a?)", 1000),
		"(?i)" + strings.Repeat("[B-\U0001e942]", 800),
		"(?i)" + strings.Repeat(`[B-\x{1e942}]`, 300),
		"[" + strings.Repeat(`\pL`, 1300) + "]",
	} {
		took := allocatedMiB(func() {
			err := e.Check(t.Context(), "a", `subject.matches(r"`+pattern+`")`)
			if !strings.Contains(fmt.Sprint(err), "too large") {
				t.Errorf("%.40s: %v", pattern, err)
			}
			data := `"` + strings.ReplaceAll(pattern, `\`, `\\`) + `"`
			want(t, pattern, e.Run(t.Context(), "a", `subject.matches(data)`, event(data)), Unfinished, "too large")
		})
		if took > 32 {
			t.Errorf("%.40s took %d MiB", pattern, took)
		}
	}
	many := strings.Repeat(`subject.matches(".{1000}") || `, 100) + "true"
	want(t, "many patterns", e.Run(t.Context(), "a", many, event(`{}`)), Unfinished, "too large")
	want(t, "a usual one", e.Run(t.Context(), "a", `subject.matches(r"(?i)^[\pL\pN а-я]{1,255}$")`, event(`{}`)), Passed, "")
}

// hardSources are those on which CEL's parser or type checker, left alone, takes exponential or cubic time.
func hardSources() []string {
	nest := func(open, middle, end string, depth int) string {
		return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
	}
	return []string{
		"[1]" + strings.Repeat(".map(a,{a:a})", 100) + "==[]",
		"optional.of(1)" + strings.Repeat(".optMap(a,{a:a})", 100) + ".hasValue()",
		"[1].all(a," + nest("[{a:a}].all(a,", "true", ")", 100) + ")",
		strings.Repeat(nest("[", "1", "]", 200)+"==", 9) + "[]",
		strings.Repeat(nest("type(", "1", ")", 200)+"==", 2) + "int",
		nest("{1:", "1", "}", 240) + "=={}",
		nest("(", "true", ")", 2000),
		strings.Repeat("(", 4096),
		strings.Repeat("[{(a?", 800),
		strings.Repeat("-", 4000) + "1>0",
		strings.Repeat("data"+strings.Repeat(".a", 240)+"||", 8) + "true",
		strings.Repeat("nope"+strings.Repeat(".a", 240)+"||", 8) + "true",
		"data" + strings.Repeat(".a", 2000),
		"data" + strings.Repeat("+data", 800),
		strings.Repeat("[]+[]==[]||", 370) + "true",
		strings.Repeat("a||", 1300) + "a",
		strings.Repeat("a.b()||", 580) + "a",
		"[" + strings.Repeat("1<1,", 1000) + "]==[]",
	}
}

func TestNoSourceIsHardToCompile(t *testing.T) {
	e := New()
	for _, source := range hardSources() {
		var err error
		took := allocatedMiB(func() { err = e.Check(t.Context(), "a", source) })
		if took > 32 || strings.Contains(fmt.Sprint(err), "it needs more than") {
			t.Errorf("%.60s took %d MiB: %v", source, took, err)
		}
	}
}

func TestAnEventKeepsNoLargeDataAfterARun(t *testing.T) {
	e, small, large := New(), event(`[{}]`), event(array("{}", 349_000))
	want(t, "small", e.Run(t.Context(), "a", `size(data) > 0`, small), Passed, "")
	want(t, "large", e.Run(t.Context(), "a", `size(data) > 0`, large), Passed, "")
	if small.data == nil || large.data != nil {
		t.Error("only the small event should keep its decoded data")
	}
}

func TestAFullCacheDropsTheFiltersOfTheAccountThatHasMost(t *testing.T) {
	e := New()
	e.programs = newCache(100_000)
	e.Run(t.Context(), "modest", `true`, event(`{}`))
	for i := range 200 {
		e.Run(t.Context(), "greedy", fmt.Sprint("data == ", i), event(`{}`))
	}
	_, modestKept := e.programs.get("modest", `true`)
	_, greedyKept := e.programs.get("greedy", `data == 0`)
	if !modestKept || greedyKept || e.programs.bytes > 100_000 {
		t.Errorf("kept the modest account's: %v, the greedy one's first: %v, in %d bytes", modestKept, greedyKept, e.programs.bytes)
	}
}
