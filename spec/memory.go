package spec

import (
	"slices"

	"dq/spec/internal/script"
)

// A search remembers each step of a host by the host's whole state. That gains nothing for a
// large node, one that holds a whole model as ports from TLA+ do, since every state is new to it.
// But each of its variables takes few values, and each rule reads few variables. So such a
// node keeps a token for each variable, and remembers what a rule did by the tokens that it read.

// maxRemembered bounds the results that one host keeps.
const maxRemembered = 1 << 17

// A memory is that of one large host. Its methods that a host calls in every step do nothing on nil.
type memory struct {
	host     *host
	interned *internedValues

	tokens []token
	stage  memoryStage
	behind bool // the frame has older values than the tokens

	loaded       string  // the host's last loaded state,
	loadedTokens []token // and its tokens

	guards, rules []ruleMemory // for each of the template's own rules
	remembered    int
	choices       []choice // of the running rule
	replayed      int      // how many of choices its code has been given
	scratch       []byte
}

type memoryStage uint8

// Only a search loads states, and it takes one step from each. A host that goes on from
// there, as in dq-sim and dq-run, drops its tokens and so interns and remembers nothing.
const (
	noTokens memoryStage = iota
	justLoaded
	oneStepOn
	recording // in that step
)

// A ruleMemory has the results of a rule's condition, or those of its actions.
type ruleMemory struct {
	reads   script.VariableSet // all that it has ever read or assigned
	results map[string]*result // by the phase and the tokens of reads
	current *result            // that of the loaded state, if it has been looked up
}

// A result is what a rule does from some point on: it chooses, it ends, or that is not yet known.
type result struct {
	branches   []result // for each outcome of its next choose
	tokens     string   // of its reads, at the end
	statements int32
	ended      bool
	holds      bool // of a condition
}

type choice struct{ taken, among int }

// prepareMemory decides whether the system may have a large node. One with like nodes has
// none: their states are small, and symmetry puts them in order, which tokens have not.
func (s *system) prepareMemory() {
	if !slices.ContainsFunc(s.groups, func(g group) bool { return g.count > 1 }) {
		s.interned = newInternedValues()
	}
}

func (s *system) newMemory(h *host) *memory {
	t := h.node.template
	if s.interned == nil || len(t.own) == 0 || len(t.variables) < 2 {
		return nil
	}
	return &memory{
		host: h, interned: s.interned, tokens: make([]token, len(t.variables)),
		guards: make([]ruleMemory, len(t.own)), rules: make([]ruleMemory, len(t.own)),
	}
}

func (m *memory) hasTokens() bool { return m != nil && m.stage != noTokens }

// isFresh reports whether the host has taken no step since it was loaded.
func (m *memory) isFresh() bool { return m != nil && m.stage == justLoaded }

func (m *memory) encoding(variable int) string { return m.interned.encoding(m.tokens[variable]) }

func (m *memory) load(state string) {
	if state != m.loaded {
		m.loaded, m.loadedTokens = state, m.loadedTokens[:0]
		for rest := state[1:]; rest != ""; {
			var next token
			next, rest = cutToken(rest)
			m.loadedTokens = append(m.loadedTokens, next)
		}
		for i := range m.rules {
			m.guards[i].current, m.rules[i].current = nil, nil
		}
	}
	copy(m.tokens, m.loadedTokens)
	m.stage, m.behind = justLoaded, true
}

func (m *memory) appendTokens(dst []byte) []byte {
	for i, known := range m.tokens {
		if m.stage == noTokens {
			known = m.interned.token(m.host.frame.AppendVariable(nil, i))
		}
		dst = append(dst, known...)
	}
	return dst
}

// fillFrame comes before any code runs.
func (m *memory) fillFrame() {
	if m != nil && m.behind {
		m.loadFrame()
	}
}

func (m *memory) loadFrame() {
	for i := range m.tokens {
		m.host.frame.LoadVariable(i, m.encoding(i))
	}
	m.behind = false
}

// dropTokens comes before any change of the variables.
func (m *memory) dropTokens() {
	if m != nil && m.stage != recording {
		m.fillFrame()
		m.stage = noTokens
	}
}

