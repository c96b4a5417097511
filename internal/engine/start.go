package engine

import "slices"

// Initial returns the state after every host's start-up code, with the choices of [Run].Start.
func Initial(m *Model, s Scope, start [][]int) (*World, error) {
	w, err := NewWorld(m, s)
	for _, move := range (&Run{Start: start}).StartMoves(m) {
		if err == nil {
			err = w.Apply(move)
		}
	}
	return w, err
}

// EachInitial calls visit with each state that start-up can lead to, until it returns false.
func EachInitial(m *Model, s Scope, visit func(w *World, start [][]int) bool) error {
	outcomes := make([][][]int, m.Hosts)
	for id := range outcomes {
		var err error
		if outcomes[id], err = startOutcomes(m, &s, id); err != nil {
			return err
		}
	}
	for picks := make([]int, m.Hosts); ; {
		var start [][]int
		for id, pick := range picks {
			if choices := outcomes[id][pick]; choices != nil {
				start = append(append(start, make([][]int, id-len(start))...), choices)
			}
		}
		w, err := Initial(m, s, start)
		if err != nil || !visit(w, start) {
			return err
		}
		id := m.Hosts - 1
		for ; id >= 0 && picks[id] == len(outcomes[id])-1; id-- {
			picks[id] = 0
		}
		if id < 0 {
			return nil
		}
		picks[id]++
	}
}

// startOutcomes returns the choices of a host's start-up code. Of those that come to the same, it keeps the first.
func startOutcomes(m *Model, s *Scope, id int) (outcomes [][]int, err error) {
	defer Catch(&err, func() string { return "the state of " + m.HostName(id) })
	seen := map[string][]*Effects{} // by the host's state
	for choices := []int{}; choices != nil; {
		e := new(Effects)
		n, err := s.NewNode(m, id)
		if err == nil {
			err = n.Do(e, Move{Kind: StartMove, Host: id, Choices: choices}, Message{}, s.Grain)
		}
		if err != nil {
			return nil, err
		}
		key := n.AppendState(nil)
		for _, sent := range e.Sends {
			key = sent.Message.Append(key)
		}
		if !slices.ContainsFunc(seen[string(key)], func(other *Effects) bool { return e.same(other, s.Timed) }) {
			seen[string(key)], outcomes = append(seen[string(key)], e), append(outcomes, e.Outcomes())
		}
		choices = e.NextOutcomes()
	}
	return outcomes, nil
}
