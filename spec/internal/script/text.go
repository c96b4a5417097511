package script

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// text returns a value that must be one.
func (f *Frame) text(at *Site, v Value) string {
	text, ok := v.(Text)
	if !ok {
		f.Failf(at, "%s is not text", Show(v))
	}
	f.Spend(at, len(text)/bytesPerOperation)
	return string(text)
}

func (f *Frame) newText(at *Site, text string) Text {
	f.allocate(at, len(text))
	return Text(text)
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

var textMethods = map[string]method[Text]{
	"startswith": {arity: takes(1, 1), run: hasAffix(strings.HasPrefix)},
	"endswith":   {arity: takes(1, 1), run: hasAffix(strings.HasSuffix)},
	"find":       {arity: takes(1, 3), run: func(c call, text Text) Value { return findText(c, text) }},
	"index": {arity: takes(1, 3), run: func(c call, text Text) Value {
		i := findText(c, text)
		if i < 0 {
			c.Failf(c.at, "the text does not hold %s", Show(c.args[0]))
		}
		return i
	}},
	"count": {arity: takes(1, 1), run: func(c call, text Text) Value {
		c.Spend(c.at, len(text))
		return Int(strings.Count(string(text), c.text(c.at, c.args[0])))
	}},
	"lower": {run: func(c call, text Text) Value { return c.newText(c.at, cases.Lower(language.Und).String(string(text))) }},
	"upper": {run: func(c call, text Text) Value { return c.newText(c.at, cases.Upper(language.Und).String(string(text))) }},
	"isdigit": {run: func(c call, text Text) Value {
		c.Spend(c.at, len(text))
		rest := strings.TrimFunc(string(text), unicode.IsDigit)
		if strings.ContainsFunc(rest, func(r rune) bool { return unicode.Is(unicode.No, r) }) {
			c.Failf(c.at, "isdigit does not know signs such as ² and ½")
		}
		return Bool(text != "" && rest == "")
	}},
	"strip": {arity: takes(0, 1), run: func(c call, text Text) Value {
		letters := c.optional(0, "", None)
		if letters == None {
			c.Spend(c.at, len(text))
			return Text(strings.TrimFunc(string(text), isSpace))
		}
		cutset := c.text(c.at, letters)
		c.Spend(c.at, len(text)*(1+len(cutset)/bytesPerOperation))
		return Text(strings.Trim(string(text), cutset))
	}},
	"split":   {arity: takes(0, 2, "sep", "maxsplit"), run: split},
	"join":    {arity: takes(1, 1), run: join},
	"replace": {arity: takes(2, 3), run: replace},
	"format":  {arity: takes(0, many, anyKeyword), run: format},
}

func hasAffix(has func(text, affix string) bool) func(call, Text) Value {
	return func(c call, text Text) Value {
		affixes, ok := c.args[0].(Tuple)
		if !ok {
			affixes = c.args
		}
		c.Spend(c.at, len(affixes))
		for _, affix := range affixes {
			if has(string(text), c.text(c.at, affix)) {
				return Bool(true)
			}
		}
		return Bool(false)
	}
}

func findText(c call, text Text) Int {
	letters, sought := c.letters(c.at, text), c.text(c.at, c.args[0])
	start, end := c.optional(1, "", None), c.optional(2, "", None)
	searched := c.between(c.at, len(letters), start, end, None)
	before, _, found := strings.Cut(string(letters[searched.start:][:searched.count]), sought)
	// Even the empty text is not found past the end.
	tooLate := searched.start > c.between(c.at, len(letters), None, end, None).count || start != None && c.integer(c.at, start) > len(letters)
	if !found || tooLate {
		return -1
	}
	return searched.start + Int(utf8.RuneCountInString(before))
}

func split(c call, text Text) Value {
	c.Spend(c.at, len(text))
	separator, cuts := c.optional(0, "sep", None), min(c.integer(c.at, c.optional(1, "maxsplit", Int(-1))), len(text))
	if cuts < 0 {
		cuts = len(text)
	}
	if separator == Text("") {
		c.Failf(c.at, "the separator is empty; write list(text) for the letters")
	}
	if separator != None {
		return &List{texts(strings.SplitN(string(text), c.text(c.at, separator), cuts+1))}
	}
	var words []Value
	for rest := strings.TrimLeftFunc(string(text), isSpace); rest != ""; {
		end := strings.IndexFunc(rest, isSpace)
		if end < 0 || len(words) == cuts {
			end = len(rest)
		}
		words, rest = append(words, Text(rest[:end])), strings.TrimLeftFunc(rest[end:], isSpace)
	}
	return &List{words}
}

func join(c call, separator Text) Value {
	var pieces []string
	length := 0
	for _, item := range c.Items(c.at, c.args[0]) {
		piece := c.text(c.at, item)
		c.Spend(c.at, 1)
		c.fit(c.at, length+len(piece))
		pieces, length = append(pieces, piece), length+len(piece)+len(separator)
	}
	return c.newText(c.at, strings.Join(pieces, string(separator)))
}

func replace(c call, text Text) Value {
	old, replacement := c.text(c.at, c.args[0]), c.text(c.at, c.args[1])
	times := strings.Count(string(text), old)
	if most := c.integer(c.at, c.optional(2, "", Int(-1))); most >= 0 {
		times = min(times, most)
	}
	c.Spend(c.at, len(text))
	c.allocate(c.at, len(text)+times*(len(replacement)-len(old)))
	return Text(strings.Replace(string(text), old, replacement, times))
}

// fillIn replaces each match of a pattern, given its groups.
func (f *Frame) fillIn(at *Site, text string, pattern *regexp.Regexp, fill func(groups []string) string) Text {
	f.Spend(at, sortWork*len(text))
	length := 0
	return f.newText(at, pattern.ReplaceAllStringFunc(text, func(match string) string {
		piece := fill(pattern.FindStringSubmatch(match))
		length += len(piece)
		f.fit(at, length)
		return piece
	}))
}

var bracesPattern = LazyPattern(`\{\{|\}\}|\{([\pL\pN_]*)(![rs])?\}|[{}]`)

func format(c call, text Text) Value {
	taken, numbered := 0, false
	return c.fillIn(c.at, string(text), bracesPattern(), func(groups []string) string {
		match, name := groups[0], groups[1]
		i, err := strconv.Atoi(name)
		var v Value
		switch {
		case match == "{{" || match == "}}":
			return match[:1]
		case len(match) == 1:
			c.Failf(c.at, `format takes only {}, {0} and {name}, and {{ for a brace; for decimals write "%%.2f" %% x`)
		case name == "":
			v = c.optional(taken, "", nil)
			taken++
		case err == nil:
			v, numbered = c.optional(i, "", nil), true
		default:
			v = c.keyword(name)
		}
		if v == nil || numbered && taken > 0 {
			c.Failf(c.at, "format has no value for %s; give one for each, and number all of them or none", match)
		}
		if groups[2] == "!r" {
			return c.repr(c.at, v)
		}
		return c.str(c.at, v)
	})
}

var percentPattern = regexp.MustCompile(`%%|%(\([^()]*\))?([srdioxXc]|(?:\.\d\d?)?[efgEFG])?`)

// interpolate is text % values.
func (f *Frame) interpolate(at *Site, text string, operand Value) Value {
	values, isTuple := operand.(Tuple)
	if !isTuple {
		values = Tuple{operand}
	}
	result := f.fillIn(at, text, percentPattern, func(groups []string) string {
		key, verb := groups[1], groups[2]
		switch {
		case groups[0] == "%%":
			return "%"
		case verb == "":
			f.Failf(at, "%% takes only such forms as %%s, %%d and %%.2f, with no width or flag")
		case key != "":
			values = nil
			return f.convert(at, verb, f.index(at, operand, Text(key[1:len(key)-1])))
		case len(values) == 0:
			f.Failf(at, "there are too few values for this text")
		}
		v := values[0]
		values = values[1:]
		return f.convert(at, verb, v)
	})
	if len(values) > 0 {
		f.Failf(at, "there are too many values for this text")
	}
	return result
}

// convert writes a value as a verb of % says.
func (f *Frame) convert(at *Site, verb string, v Value) string {
	x, isNumber := fraction(v)
	switch {
	case verb == "s":
		return f.str(at, v)
	case verb == "r":
		return f.repr(at, v)
	case verb == "c" && is[Text](v):
		return string(f.letter(at, v))
	case verb == "c":
		return string(f.chr(at, v))
	case !isNumber || math.IsInf(x, 0):
		f.Failf(at, "%%%s needs a number, not %s", verb, Show(v))
	case verb == "d" || verb == "i":
		return f.repr(at, f.truncate(at, v))
	case strings.Contains("oxX", verb):
		return fmt.Sprintf("%"+verb, f.integer(at, v))
	case len(verb) == 1:
		verb = ".6" + verb
	}
	return fmt.Sprintf("%"+verb, x)
}

func (f *Frame) letter(at *Site, v Value) rune {
	letters := []rune(f.text(at, v))
	if len(letters) != 1 {
		f.Failf(at, "%s is not one letter", Show(v))
	}
	return letters[0]
}

func (f *Frame) chr(at *Site, v Value) Text {
	code := f.integer(at, v)
	if code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		f.Failf(at, "%d is not the code of a letter", code)
	}
	return Text(rune(code))
}
