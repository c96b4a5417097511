package explore

// A model may claim a canonical form (verifycanonical.go), and that some hosts are alike
// (verifysymmetry.go). Both are checked on the steps of single hosts, which are few, once a search
// has found no violation. A violation needs no such check, as it is replayed on the plain model.

// A localInput is something that a host or a monitor was given in one of its states.
type localInput struct {
	host      int
	id, input uint32 // noInput stands for its own moves
}

// knownInputs lists all that has been run, by host and state. No worker may be running.
func (sp *space) knownInputs() [][][]uint32 {
	known := make([][][]uint32, len(sp.nodes))
	for i, h := range sp.nodes {
		known[i] = make([][]uint32, h.states.count)
		for id := range h.states.count {
			if h.states.at(id).own != 0 {
				known[i][id] = append(known[i][id], noInput)
			}
		}
		h.receipts.each(func(key, _ uint64) { known[i][key>>32] = append(known[i][key>>32], uint32(key)) })
	}
	return known
}

// answer appends the plain outcomes of an input.
func (r *runner) answer(outcomes []outcome, in localInput) []outcome {
	h := r.space.nodes[in.host]
	var o outcome
	switch {
	case in.host >= len(r.space.hosts):
		return append(outcomes, r.observe(h, in.id, in.input))
	case in.input == noInput:
		o = r.own(h, in.id)
	default:
		o = r.receipt(h, in.id, in.input)
	}
	r.space.eachOutcome(o, func(o outcome) { outcomes = append(outcomes, o) })
	return outcomes
}
