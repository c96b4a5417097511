package spec

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"dq/spec/internal/script"
)

var (
	wholePattern = regexp.MustCompile(`^[-+]?([0-9][0-9_]*|0[xob][0-9a-fA-F_]+)$`)
	floatPattern = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)[eE][-+]?[0-9]+$`)
)

// scalar reads a value that stands for itself.
func (d *document) scalar(n *yaml.Node) script.Value {
	if n.Kind != yaml.ScalarNode {
		d.failf(n, "a single value belongs here, and this is %s", describe(n))
	}
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return script.None
	case tag == "!!int" || n.Style == 0 && wholePattern.MatchString(n.Value):
		return d.wholeNumber(n)
	case tag == "!!float" || n.Style == 0 && floatPattern.MatchString(n.Value):
		var x float64
		if n.Decode(&x) != nil || math.IsNaN(x) {
			d.failf(n, "%s is not a number that fits in 64 bits; if it is text, put it in quotes", n.Value)
		}
		return script.Float(x)
	case tag == "!!bool":
		var b bool
		if n.Decode(&b) != nil {
			d.failf(n, "%q is neither true nor false", n.Value)
		}
		return script.Bool(b)
	case n.Style != 0:
		return script.Text(n.Value)
	}
	return d.word(n)
}

// wholeNumber reads 010 as ten, as the command line does, where the YAML library would read eight.
func (d *document) wholeNumber(n *yaml.Node) script.Int {
	base := 10
	if strings.ContainsAny(n.Value, "xobXOB") {
		base = 0
	}
	number, err := strconv.ParseInt(strings.ReplaceAll(n.Value, "_", ""), base, 64)
	if err != nil {
		d.failf(n, "this is not a whole number that fits in 64 bits; if it is text, put it in quotes")
	}
	return script.Int(number)
}

// word reads text that has no quotes.
func (d *document) word(n *yaml.Node) script.Value {
	// Python's YAML reads yes and no as booleans, and Python's users write None.
	meant, special := map[string]script.Value{
		"yes": script.Bool(true), "on": script.Bool(true), "no": script.Bool(false), "off": script.Bool(false),
	}[strings.ToLower(n.Value)]
	if !special && n.Value != "None" {
		return script.Text(n.Value)
	}
	switch quoted := d.quotes(n.Value); {
	case special && quoted:
		d.failf(n, "%s may mean %s or the text %q, which the file also has; write %[2]s, or put it in quotes", n.Value, script.Format(meant), n.Value)
	case special:
		return meant
	case quoted:
		return script.Text(n.Value)
	}
	return script.None
}

// quotes reports whether the file has a word in quotes anywhere.
func (d *document) quotes(word string) bool {
	found, known := d.quoted[word]
	if !known {
		found = strings.Contains(d.content, `"`+word+`"`) || strings.Contains(d.content, "'"+word+"'")
		d.quoted[word] = found
	}
	return found
}
