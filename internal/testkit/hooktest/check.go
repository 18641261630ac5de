package hooktest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Equal ends the test unless got is want.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// SameOrder ends the test at the first item that differs.
func SameOrder(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		Equal(t, fmt.Sprint(what, ", item ", i), got[i], want[i])
	}
	Equal(t, what+", length", len(got), len(want))
}

// SameSet is [SameOrder] for lists in any order.
func SameSet(t *testing.T, what string, got, want []string) {
	t.Helper()
	SameOrder(t, what, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// Contains ends the test unless got contains part.
func Contains(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Fatalf("%s: %q lacks %q", what, got, part)
	}
}
