package script

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/syntax"
)

// A builtin is one of Python's functions.
type builtin struct {
	arity
	visits bool // it visits the items of its first argument at once, which may therefore be a generator
	run    func(c call) Value
}

var builtins = map[string]builtin{
	"abs":       {arity: takes(1, 1), run: abs},
	"all":       {arity: takes(1, 1), visits: true, run: func(c call) Value { return !finds(c, false) }},
	"any":       {arity: takes(1, 1), visits: true, run: func(c call) Value { return finds(c, true) }},
	"bool":      {arity: takes(0, 1), run: func(c call) Value { return Bool(truth(c.optional(0, "", None))) }},
	"chr":       {arity: takes(1, 1), run: func(c call) Value { return c.chr(c.at, c.args[0]) }},
	"dict":      {arity: takes(0, 1, anyKeyword), visits: true, run: makeDict},
	"enumerate": {arity: takes(1, 2, "start"), run: enumerate},
	"fail":      {arity: takes(0, many), run: fail},
	"float":     {arity: takes(0, 1), run: makeFloat},
	"int":       {arity: takes(0, 2, "base"), run: makeInt},
	"len":       {arity: takes(1, 1), run: func(c call) Value { return Int(c.length(c.at, c.args[0])) }},
	"list":      {arity: takes(0, 1), visits: true, run: func(c call) Value { return &List{c.itemsOfFirst()} }},
	"max":       {arity: takes(1, many, "key", "default"), visits: true, run: func(c call) Value { return extreme(c, syntax.GT) }},
	"min":       {arity: takes(1, many, "key", "default"), visits: true, run: func(c call) Value { return extreme(c, syntax.LT) }},
	"ord":       {arity: takes(1, 1), run: func(c call) Value { return Int(c.letter(c.at, c.args[0])) }},
	"pow":       {arity: takes(2, 2), run: pow},
	"range":     {arity: takes(1, 3), run: makeRange},
	"reversed":  {arity: takes(1, 1), run: reversed},
	"set":       {arity: takes(0, 1), visits: true, run: func(c call) Value { return c.newSet(c.at, c.itemsOfFirst()) }},
	"sorted":    {arity: takes(1, 1, "key", "reverse"), visits: true, run: func(c call) Value { return &List{sorted(c, c.itemsOfFirst())} }},
	"str":       {arity: takes(0, 1), run: func(c call) Value { return c.newText(c.at, c.str(c.at, c.optional(0, "", Text("")))) }},
	"sum":       {arity: takes(1, 2, "start"), visits: true, run: sum},
	"tuple":     {arity: takes(0, 1), visits: true, run: func(c call) Value { return Tuple(c.itemsOfFirst()) }},
	"zip":       {arity: takes(0, many), run: zip},
}

var lackingFunctions = map[string]string{
	"print":      "traces and logs show every variable and message",
	"map":        "write [f(x) for x in items]",
	"filter":     "write [x for x in items if condition]",
	"next":       "write [x for x in items if condition][0]",
	"iter":       "write list(items)",
	"round":      "write int(x + 0.5)",
	"divmod":     "write (x // y, x % y)",
	"frozenset":  "write tuple(sorted(items))",
	"repr":       "write str(x)",
	"isinstance": "test a field such as message.kind, or write x is None",
	"type":       "test a field such as message.kind, or write x is None",
	"hasattr":    `write "name" in message`,
	"getattr":    `write message.get("name", default)`,
	"open":       "a protocol cannot read files; pass values as parameters",
	"random":     forChance,
	"randint":    forChance,
	"randrange":  forChance,
	"choice":     forChance,
	"sleep":      forTime,
}

// lackingModules are those that people use without thinking of an import.
var lackingModules = map[string]string{
	"random": forChance,
	"time":   forTime,
	"math":   `write x // y to round down, -(-x // y) to round up, and float("inf")`,
}

const (
	forChance = "write choose(6) for a number below 6, or choose(items) for an item; the checker then tries each"
	forTime   = `a node has no clock; write set_timer("name", ticks), and a rule with timer: name`
)

// itemsOfFirst returns a new slice of the items of the first argument, if there is one.
func (c call) itemsOfFirst() []Value {
	if len(c.args) == 0 {
		return nil
	}
	return c.collect(c.at, c.args[0])
}

// finds reports whether some item is true, or false, as wanted.
func finds(c call, wanted bool) Bool {
	items := c.iterate(c.at, c.args[0])
	for item := items.next(); item != nil; item = items.next() {
		c.Spend(c.at, 1)
		if truth(item) == wanted {
			return true
		}
	}
	return false
}

func abs(c call) Value {
	if x, ok := c.args[0].(Float); ok {
		return Float(math.Abs(float64(x)))
	}
	n := Int(c.integer(c.at, c.args[0]))
	if n < 0 {
		return c.unary(c.at, syntax.MINUS, n)
	}
	return n
}

func makeDict(c call) Value {
	var keys, values []Value
	add := func(key, v Value) { keys, values = c.append(c.at, keys, key), append(values, v) }
	c.eachEntry(c.at, c.optional(0, "", Tuple{}), add)
	for i, v := range c.named {
		add(Text(c.keywords[i]), v)
	}
	return c.newDict(c.at, keys, values)
}

// eachEntry visits those of a dict, or the pairs in any other container.
func (f *Frame) eachEntry(at *Site, from Value, visit func(key, v Value)) {
	if d, ok := from.(*Dict); ok {
		from = view{d, itemsView}
	}
	pairs := f.iterate(at, from)
	for pair := pairs.next(); pair != nil; pair = pairs.next() {
		f.Spend(at, 1)
		entry := f.unpack(at, pair, 2)
		visit(entry[0], entry[1])
	}
}

