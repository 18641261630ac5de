package store

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/uuid"
)

func TestIDIsAVersion7UUIDThatReadsBackAndSortsBySeq(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	previous := ID{Seq: 1}
	for range 10_000 {
		id := ID{previous.Seq + 1 + random.Int64N(1<<random.IntN(48)), random.Int64N(1 << saltBits)}
		u := id.UUID()
		if u.Version() != 7 || u.Variant() != uuid.RFC4122 || ParseID(strings.ToUpper(id.String())) != id || id.String() <= previous.String() {
			t.Fatalf("%+v is %s, which reads back as %+v, after %s", id, u, ParseID(id.String()), previous)
		}
		previous = id
	}
}

func TestForeignTextIsNoID(t *testing.T) {
	for _, text := range []string{"", "7", uuid.Nil.String(), uuid.Max.String(), "01a2d56a-724e-40e3-b234-0d4356be0171", "01a2d56a-724e-7fff-bfff-0d4356be0171"} {
		if id := ParseID(text); id != noID {
			t.Errorf("%q reads as %+v", text, id)
		}
	}
}

func FuzzTextNamesOnlyTheRowWhoseIDItSpells(f *testing.F) {
	own := ID{Seq: 1_800_000_000_123_456_789, Salt: 42}.String()
	for _, seed := range []string{own, strings.ToUpper(own), " " + own + "\n", own[:35], "ffffffff-ffff-7fff-bfff-ffffffffffff", "00000000-0000-7000-8000-000000000000"} {
		f.Add(seed, int64(1), int64(0))
	}
	f.Fuzz(func(t *testing.T, text string, seq, salt int64) {
		digits := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "-", "")) }
		if id := ParseID(text); id != noID && (id.Seq <= 0 || !strings.Contains(digits(text), digits(id.String()))) {
			t.Errorf("%q names %s", text, id)
		}
		if id := (ID{Seq: max(seq, 1), Salt: salt & (1<<saltBits - 1)}); ParseID(id.String()) != id {
			t.Errorf("%+v reads back as %+v", id, ParseID(id.String()))
		}
	})
}
