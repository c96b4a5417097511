package spec

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dq/spec/internal/script"
)

// MaxFileSize is the most bytes in a file. Its aliases may expand it to twice that.
const MaxFileSize = 4 << 20

// A document is a file as a tree of YAML nodes, with its aliases and merge keys resolved.
type document struct {
	name    string
	content string
	lines   []string
	root    *yaml.Node
	bangs   map[place]bool        // where a tag could begin
	quoted  map[string]bool       // the answers of quotes
	extents map[*yaml.Node]extent // of the anchored nodes that have been resolved
}

// An extent is how large a node is once its aliases are written out.
type extent struct{ bytes, depth int }

// decode returns a file's text, in UTF-8 and with one kind of line end.
func decode(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
}

// directive12 is a line that the YAML library refuses, although what it reads is YAML 1.2.
var directive12 = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2\b`)

func parse(name, content string) *document {
	if len(content) > MaxFileSize {
		panic(&Error{File: name, Message: fmt.Sprintf("the file is larger than %d MiB; count and links describe many nodes in a line", MaxFileSize>>20)})
	}
	d := &document{name: name, content: content, extents: map[*yaml.Node]extent{}, quoted: map[string]bool{}}
	d.lines = strings.Split(d.content, "\n")
	d.bangs = findBangs(d.lines)
	decoder := yaml.NewDecoder(strings.NewReader(directive12.ReplaceAllString(content, "${1}1")))
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			panic(d.syntaxError(err))
		}
		if len(next.Content) == 0 || isEmpty(next.Content[0]) {
			continue
		}
		if d.root != nil {
			d.failf(&next, "a second document begins here; a file holds one protocol")
		}
		d.root = next.Content[0]
	}
	if d.root == nil {
		panic(&Error{File: name, Message: "the file is empty; it needs the keys templates and matrix"})
	}
	d.resolve(&d.root, 0)
	return d
}

// resolve replaces the aliases and merge keys under a node, and checks the limits.
func (d *document) resolve(holder **yaml.Node, depth int) extent {
	n := *holder
	e := extent{bytes: 1 + len(n.Value)}
	if n.Kind == yaml.AliasNode {
		anchored, resolved := d.extents[n.Alias]
		if !resolved {
			d.failf(n, "this alias is inside its own anchor")
		}
		e, *holder = anchored, n.Alias
	}
	if depth+e.depth > script.MaxDepth {
		d.failf(n, "this is nested more than %d deep", script.MaxDepth)
	}
	d.checkTag(n)
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 || !strings.Contains(n.Value, "#") {
		if i := strings.IndexRune(n.Value, '\uFFFD'); i >= 0 {
			panic(d.excerpt(n, 0, 0).Mistake(i, "this letter is not in UTF-8; save the file as UTF-8"))
		}
	}
	for i := range n.Content {
		child := n.Content[i]
		inner := d.resolve(&n.Content[i], depth+1)
		e = extent{e.bytes + inner.bytes, max(e.depth, inner.depth+1)}
		if e.bytes > 2*MaxFileSize {
			d.failf(child, "aliases expand the file to more than %d MiB", 2*MaxFileSize>>20)
		}
	}
	if n.Kind == yaml.MappingNode {
		d.merge(n)
	}
	if n.Anchor != "" {
		d.extents[n] = e
	}
	return e
}

// knownTags are those of YAML's core schema, each with the kind of node that it fits.
var knownTags = map[string]yaml.Kind{
	"!!str": yaml.ScalarNode, "!!int": yaml.ScalarNode, "!!float": yaml.ScalarNode, "!!bool": yaml.ScalarNode,
	"!!null": yaml.ScalarNode, "!!seq": yaml.SequenceNode, "!!map": yaml.MappingNode,
}

// checkTag refuses a tag that would be ignored. The library leaves no trace of a lone !, so that is sought in the text.
func (d *document) checkTag(n *yaml.Node) {
	tag := n.ShortTag()
	switch tagged := n.Style&yaml.TaggedStyle != 0; {
	case tagged && knownTags[tag] == n.Kind:
	case tagged && strings.HasPrefix(tag, "!!"):
		d.failf(n, "the tag %s means nothing here; remove it", tag)
	case tagged:
		d.failf(n, "YAML reads %s as a tag, and the format has none; in code, write not in place of !", n.Tag)
	case d.bangs[place{n.Line, n.Column}] && n.Kind != yaml.AliasNode:
		d.failf(n, "YAML reads ! as a tag, and the format has none; in code, write not in place of !")
	}
}

// A place is a line and a column, from 1.
type place struct{ line, column int }

// bangPattern matches a ! at the start of a node, with the anchor that may come before it.
var bangPattern = regexp.MustCompile(`(&[^\s&]+\s+)?!`)

func findBangs(lines []string) map[place]bool {
	bangs := map[place]bool{}
	for i, line := range lines {
		column, done := 1, 0
		for _, match := range bangPattern.FindAllStringIndex(line, -1) {
			column, done = column+utf8.RuneCountInString(line[done:match[0]]), match[0]
			bangs[place{i + 1, column}] = true
		}
	}
	return bangs
}

// merge refuses duplicate keys, and puts what each << stands for in its place.
func (d *document) merge(n *yaml.Node) {
	isMerge := func(key *yaml.Node) bool { return key.Value == "<<" && key.Style == 0 }
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			d.failf(key, "a key must be a name, and this is %s; if it is code, put it in quotes", describe(key))
		}
		if first := seen[key.Value]; first != nil && !isMerge(key) {
			advice := "rename or remove one"
			if slices.Contains(actionKeys, key.Value) {
				advice = "for several, write a list under actions, each item beginning with -"
			}
			d.failf(key, "the key %q is already on line %d; %s", key.Value, first.Line, advice)
		}
		seen[key.Value] = key
	}
	var content []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		if !isMerge(pair[0]) {
			content = append(content, pair...)
			continue
		}
		for _, merged := range items(pair[1]) {
			for _, p := range d.pairs(merged) {
				if seen[p.name] == nil {
					seen[p.name], content = p.key, append(content, p.key, p.value)
				}
			}
		}
	}
	n.Content = content
}
