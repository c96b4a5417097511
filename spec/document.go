package spec

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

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
	quoted  map[string]bool       // the answers of quotes
	extents map[*yaml.Node]extent // of the anchored nodes that have been resolved
}

// An extent is how large a node is once its aliases are written out.
type extent struct{ bytes, depth int }

func parse(name string, data []byte) *document {
	if len(data) > MaxFileSize {
		panic(&Error{File: name, Message: fmt.Sprintf("the file is larger than %d MiB; count and links describe many nodes in a line", MaxFileSize>>20)})
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	d := &document{name: name, extents: map[*yaml.Node]extent{}, quoted: map[string]bool{}}
	d.content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	d.lines = strings.Split(d.content, "\n")
	for decoder := yaml.NewDecoder(strings.NewReader(d.content)); ; {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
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

var (
	indentingTab = regexp.MustCompile(`^[ -]*\t`)
	noBreakSpace = regexp.MustCompile(`^([ -]*|[^#"']*:)\x{a0}`) // where the syntax needs a space
)

func (d *document) syntaxError(err error) *Error {
	var mistake *yaml.LoadError
	if !errors.As(err, &mistake) {
		return &Error{File: d.name, Message: err.Error()}
	}
	if mistake.Stage == yaml.ReaderStage {
		return &Error{File: d.name, Message: "this is not a text file in UTF-8, or in UTF-16 with a byte-order mark: " + mistake.Message}
	}
	e := d.errorAt(mistake.Mark.Line, mistake.Mark.Column, "invalid YAML: "+mistake.Message)
	noBreak := slices.IndexFunc(d.lines[:e.Line], noBreakSpace.MatchString)
	switch context := mistake.ContextMark; {
	case indentingTab.MatchString(e.Source):
		e.Column, e.Message = len(indentingTab.FindString(e.Source)), "YAML cannot be indented with tabs; use spaces"
	case strings.HasPrefix(e.Source, "```"):
		e.Message = "this line is Markdown, not YAML; remove it, and the one that closes it"
	case noBreak >= 0:
		e = d.errorAt(noBreak+1, 1+slices.Index([]rune(d.lines[noBreak]), '\u00a0'), "YAML does not take a no-break space for a space; retype it")
	case strings.Contains(e.Message, "mapping values are not allowed"):
		e.Message += `; check the indentation, and put a value that holds ": " in quotes or under a |`
	case strings.Contains(e.Message, "depth"):
		e.Message = fmt.Sprintf("this is nested more than %d deep", script.MaxDepth)
	case context.Line > 0 && context.Line != e.Line:
		e.Message += fmt.Sprintf(", %s that begins on line %d; check the indentation, brackets and quotes", mistake.ContextMsg, context.Line)
	}
	return e
}

// resolve replaces the aliases and merge keys under a node, and checks the limits.
func (d *document) resolve(place **yaml.Node, depth int) extent {
	n := *place
	e := extent{bytes: 1 + len(n.Value)}
	if n.Kind == yaml.AliasNode {
		var resolved bool
		if e, resolved = d.extents[n.Alias]; !resolved {
			d.failf(n, "this alias is inside its own anchor")
		}
		*place = n.Alias
	}
	if depth+e.depth > script.MaxDepth {
		d.failf(n, "this is nested more than %d deep", script.MaxDepth)
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		d.failf(n, "YAML reads %s as a tag, and the format has none; in code, write not in place of !", n.Tag)
	}
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 || !strings.Contains(n.Value, "#") {
		if i := strings.IndexRune(n.Value, '\uFFFD'); i >= 0 {
			panic(d.excerpt(n, 0, 0).Mistake(i, "this letter is not in UTF-8; save the file as UTF-8"))
		}
	}
	for i := range n.Content {
		child := n.Content[i]
		inner := d.resolve(&n.Content[i], depth+1)
		if e = (extent{e.bytes + inner.bytes, max(e.depth, inner.depth+1)}); e.bytes > 2*MaxFileSize {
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

func isEmpty(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isEmpty(n):
		return "empty"
	}
	return "a single value"
}

// items returns those of a list. Anything else is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case isEmpty(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

type pair struct {
	name       string
	key, value *yaml.Node
}

// pairs returns those of a mapping, which may be absent or empty.
func (d *document) pairs(n *yaml.Node) []pair {
	if isEmpty(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		d.failf(n, `this is %s; write lines of "key: value" here, with a space after each colon`, describe(n))
	}
	var pairs []pair
	for p := range slices.Chunk(n.Content, 2) {
		pairs = append(pairs, pair{p[0].Value, p[0], p[1]})
	}
	return pairs
}

func (d *document) text(n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode || n.Value == "" {
		d.failf(n, "a word or a number belongs here, and this is %s", describe(n))
	}
	return n.Value
}

// A section is a mapping whose keys the format fixes.
type section struct {
	*document
	node  *yaml.Node
	pairs []pair // with their names in the spelling with pipes
}

func (f *file) keyed(n *yaml.Node, keys []string) section { return f.section(n, f.pairs(n), keys) }

func (f *file) section(n *yaml.Node, pairs []pair, keys []string) section {
	for i := range pairs {
		p := &pairs[i]
		p.name = strings.Replace(p.name, "channel", "pipe", 1)
		if !slices.Contains(keys, p.name) {
			spelled := slices.Clone(keys)
			for i := range spelled {
				if f.channels || strings.Contains(p.key.Value, "chan") {
					spelled[i] = strings.Replace(spelled[i], "pipe", "channel", 1)
				}
			}
			f.failf(p.key, "unknown key %q%s", p.key.Value, script.Suggest(p.key.Value, spelled))
		}
		if channels := p.name != p.key.Value; strings.Contains(p.name, "pipe") {
			if f.spelling == nil {
				f.spelling, f.channels = p.key, channels
			} else if channels != f.channels {
				f.failf(p.key, "line %d says %s and this says %s; the two spellings number nodes differently, so keep to one", f.spelling.Line, f.spelling.Value, p.key.Value)
			}
		}
	}
	return section{f.document, n, pairs}
}

// get returns a key's value, or nil if it is absent or empty.
func (s section) get(key string) *yaml.Node {
	for _, p := range s.pairs {
		if p.name == key && !isEmpty(p.value) {
			return p.value
		}
	}
	return nil
}

func (s section) need(key string) *yaml.Node {
	n := s.get(key)
	if n == nil {
		s.failf(s.node, "the key %s is missing here, or empty", key)
	}
	return n
}
