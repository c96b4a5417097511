package script

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// longestShown is the most bytes of a value in an error.
const longestShown = 40

// Show describes a value in an error, briefly.
func Show(v Value) string {
	switch {
	case is[*iterator](v):
		return "an iterator"
	case IsIterable(v):
		return "a " + v.Type()
	}
	return Shorten(Format(v), longestShown)
}

// Shorten cuts a text to about so many bytes.
func Shorten(text string, longest int) string {
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// Format writes a key or a stored value as Python would, but with the double quotes of traces.
func Format(v Value) string {
	return string(printer{quote: strconv.Quote}.append(nil, v, 0))
}

// repr is Python's.
func (f *Frame) repr(at *Site, v Value) string {
	return string(printer{f, at, pythonQuote}.append(nil, v, 0))
}

// str is Python's.
func (f *Frame) str(at *Site, v Value) string {
	if text, ok := v.(Text); ok {
		return string(text)
	}
	return f.repr(at, v)
}

// A printer with a frame checks the value against the limits.
type printer struct {
	frame *Frame
	at    *Site
	quote func(string) string
}

func (p printer) append(dst []byte, v Value, depth int) []byte {
	if p.frame != nil {
		p.frame.fit(p.at, len(dst))
		depth = p.frame.descend(p.at, depth, containerWork)
	}
	switch v := v.(type) {
	case none:
		return append(dst, "None"...)
	case Bool:
		if v {
			return append(dst, "True"...)
		}
		return append(dst, "False"...)
	case Int:
		return strconv.AppendInt(dst, int64(v), 10)
	case Float:
		return append(dst, formatFloat(float64(v))...)
	case Text:
		return append(dst, p.quote(string(v))...)
	case *Node:
		return append(dst, v.Name...)
	case Message:
		var fields []string
		for name, value := range v.All() {
			fields = append(fields, name+"="+string(p.append(nil, value, depth)))
		}
		return append(dst, "message("+strings.Join(fields, ", ")+")"...)
	case Tuple:
		if len(v) == 1 {
			return p.items(dst, "(", v, nil, ",)", depth)
		}
		return p.items(dst, "(", v, nil, ")", depth)
	case *List:
		return p.items(dst, "[", v.Items, nil, "]", depth)
	case *Set:
		if len(v.keys) == 0 {
			return append(dst, "set()"...)
		}
		return p.items(dst, "{", v.keys, nil, "}", depth)
	case *Dict:
		return p.items(dst, "{", v.keys, v.values, "}", depth)
	}
	p.frame.Failf(p.at, "%s cannot be written as text; take list(...) of it first", Show(v))
	return nil
}

// items writes each, and after it its value if there are values.
func (p printer) items(dst []byte, opening string, items, values []Value, closing string, depth int) []byte {
	dst = append(dst, opening...)
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = p.append(dst, item, depth)
		if len(values) > 0 {
			dst = p.append(append(dst, ": "...), values[i], depth)
		}
	}
	return append(dst, closing...)
}

func formatFloat(x float64) string {
	switch magnitude := math.Abs(x); {
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case magnitude >= 1e16 || magnitude < 1e-4 && x != 0:
		return strconv.FormatFloat(x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func pythonQuote(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	out := []byte{byte(quote)}
	for _, r := range text {
		switch named := strings.IndexRune("\n\r\t", r); {
		case r == quote || r == '\\':
			out = append(out, '\\', byte(r))
		case named >= 0:
			out = append(out, '\\', "nrt"[named])
		case unicode.IsPrint(r):
			out = append(out, string(r)...)
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return string(out) + string(quote)
}
