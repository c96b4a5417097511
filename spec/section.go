package spec

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dq/spec/internal/script"
)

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
	if n.Kind != yaml.ScalarNode || n.Value == "" || isEmpty(n) {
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

// named is keyed for something that its author names, such as a rule. One that is named after its
// own key and makes no sense is most likely a key of the one before it.
func (f *file) named(p pair, keys []string, what string) (s section) {
	mistake := attempt(func() { s = f.keyed(p.value, keys) })
	if mistake == nil {
		return s
	}
	if slices.Contains(keys, p.name) {
		f.failf(p.key, "%s is indented as if it named a %s; indent it further than the name of the %[2]s that it belongs to", p.name, what)
	}
	panic(mistake)
}

// refuseKey explains why the key of pairs[i] is not among the known ones.
func (f *file) refuseKey(pairs []pair, i int, known []string) {
	key := pairs[i].key
	switch {
	case i > 0 && pairs[i-1].value.Style&yaml.LiteralStyle != 0 && strings.Contains(key.Value, " "):
		panic(f.underIndented(key.Line, pairs[i-1].key.Value, pairs[i-1].key.Line))
	case slices.Contains(known, "rules") && slices.Contains(ruleKeys, key.Value):
		f.failf(key, "%s belongs in a rule; indent it further than the name of its rule", key.Value)
	}
	spelled := slices.Clone(known)
	for i := range spelled {
		if f.channels || strings.Contains(key.Value, "chan") {
			spelled[i] = strings.Replace(spelled[i], "pipe", "channel", 1)
		}
	}
	f.failf(key, "unknown key %q%s", key.Value, script.Suggest(key.Value, spelled))
}

func (f *file) section(n *yaml.Node, pairs []pair, keys []string) section {
	for i := range pairs {
		p := &pairs[i]
		p.name = strings.Replace(p.name, "channel", "pipe", 1)
		if !slices.Contains(keys, p.name) {
			f.refuseKey(pairs, i, keys)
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
