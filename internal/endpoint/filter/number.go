package filter

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

const (
	maxUint64Digits = 20
	// slowFloatSteps is for the work on doubles that takes tens of microseconds.
	slowFloatSteps = 1000
)

// parseNumber returns a whole number as an integer if it fits in 64 bits, however it is spelled, and any other as a double.
func parseNumber(m *meter, literal string) ref.Val {
	digits, isWhole := wholeDigits(literal)
	if isWhole {
		signed, err := strconv.ParseInt(digits, 10, 64)
		if err == nil {
			return types.Int(signed)
		}
		m.spend(stepsPerValue)
		unsigned, err := strconv.ParseUint(digits, 10, 64)
		if err == nil {
			return types.Uint(unsigned)
		}
	}
	m.spend(stepsPerValue)
	double, _ := strconv.ParseFloat(literal, 64) // out of range, it is an infinity
	if len(literal) > 24 || math.Abs(double) < 1e-300 || math.IsInf(double, 0) {
		m.spend(slowFloatSteps)
	}
	return types.Double(double)
}

// wholeDigits spells a JSON number without a fraction or an exponent, if it is whole and not too long for an integer.
// It works on the text, since a double would lose the last digits of a long id.
func wholeDigits(literal string) (string, bool) {
	if !strings.ContainsAny(literal, ".eE") {
		return literal, len(literal) <= maxUint64Digits
	}
	unsigned := strings.TrimPrefix(literal, "-")
	sign := literal[:len(literal)-len(unsigned)]
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	integer, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(integer+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0", true
	}
	zeros := int64(len(digits) - len(significant) - len(fraction))
	if exponent != "" {
		power, _ := strconv.ParseInt(exponent, 10, 32) // out of range, it is the nearest that fits
		zeros += power
	}
	if zeros < 0 || zeros > int64(maxUint64Digits-len(significant)) {
		return "", false
	}
	return sign + significant + strings.Repeat("0", int(zeros)), true
}

// arithmetic is an operator for the operands that CEL refuses: numbers of two types, and integers that overflow.
type arithmetic struct {
	integers func(result, a, b *big.Int) *big.Int
	doubles  func(a, b float64) float64
	divides  bool
	// doubleSteps is what the operator may cost on doubles.
	doubleSteps int
}

var (
	addition       = arithmetic{integers: (*big.Int).Add, doubles: func(a, b float64) float64 { return a + b }}
	subtraction    = arithmetic{integers: (*big.Int).Sub, doubles: func(a, b float64) float64 { return a - b }}
	multiplication = arithmetic{integers: (*big.Int).Mul, doubles: func(a, b float64) float64 { return a * b }}
	division       = arithmetic{integers: (*big.Int).Quo, doubles: func(a, b float64) float64 { return a / b }, divides: true}
	remainder      = arithmetic{integers: (*big.Int).Rem, doubles: math.Mod, divides: true, doubleSteps: slowFloatSteps}
)

// extend returns CEL's operator, made to work on any two numbers.
func (op arithmetic) extend(standard function) function {
	return func(m *meter, a, b ref.Val) ref.Val {
		x, aIsNumber := toDouble(a)
		y, bIsNumber := toDouble(b)
		switch {
		case !aIsNumber || !bIsNumber:
			return standard(m, a, b)
		case a.Type() == types.DoubleType || b.Type() == types.DoubleType:
			m.spend(op.doubleSteps)
			return types.Double(op.doubles(x, y))
		case op.divides && y == 0:
			return standard(m, types.IntOne, types.IntZero)
		case a.Type() == b.Type():
			result := standard(m, a, b)
			if !types.IsError(result) {
				return result
			}
		}
		m.spend(errorSteps)
		return fromBig(op.integers(new(big.Int), toBig(a), toBig(b)))
	}
}

// negate extends CEL's unary minus to every integer.
func negate(standard function) function {
	return func(m *meter, a, _ ref.Val) ref.Val {
		if a.Type() != types.UintType && a != types.Int(math.MinInt64) {
			return standard(m, a, nil)
		}
		m.spend(errorSteps)
		return fromBig(new(big.Int).Neg(toBig(a)))
	}
}

func toDouble(value ref.Val) (float64, bool) {
	switch number := value.(type) {
	case types.Int:
		return float64(number), true
	case types.Uint:
		return float64(number), true
	case types.Double:
		return float64(number), true
	}
	return 0, false
}

func toBig(integer ref.Val) *big.Int {
	unsigned, isUnsigned := integer.(types.Uint)
	if isUnsigned {
		return new(big.Int).SetUint64(uint64(unsigned))
	}
	return big.NewInt(int64(integer.(types.Int)))
}

// fromBig gives a result the type that the same number would have in an event's data.
func fromBig(integer *big.Int) ref.Val {
	switch {
	case integer.IsInt64():
		return types.Int(integer.Int64())
	case integer.IsUint64():
		return types.Uint(integer.Uint64())
	}
	double, _ := integer.Float64()
	return types.Double(double)
}
