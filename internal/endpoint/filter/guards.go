package filter

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// The names of the guards, which no source can spell. A guard returns its last argument, or an error that does not print it.
const (
	keyGuard      = "@key"
	optionalGuard = "@optional"
	fieldGuard    = "@field"
	bindGuard     = "@bind"
)

// guardKey charges for hashing a key.
func guardKey(m *meter, key, _ ref.Val) ref.Val {
	switch key.(type) {
	case types.String, types.Int, types.Uint, types.Double, types.Bool:
		m.spend(2 + textLength(key)/bytesCopied)
		return key
	}
	return types.NewErr("a %s cannot be a key or an index", key.Type().TypeName())
}

func guardOptional(_ *meter, value, _ ref.Val) ref.Val {
	_, isOptional := value.(*types.Optional)
	if !isOptional {
		return types.NewErr("a %s is not an optional value", value.Type().TypeName())
	}
	return value
}

// guardField charges for copying a value into a protobuf message, such as google.protobuf.ListValue.
// The copy cannot be paused, so a high price in memory keeps it short.
func guardField(m *meter, value, _ ref.Val) ref.Val {
	m.spend(40 + textLength(value)/bytesScanned)
	m.allocate(4096 + 4*textLength(value))
	switch collection := value.(type) {
	case traits.Lister:
		for _, item := range items(collection) {
			guardField(m, item, nil)
		}
	case traits.Mapper:
		for key, item := range entries(collection) {
			guardField(m, key, nil)
			guardField(m, item, nil)
		}
	case *types.Optional:
		if collection.HasValue() {
			guardField(m, collection.GetValue(), nil)
		}
	}
	return value
}