// numeral returns a text as strconv takes it.
func numeral(text Text) string {
	return strings.ReplaceAll(strings.TrimFunc(string(text), isSpace), "_", "")
}

func makeFloat(c call) Value {
	v := c.optional(0, "", Int(0))
	x, ok := fraction(v)
	if text, isText := v.(Text); isText {
		c.Spend(c.at, len(text))
		parsed, err := strconv.ParseFloat(numeral(text), 64)
		x, ok = parsed, err == nil
	}
	if !ok {
		c.Failf(c.at, "%s is not a number", Show(v))
	}
	return c.float(c.at, x)
}

func makeInt(c call) Value {
	v, base := c.optional(0, "", Int(0)), c.optional(1, "base", nil)
	if base == nil && !is[Text](v) {
		return c.truncate(c.at, v)
	}
	radix := 10
	if base != nil {
		radix = c.integer(c.at, base)
	}
	text := c.text(c.at, v)
	c.Spend(c.at, len(text))
	n, err := strconv.ParseInt(numeral(Text(text)), radix, 64)
	if err != nil {
		c.Failf(c.at, "%s is not a whole number of 64 bits", Show(v))
	}
	return Int(n)
}

// truncate drops a number's decimals.
func (f *Frame) truncate(at *Site, v Value) Int {
	x, ok := v.(Float)
	if !ok {
		return Int(f.integer(at, v))
	}
	if x < math.MinInt64 || x >= math.MaxInt64 {
		f.Failf(at, tooLarge)
	}
	return Int(x)
}

func makeRange(c call) Value {
	const largest = 1 << 60 // so that no arithmetic on a range overflows
	bounds := [...]Int{0, 0, 1}
	for i, v := range c.args {
		bounds[i] = Int(c.integer(c.at, v))
		if bounds[i] < -largest || bounds[i] > largest {
			c.Failf(c.at, "%d is too large for a range", bounds[i])
		}
	}
	if len(c.args) == 1 {
		return newSpan(0, bounds[0], 1)
	}
	if bounds[2] == 0 {
		c.Failf(c.at, "a range's step cannot be 0")
	}
	return newSpan(bounds[0], bounds[1], bounds[2])
}

// A keyFunction is the key= of sorted, min or max. Code cannot get hold of one.
type keyFunction func(f *Frame, item Value) Value

func (keyFunction) Type() string { return "function" }

// keyOf applies the call's key=, if it has one.
func (c call) keyOf(item Value) Value {
	if key, ok := c.keyword("key").(keyFunction); ok {
		return key(c.Frame, item)
	}
	return item
}

func extreme(c call, beats syntax.Token) Value {
	items := cursor{items: c.args}
	if len(c.args) == 1 {
		items = c.iterate(c.at, c.args[0])
	}
	var bestKey Value
	best := c.keyword("default")
	for item := items.next(); item != nil; item = items.next() {
		c.Spend(c.at, 1)
		if key := c.keyOf(item); bestKey == nil || c.ordered(c.at, beats, key, bestKey, 0) {
			best, bestKey = item, key
		}
	}
	if best == nil {
		c.Failf(c.at, "there are no items to pick from; add default=...")
	}
	return best
}

// sorted sorts a slice in place, as the call's keywords say.
func sorted(c call, items []Value) []Value {
	type keyed struct{ key, item Value }
	rows := make([]keyed, len(items))
	for i, item := range items {
		rows[i] = keyed{c.keyOf(item), item}
	}
	before := syntax.LT
	if reverse := c.keyword("reverse"); reverse != nil && truth(reverse) {
		before = syntax.GT
	}
	c.Spend(c.at, sortWork*len(items))
	slices.SortStableFunc(rows, func(a, b keyed) int {
		if is[*Set](a.key) {
			c.Failf(c.at, "sets have no order to be sorted in; add key=sorted")
		}
		if c.ordered(c.at, before, a.key, b.key, 0) {
			return -1
		}
		if c.ordered(c.at, before, b.key, a.key, 0) {
			return 1
		}
		return 0
	})
	for i, row := range rows {
		items[i] = row.item
	}
	return items
}

func sum(c call) Value {
	total, items := c.optional(1, "start", Int(0)), c.iterate(c.at, c.args[0])
	for item := items.next(); item != nil; item = items.next() {
		c.Spend(c.at, 1)
		if n, ok := whole(item); ok {
			item = n
		}
		total = c.binary(c.at, syntax.PLUS, total, item)
	}
	return total
}

func pow(c call) Value {
	base, baseIsWhole := whole(c.args[0])
	exponent, exponentIsWhole := whole(c.args[1])
	if baseIsWhole && exponentIsWhole && exponent >= 0 {
		var result Value = Int(1)
		for range exponent {
			c.Spend(c.at, 1)
			result = c.binary(c.at, syntax.STAR, result, base)
		}
		return result
	}
	x, xIsNumber := fraction(c.args[0])
	y, yIsNumber := fraction(c.args[1])
	result := math.Pow(x, y)
	if !xIsNumber || !yIsNumber || math.IsInf(result, 0) {
		c.Failf(c.at, "cannot compute pow(%s, %s)", Show(c.args[0]), Show(c.args[1]))
	}
	return c.float(c.at, result)
}

func fail(c call) Value {
	words := []string{"it failed:"}
	for _, v := range c.args {
		words = append(words, c.str(c.at, c.storable(c.at, v)))
	}
	c.Failf(c.at, "%s", strings.TrimSuffix(strings.Join(words, " "), ":"))
	return nil
}
