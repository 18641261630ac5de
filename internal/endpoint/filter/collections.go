package filter

import (
	"iter"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A list can hold one value many times, so a filter can build in a few steps a value that takes years to walk.
// The functions here replace those of CEL that walk a value.

func length(collection traits.Sizer) int { return int(collection.Size().(types.Int)) }

// items ranges over a list.
func items(l traits.Lister) iter.Seq2[int, ref.Val] {
	return func(yield func(int, ref.Val) bool) {
		for i := range length(l) {
			if !yield(i, l.Get(types.Int(i))) {
				return
			}
		}
	}
}

// entries ranges over the keys and values of a map.
func entries(mapper traits.Mapper) iter.Seq2[ref.Val, ref.Val] {
	return func(yield func(ref.Val, ref.Val) bool) {
		types.ToFoldableMap(mapper).Fold(entryFolder(yield))
	}
}

type entryFolder func(key, value ref.Val) bool

func (f entryFolder) FoldEntry(key, value any) bool {
	return f(types.DefaultTypeAdapter.NativeToValue(key), types.DefaultTypeAdapter.NativeToValue(value))
}

func equal(m *meter, a, b ref.Val) bool {
	m.spend(1 + min(textLength(a), textLength(b))/bytesCopied)
	switch x := a.(type) {
	case types.String, types.Int, types.Bool:
		// The common cases skip the slower tests for an interface.
	case traits.Lister:
		y, isList := b.(traits.Lister)
		return isList && equalLists(m, x, y)
	case traits.Mapper:
		y, isMap := b.(traits.Mapper)
		return isMap && equalMaps(m, x, y)
	case *types.Optional:
		y, isOptional := b.(*types.Optional)
		if isOptional && x.HasValue() && y.HasValue() {
			return equal(m, x.GetValue(), y.GetValue())
		}
	}
	return types.Equal(a, b) == types.True
}

func equalLists(m *meter, a, b traits.Lister) bool {
	m.spend(2)
	if length(a) != length(b) {
		return false
	}
	for i, item := range items(a) {
		if !equal(m, item, b.Get(types.Int(i))) {
			return false
		}
	}
	return true
}

func equalMaps(m *meter, a, b traits.Mapper) bool {
	m.spend(4)
	if length(a) != length(b) {
		return false
	}
	for key, value := range entries(a) {
		m.spend(2 + textLength(key)/bytesCopied)
		other, found := b.Find(key)
		if !found || !equal(m, value, other) {
			return false
		}
	}
	return true
}

func membership(standard function) function {
	return func(m *meter, wanted, collection ref.Val) ref.Val {
		l, isList := collection.(traits.Lister)
		if !isList {
			m.spend(textLength(wanted) / bytesCopied)
			return standard(m, wanted, collection)
		}
		for _, item := range items(l) {
			if equal(m, wanted, item) {
				return types.True
			}
		}
		return types.False
	}
}

func hasValue(standard function) function {
	return func(m *meter, a, wanted ref.Val) ref.Val {
		optional, isOptional := a.(*types.Optional)
		if isOptional && wanted != nil && optional.HasValue() {
			return types.Bool(equal(m, optional.GetValue(), wanted))
		}
		return standard(m, a, wanted)
	}
}

// concatenate is + on anything but numbers. It copies lists, where CEL would link them and leave the cost to their readers.
func concatenate(standard function) function {
	return func(m *meter, a, b ref.Val) ref.Val {
		first, aIsList := a.(traits.Lister)
		second, bIsList := b.(traits.Lister)
		_, isAccumulator := a.(traits.MutableLister)
		switch {
		case !aIsList || !bIsList:
			bytes := textLength(a) + textLength(b)
			m.spend(bytes / bytesCopied)
			m.allocate(bytes)
			return standard(m, a, b)
		case isAccumulator:
			// The macros map and filter append in place, to a list that has room to spare.
			m.spend(2)
			m.allocate(slotBytes * 3 / 2)
			return standard(m, a, b)
		}
		total := length(first) + length(second)
		m.allocate(containerBytes + total*slotBytes)
		joined := &list{make([]ref.Val, 0, total)}
		for _, part := range []traits.Lister{first, second} {
			for _, item := range items(part) {
				m.spend(1)
				joined.items = append(joined.items, item)
			}
		}
		return joined
	}
}

func unwrap(standard function) function {
	return func(m *meter, a, _ ref.Val) ref.Val {
		optionals, isList := a.(traits.Lister)
		if !isList {
			return standard(m, a, nil)
		}
		m.allocate(listBytes(length(optionals)))
		values := &list{}
		for _, item := range items(optionals) {
			m.spend(1)
			optional, isOptional := item.(*types.Optional)
			if !isOptional {
				return guardOptional(m, item, nil)
			}
			if optional.HasValue() {
				values.items = append(values.items, optional.GetValue())
			}
		}
		return values
	}
}