// appendReads appends the present tokens of what a rule reads.
func (m *memory) appendReads(dst []byte, r *ruleMemory) []byte {
	for i, next := range m.tokens {
		if r.reads.Has(i) {
			dst = append(dst, next...)
		}
	}
	return dst
}

// lookUp returns a rule's result in the loaded state.
func (m *memory) lookUp(r *ruleMemory) *result {
	if r.current != nil {
		return r.current
	}
	m.scratch = m.appendReads(append(m.scratch[:0], m.loaded[0]), r)
	r.current = r.results[string(m.scratch)]
	if r.current == nil {
		m.makeRoom()
		if r.results == nil {
			r.results = map[string]*result{}
		}
		r.current = new(result)
		r.results[string(m.scratch)] = r.current
		m.remembered += 2 + len(m.scratch)/resultBytes
	}
	return r.current
}

// resultBytes is about what one result takes.
const resultBytes = 48

func (m *memory) makeRoom() {
	if m.remembered < maxRemembered {
		return
	}
	for i := range m.rules {
		clear(m.guards[i].results)
		clear(m.rules[i].results)
	}
	m.remembered = 0
}

// covers reports whether the code that has just run read only what its results are filed under.
// If not, they are filed under more from now on.
func (m *memory) covers(r *ruleMemory) bool {
	touched := m.host.frame.Touched()
	if touched&^r.reads == 0 {
		return true
	}
	*r = ruleMemory{reads: r.reads | touched}
	return false
}

// allows is the host's, for one of its own rules.
func (m *memory) allows(own int) bool {
	h, r := m.host, &m.guards[own]
	rule := h.node.template.own[own]
	if rule.guard == nil {
		return true
	}
	known := m.lookUp(r)
	if known.ended {
		return known.holds
	}
	holds := h.allows(rule)
	if m.covers(r) {
		*known = result{ended: true, holds: holds}
	}
	return holds
}

// run is the host's, for one of its own rules that has no cost.
func (m *memory) run(c *ctx, own int) {
	r := &m.rules[own]
	known := m.lookUp(r)
	m.choices = m.choices[:0]
	for known.branches != nil {
		taken := c.Choose(len(known.branches))
		m.choices = append(m.choices, choice{taken, len(known.branches)})
		known = &known.branches[taken]
	}
	rule := m.host.node.template.own[own]
	if !known.ended {
		m.record(c, rule, r, known)
		return
	}
	c.Label(rule.label)
	c.Tick(int(known.statements))
	rest := known.tokens
	for i := range m.tokens {
		if r.reads.Has(i) {
			m.tokens[i], rest = cutToken(rest)
		}
	}
	m.stage, m.behind = oneStepOn, true
}

// record runs a rule's code, which first repeats the choices that led to a result not yet known.
func (m *memory) record(c *ctx, rule *rule, r *ruleMemory, unknown *result) {
	h, made := m.host, len(m.choices)
	m.fillFrame()
	m.stage, m.replayed = recording, 0
	h.run(c, rule)
	m.stage = oneStepOn
	for i := range m.tokens {
		if h.frame.Touched().Has(i) {
			m.scratch = h.frame.AppendVariable(m.scratch[:0], i)
			if string(m.scratch) != m.encoding(i) {
				m.tokens[i] = m.interned.token(m.scratch)
			}
		}
	}
	if !m.covers(r) || h.acted { // effects outside the node are not remembered
		return
	}
	for _, next := range m.choices[made:] {
		unknown.branches = make([]result, next.among)
		unknown = &unknown.branches[next.taken]
		m.remembered += next.among
	}
	m.scratch = m.appendReads(m.scratch[:0], r)
	*unknown = result{ended: true, tokens: string(m.scratch), statements: int32(h.frame.Statements)}
	m.remembered += len(m.scratch) / resultBytes
}

// choose is the context's Choose, for a rule's code.
func (m *memory) choose(c *ctx, among int) int {
	if m == nil || m.stage != recording {
		return c.Choose(among)
	}
	if m.replayed == len(m.choices) {
		m.choices = append(m.choices, choice{c.Choose(among), among})
	}
	m.replayed++
	return m.choices[m.replayed-1].taken
}
