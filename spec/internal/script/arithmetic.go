package script

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

const tooLarge = "this number does not fit in 64 bits"

var setOperations = map[syntax.Token]setOperation{
	syntax.PIPE: union, syntax.AMP: intersection, syntax.MINUS: difference, syntax.CIRCUMFLEX: symmetricDifference,
}

func (f *Frame) unary(at *Site, op syntax.Token, x Value) Value {
	n, isWhole := whole(x)
	float, isFloat := x.(Float)
	switch {
	case isWhole && op == syntax.TILDE:
		return ^n
	case isWhole:
		return f.onWhole(at, op, 0, n)
	case isFloat && op == syntax.MINUS:
		return -float
	case isFloat && op == syntax.PLUS:
		return float
	}
	f.Failf(at, "cannot compute %s %s", op, x.Type())
	return nil
}

func (f *Frame) binary(at *Site, op syntax.Token, x, y Value) Value {
	a, xIsInt := x.(Int)
	b, yIsInt := y.(Int)
	if xIsInt && yIsInt {
		return f.onWhole(at, op, a, b)
	}
	var result Value
	if rank(x) == numberRank && rank(y) == numberRank {
		result = f.onNumbers(at, op, x, y)
	} else {
		result = f.onContainers(at, op, x, y)
	}
	if result == nil {
		f.Failf(at, "cannot compute %s %s %s", x.Type(), op, y.Type())
	}
	return result
}

func (f *Frame) addWhole(at *Site, a, b Int) Int {
	sum := a + b
	if sum > a != (b > 0) {
		f.Failf(at, tooLarge)
	}
	return sum
}

func (f *Frame) onWhole(at *Site, op syntax.Token, a, b Int) Value {
	var result Int
	fits := true
	switch op {
	case syntax.PLUS:
		return f.addWhole(at, a, b)
	case syntax.MINUS:
		result = a - b
		fits = result < a == (b > 0)
	case syntax.STAR:
		result = a * b
		fits = a == 0 || result/a == b && (a != -1 || b != math.MinInt64)
	case syntax.AMP:
		result = a & b
	case syntax.PIPE:
		result = a | b
	case syntax.CIRCUMFLEX:
		result = a ^ b
	case syntax.LTLT, syntax.GTGT:
		if b < 0 {
			f.Failf(at, "a shift cannot be negative")
		}
		if op == syntax.GTGT {
			return a >> b
		}
		result = a << b
		fits = result>>b == a
	default:
		return f.divideWhole(at, op, a, b)
	}
	if !fits {
		f.Failf(at, tooLarge)
	}
	return result
}

// divideWhole rounds down, where Go rounds toward zero.
func (f *Frame) divideWhole(at *Site, op syntax.Token, a, b Int) Value {
	const exactInFloat = 1 << 53
	if b == 0 {
		f.Failf(at, "division by zero")
	}
	quotient, remainder := a/b, a%b
	if remainder != 0 && remainder < 0 != (b < 0) {
		quotient, remainder = quotient-1, remainder+b
	}
	switch {
	case op == syntax.PERCENT:
		return remainder
	case op == syntax.SLASHSLASH && b == -1:
		return f.onWhole(at, syntax.MINUS, 0, a)
	case op == syntax.SLASHSLASH:
		return quotient
	case a == 0 || max(a, b) < exactInFloat && min(a, b) > -exactInFloat:
		return Float(a) / Float(b)
	}
	nearest, _ := big.NewRat(int64(a), int64(b)).Float64()
	return Float(nearest)
}

// onNumbers returns nil if there is no such operation.
func (f *Frame) onNumbers(at *Site, op syntax.Token, x, y Value) Value {
	m, xIsWhole := whole(x)
	n, yIsWhole := whole(y)
	if xIsWhole && yIsWhole {
		result := f.onWhole(at, op, m, n)
		if is[Bool](x) && is[Bool](y) && (op == syntax.AMP || op == syntax.PIPE || op == syntax.CIRCUMFLEX) {
			return Bool(truth(result))
		}
		return result
	}
	a, _ := fraction(x)
	b, _ := fraction(y)
	switch op {
	case syntax.PLUS:
		return f.float(at, a+b)
	case syntax.MINUS:
		return f.float(at, a-b)
	case syntax.STAR:
		return f.float(at, a*b)
	case syntax.SLASH, syntax.SLASHSLASH, syntax.PERCENT:
		if b == 0 {
			f.Failf(at, "division by zero")
		}
		return f.float(at, divideFloats(op, a, b))
	}
	return nil
}

