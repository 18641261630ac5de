package filter

import (
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// function is a CEL function that reports its work. b is nil if it has one argument.
type function func(m *meter, a, b ref.Val) ref.Val

// meteredFunctions returns CEL's functions by name. It leaves out those that accept an error, which take constant time.
func meteredFunctions(env *cel.Env) (map[string]function, error) {
	all := map[string]function{}
	for name, declaration := range env.Functions() {
		bindings, err := declaration.Bindings()
		if err != nil {
			return nil, err
		}
		for _, binding := range bindings {
			if binding.Operator == name && !binding.NonStrict {
				all[name] = meteredFunction(name, standardFunction(binding))
			}
		}
	}
	all[operators.Equals] = func(m *meter, a, b ref.Val) ref.Val { return types.Bool(equal(m, a, b)) }
	all[operators.NotEquals] = func(m *meter, a, b ref.Val) ref.Val { return types.Bool(!equal(m, a, b)) }
	all[keyGuard] = guardKey
	all[optionalGuard] = guardOptional
	all[fieldGuard] = guardField
	all[bindGuard] = func(_ *meter, _, result ref.Val) ref.Val { return result }
	return all, nil
}

func standardFunction(binding *functions.Overload) function {
	return func(_ *meter, a, b ref.Val) ref.Val {
		switch {
		case binding.OperandTrait != 0 && !a.Type().HasTrait(binding.OperandTrait):
			return types.NewErr("no such overload: %s", binding.Operator)
		case b == nil && binding.Unary != nil:
			return binding.Unary(a)
		case b == nil:
			return binding.Function(a)
		case binding.Binary != nil:
			return binding.Binary(a, b)
		}
		return binding.Function(a, b)
	}
}

func meteredFunction(name string, standard function) function {
	switch name {
	case operators.Add:
		return addition.extend(concatenate(standard))
	case operators.Subtract:
		return subtraction.extend(standard)
	case operators.Multiply:
		return multiplication.extend(standard)
	case operators.Divide:
		return division.extend(standard)
	case operators.Modulo:
		return remainder.extend(standard)
	case operators.Negate:
		return negate(standard)
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals, overloads.StartsWith, overloads.EndsWith:
		return comparison(standard)
	case operators.In, operators.OldIn, overloads.DeprecatedIn:
		return membership(standard)
	case overloads.Contains:
		return contains(standard)
	case overloads.Matches:
		return matchesDynamic
	case overloads.Size:
		return size(standard)
	case overloads.TypeConvertString, overloads.TypeConvertBytes:
		return copying(standard)
	case "hasValue":
		return hasValue(standard)
	case "optional.unwrap", "unwrapOpt":
		return unwrap(standard)
	case "optional.of", "optional.ofNonZeroValue", "first", "last":
		return allocating(standard)
	case operators.LogicalNot, overloads.TypeConvertDyn, overloads.TypeConvertType, "value":
		return standard
	}
	return parsing(name, standard)
}

// textLength is the length of a string or of bytes, and 0 for any other value.
func textLength(value ref.Val) int {
	switch text := value.(type) {
	case types.String:
		return len(text)
	case types.Bytes:
		return len(text)
	}
	return 0
}

func comparison(standard function) function {
	return func(m *meter, a, b ref.Val) ref.Val {
		m.spend(min(textLength(a), textLength(b)) / bytesCopied)
		return standard(m, a, b)
	}
}

func size(standard function) function {
	return func(m *meter, a, b ref.Val) ref.Val {
		m.spend(textLength(a) / bytesScanned)
		return standard(m, a, b)
	}
}

func copying(standard function) function {
	return func(m *meter, a, b ref.Val) ref.Val {
		m.spend(4 + textLength(a)/bytesScanned)
		m.allocate(containerBytes + textLength(a))
		return standard(m, a, b)
	}
}

func allocating(standard function) function {
	return func(m *meter, a, b ref.Val) ref.Val {
		m.spend(2)
		m.allocate(containerBytes)
		return standard(m, a, b)
	}
}

// parsing meters the functions that may read a number, a time or a time zone from a string.
func parsing(name string, standard function) function {
	const maxLength = 16 << 10
	return func(m *meter, a, b ref.Val) ref.Val {
		length := textLength(a) + textLength(b)
		if length > maxLength {
			return types.NewErr("%s: the string is longer than %d bytes", name, maxLength)
		}
		m.spend(4 + length/2)
		switch {
		case textLength(b) > 0:
			m.spend(2000) // a time zone is read from a file
		case name == overloads.TypeConvertDouble && length > 0:
			m.spend(slowFloatSteps / 10)
		}
		return standard(m, a, b)
	}
}

// contains looks for the start of a long needle and then compares the rest, since
// strings.Contains may take time in the product of the two lengths, and cannot be paused.
func contains(standard function) function {
	const maxStart, window = 32, 64 << 10
	return func(m *meter, a, b ref.Val) ref.Val {
		if a.Type() != types.StringType || b.Type() != types.StringType {
			return standard(m, a, b)
		}
		text := string(a.(types.String))
		needle := string(b.(types.String))
		start := needle[:min(len(needle), maxStart)]
		for len(text) >= len(needle) {
			part := text[:min(len(text), window)]
			i := strings.Index(part, start)
			if i < 0 {
				m.spend(len(part) / bytesScanned)
				text = text[len(part)-len(start)+1:]
				continue
			}
			m.spend(1 + i/bytesScanned + len(needle)/bytesCopied)
			if strings.HasPrefix(text[i:], needle) {
				return types.True
			}
			text = text[i+1:]
		}
		return types.False
	}
}
