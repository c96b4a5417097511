package spec

import (
	"slices"

	"dq/spec/internal/script"
)

// A fieldValue is the name of a field, and an encoded value.
type fieldValue struct{ field, encoding string }

// A dispatch finds the rule for a message without running any condition. It serves where each rule
// only compares one field with a text of its own, as with message.kind == "ask".
type dispatch struct {
	field     string
	encodings []string // per rule; nil if the rules are not like that
	rules     []*rule
}

func newDispatch(rules []*rule) (d dispatch) {
	for _, r := range rules {
		if r.wants.field == "" || r.wants.field != rules[0].wants.field || slices.Contains(d.encodings, r.wants.encoding) {
			return dispatch{}
		}
		d = dispatch{r.wants.field, append(d.encodings, r.wants.encoding), rules}
	}
	return d
}

// find returns nil if the conditions have to be run.
func (d *dispatch) find(m script.Message) *rule {
	if d.encodings == nil {
		return nil
	}
	kind := m.Encoded(d.field)
	for i, encoding := range d.encodings {
		if kind == encoding {
			return d.rules[i]
		}
	}
	return nil
}