func divideFloats(op syntax.Token, a, b float64) float64 {
	if op == syntax.SLASH {
		return a / b
	}
	remainder := math.Mod(a, b)
	quotient := (a - remainder) / b
	if remainder != 0 && remainder < 0 != (b < 0) {
		quotient, remainder = quotient-1, remainder+b
	}
	if op == syntax.PERCENT {
		return math.Copysign(remainder, b)
	}
	nearest := math.Floor(quotient) // the division may have missed a whole number by a little
	if quotient-nearest > 0.5 {
		nearest++
	}
	return math.Copysign(nearest, a/b)
}

func (f *Frame) float(at *Site, x float64) Value {
	if math.IsNaN(x) {
		f.Failf(at, "the result is not a number")
	}
	return Float(x)
}

// onContainers returns nil if there is no such operation.
func (f *Frame) onContainers(at *Site, op syntax.Token, x, y Value) Value {
	onSets, isSetOperation := setOperations[op]
	switch {
	case op == syntax.PLUS:
		return f.concatenate(at, x, y)
	case op == syntax.STAR && rank(x) == numberRank:
		return f.repeat(at, y, x)
	case op == syntax.STAR:
		return f.repeat(at, x, y)
	case op == syntax.PERCENT && is[Text](x):
		return f.interpolate(at, string(x.(Text)), y)
	case op == syntax.PIPE && is[*Dict](x) && is[*Dict](y):
		a, b := x.(*Dict), y.(*Dict)
		return f.newDict(at, slices.Concat(a.keys, b.keys), slices.Concat(a.values, b.values))
	case !isSetOperation:
	case is[*Set](x) && is[*Set](y), is[view](x) && isSetLike(x), is[view](y) && isSetLike(y):
		return f.combine(at, onSets, x, y)
	}
	return nil
}

// allocate pays for so many new items.
func (f *Frame) allocate(at *Site, items int) {
	f.fit(at, items)
	f.Spend(at, items)
}

func (f *Frame) concatenate(at *Site, x, y Value) Value {
	switch {
	case is[Text](x) && is[Text](y):
		f.allocate(at, len(x.(Text))+len(y.(Text)))
		return x.(Text) + y.(Text)
	case is[Tuple](x) && is[Tuple](y), is[*List](x) && is[*List](y):
		f.allocate(at, size(x)+size(y))
		return like(x, slices.Concat(parts(x), parts(y)))
	}
	return nil
}

func (f *Frame) repeat(at *Site, items, count Value) Value {
	n, ok := whole(count)
	times := int(min(max(n, 0), MaxItems+1))
	switch {
	case ok && is[Text](items):
		f.allocate(at, times*len(items.(Text)))
		return Text(strings.Repeat(string(items.(Text)), times))
	case ok && (is[Tuple](items) || is[*List](items)):
		f.allocate(at, times*size(items))
		return like(items, slices.Repeat(parts(items), times))
	}
	return nil
}

// like makes a tuple if the model is one, and else a list.
func like(model Value, items []Value) Value {
	if is[Tuple](model) {
		return Tuple(items)
	}
	return &List{items}
}

// updated returns x op y, or changes x in place, as Python would, and returns nil.
func (f *Frame) updated(at *Site, op syntax.Token, x, y Value) Value {
	switch x := x.(type) {
	case Int:
		if y, ok := y.(Int); ok {
			return f.onWhole(at, op, x, y)
		}
		return f.binary(at, op, x, y)
	case *List:
		if op != syntax.PLUS && op != syntax.STAR {
			return f.binary(at, op, x, y)
		}
		f.change(at, x)
		if op == syntax.STAR {
			y = f.binary(at, op, x, y)
			x.Items = nil
		}
		f.extend(at, x, y)
	case *Set:
		f.change(at, x)
		if op == syntax.PIPE {
			f.addAll(at, x, y)
		} else {
			*x = *f.binary(at, op, x, y).(*Set)
		}
	case *Dict:
		if op != syntax.PIPE {
			return f.binary(at, op, x, y)
		}
		f.change(at, x)
		f.setKeys(at, x, y)
	default:
		return f.binary(at, op, x, y)
	}
	return nil
}
