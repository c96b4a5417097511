package spec

import (
	"cmp"
	"strings"

	"dq/model"
	"dq/spec/internal/script"
)

// How much of a violated property is shown.
const shownNodes, shownLetters = 6, 60

// explain gives the part of a property's condition that is false, and the variables that it reads.
func (s *system) explain(p *property, nodes []*model.Node) string {
	e := s.falsePart(p, nodes)
	text := script.Shorten(e.text, 2*shownLetters) + " is false"
	if p.kind == model.Finally {
		text = "nothing more can happen, and " + text
	}
	var shown []string
	for _, n := range nodes {
		r := e.readings[n.ID]
		if r == nil || len(r.variables) == 0 && !r.phase {
			continue
		}
		if len(shown) == shownNodes {
			shown = append(shown, "…")
			break
		}
		shown = append(shown, r.show(n))
	}
	if shown != nil {
		text += " (" + strings.Join(shown, ", ") + ")"
	}
	return text
}

// falsePart returns the first conjunct that is false, or else the whole condition.
func (s *system) falsePart(p *property, nodes []*model.Node) *evaluator {
	views := make([]string, len(nodes))
	for _, part := range p.conjuncts {
		e := s.newEvaluator(part)
		for i, n := range nodes {
			views[i] = e.view(n)
		}
		if !e.evaluate(views) {
			return e
		}
	}
	return s.newEvaluator(p.condition)
}

func (r *reading) show(n *model.Node) string {
	h := n.Host().(*host)
	var values []string
	if r.phase && n.Phase != model.Idle {
		values = append(values, n.Phase.String())
	}
	for _, i := range r.variables {
		v := h.plainVariable(i)
		values = append(values, v.Name+"="+script.Shorten(model.Format(v.Value), shownLetters))
	}
	return h.node.name + " " + cmp.Or(strings.Join(values, " "), "idle")
}
