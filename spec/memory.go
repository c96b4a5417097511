package spec

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"dq/model"
	"dq/spec/internal/script"
)

// A search remembers each step of a host by the host's whole state. That gains nothing for a
// large node, one that holds a whole model as ports from TLA+ do, since every state is new to it.
// But each of its variables takes few values, and each rule reads few variables. So such a
// node's state is a token per variable, and it remembers what a rule did by the tokens that it read.

// A memory is that of one large host. Any other host has nil, on which hasTokens, isFresh, fillFrame and choose may be called.
type memory struct {
	host   *host
	tables []internTable // per variable

	tokens []token
	stage  memoryStage
	behind bool // the frame has older values than the tokens

	results results
	rules   []ruleMemory // for each of the template's own rules
	loaded  []token      // the phase and the tokens of the last state that was loaded
	enabled []int        // the own rules that can fire in that state
	listed  bool         // enabled is up to date

	choices  []choice // of the running rule
	replayed int      // how many of choices its code has been given
	words    []uint32 // scratch
	encoding []byte   // scratch
}

type memoryStage uint8

// Only a search loads states, and it takes one step from each. A host that goes on from
// there, as in dq-sim and dq-run, drops its tokens, and so remembers nothing.
const (
	noTokens memoryStage = iota
	justLoaded
	recording // the one step
	oneStepOn
)

type ruleMemory struct{ guard, actions codeMemory }

// A codeMemory says where the results of a rule's condition, or of its actions, are kept.
type codeMemory struct {
	reads     script.VariableSet // all that the code has ever read or assigned
	variables []int              // the same
	current   result             // that of the loaded state, or 0 if it has not been looked up
}

type choice struct{ taken, among int }

// findLargeNodes gives tables to the nodes that take steps by themselves. A system with like nodes has
// no large one: their states are small, and symmetry puts them in order, which tokens have not.
func (s *system) findLargeNodes() {
	if slices.ContainsFunc(s.groups, func(g group) bool { return g.count > 1 }) {
		return
	}
	bytes := new(atomic.Int64)
	for _, n := range s.nodes {
		if t := n.template; len(t.own) > 0 && len(t.variables) > 1 {
			n.tables = make([]internTable, len(t.variables))
			for i := range n.tables {
				n.tables[i].bytes = bytes
			}
		}
	}
}

func newMemory(h *host) *memory {
	n := h.node
	if n.tables == nil {
		return nil
	}
	return &memory{host: h, tables: n.tables, tokens: make([]token, len(n.tables)), rules: make([]ruleMemory, len(n.template.own))}
}

func (m *memory) hasTokens() bool { return m != nil && m.stage != noTokens }

// isFresh reports whether the host has taken no step since it was loaded.
func (m *memory) isFresh() bool { return m != nil && m.stage == justLoaded }

func (m *memory) encodingOf(variable int) string {
	return m.tables[variable].encoding(m.tokens[variable])
}

// appendState writes each variable's token, and after noToken its encoding.
func (m *memory) appendState(dst []byte) []byte {
	for i, next := range m.tokens {
		if m.stage == noTokens {
			m.encoding = m.host.frame.AppendVariable(m.encoding[:0], i)
			next = m.tables[i].token(m.encoding)
		}
		dst = binary.AppendUvarint(dst, uint64(next))
		if next == noToken {
			dst = append(dst, m.encoding...)
		}
	}
	return dst
}

func (m *memory) load(phase model.Phase, state []byte) {
	rest := state
	for i := range m.tokens {
		next, size := binary.Uvarint(rest)
		m.tokens[i], rest = token(next), rest[size:]
		if m.tokens[i] == noToken {
			m.loadWithoutTokens(string(state))
			return
		}
	}
	m.stage, m.behind = justLoaded, true
	if len(m.loaded) > 0 && m.loaded[0] == token(phase) && slices.Equal(m.loaded[1:], m.tokens) {
		return // a search loads a state once for each of its steps
	}
	m.loaded = append(append(m.loaded[:0], token(phase)), m.tokens...)
	m.listed = false
	for i := range m.rules {
		m.rules[i].guard.current, m.rules[i].actions.current = 0, 0
	}
	if m.results.isFull() {
		m.results.clear()
	}
}

func (m *memory) loadWithoutTokens(state string) {
	for i := range m.tokens {
		var next uint64
		next, state = script.CutNumber(state)
		if token(next) == noToken {
			state = m.host.frame.LoadVariable(i, state)
		} else {
			m.host.frame.LoadVariable(i, m.tables[i].encoding(token(next)))
		}
	}
	m.stage, m.behind = noTokens, false
}

// fillFrame comes before any code runs.
func (m *memory) fillFrame() {
	if m != nil && m.behind {
		m.loadFrame()
	}
}

func (m *memory) loadFrame() {
	for i := range m.tokens {
		m.host.frame.LoadVariable(i, m.encodingOf(i))
	}
	m.behind = false
}

// dropTokens comes before any change of the variables.
func (m *memory) dropTokens() {
	if m.stage != recording {
		m.fillFrame()
		m.stage = noTokens
	}
}

// appendReads appends the present tokens of what some code reads.
func (m *memory) appendReads(dst []uint32, code *codeMemory) []uint32 {
	for _, variable := range code.variables {
		dst = append(dst, m.tokens[variable])
	}
	return dst
}

// lookUp returns the result of some code in the loaded state. The id tells it from the host's other code.
func (m *memory) lookUp(code *codeMemory, id int) result {
	if code.current == 0 {
		// The count of variables keeps the key apart from those made when the code had read fewer.
		m.words = m.appendReads(append(m.words[:0], uint32(id)<<16|uint32(len(code.variables))<<4|m.loaded[0]), code)
		code.current = m.results.find(m.words)
	}
	return code.current
}

// covers reports whether the code that has just run read only what its results are filed under.
// If not, they are filed under more from now on.
func (m *memory) covers(code *codeMemory) bool {
	touched := m.host.frame.Touched()
	if touched&^code.reads == 0 {
		return true
	}
	*code = codeMemory{reads: code.reads | touched}
	for i := range m.tokens {
		if code.reads.Has(i) {
			code.variables = append(code.variables, i)
		}
	}
	return false
}

// enabledRules lists the host's own rules that can fire in the loaded state.
func (m *memory) enabledRules() []int {
	if !m.listed {
		m.enabled = m.enabled[:0]
		for i, r := range m.host.node.template.own {
			if r.guard == nil || m.allows(i) {
				m.enabled = append(m.enabled, i)
			}
		}
		m.listed = true
	}
	return m.enabled
}

// allows is the host's, for one of its own rules.
func (m *memory) allows(own int) bool {
	const holds, fails = 1, 0
	guard := &m.rules[own].guard
	at := m.lookUp(guard, 2*own)
	if m.results.isKnown(at) {
		return m.results.ending(at)[0] == holds
	}
	answer := uint32(fails)
	if m.host.allows(m.host.node.template.own[own]) {
		answer = holds
	}
	if m.covers(guard) {
		m.results.setEnding(at, answer)
	}
	return answer == holds
}

// run is the host's, for one of its own rules that has no cost.
func (m *memory) run(c *ctx, own int) {
	rule, actions := m.host.node.template.own[own], &m.rules[own].actions
	at := m.lookUp(actions, 2*own+1)
	m.choices = m.choices[:0]
	for m.results.isKnown(at) && m.results.outcomes(at) > 0 {
		among := m.results.outcomes(at)
		taken := c.Choose(among)
		m.choices, at = append(m.choices, choice{taken, among}), m.results.after(at, taken)
	}
	if !m.results.isKnown(at) {
		m.record(c, rule, actions, at)
		return
	}
	ending := m.results.ending(at)
	c.Label(rule.label)
	c.Tick(int(ending[0]))
	for i, variable := range actions.variables {
		m.tokens[variable] = ending[1+i]
	}
	m.stage, m.behind = oneStepOn, true
}

// record runs a rule's code, which first repeats the choices that led to a result not yet known.
func (m *memory) record(c *ctx, rule *rule, actions *codeMemory, at result) {
	h, known := m.host, len(m.choices)
	m.fillFrame()
	m.stage, m.replayed = recording, 0
	h.run(c, rule)
	m.renewTokens()
	if !m.covers(actions) || m.stage == noTokens || h.acted || m.results.isFull() { // effects outside the node are not remembered
		return
	}
	for _, next := range m.choices[known:] {
		m.results.setChoice(at, next.among)
		at = m.results.after(at, next.taken)
	}
	m.words = m.appendReads(append(m.words[:0], uint32(h.frame.Statements)), actions)
	m.results.setEnding(at, m.words...)
}

// renewTokens follows the changes that a rule's code has made.
func (m *memory) renewTokens() {
	m.stage = oneStepOn
	for i := range m.tokens {
		if !m.host.frame.Touched().Has(i) {
			continue
		}
		m.encoding = m.host.frame.AppendVariable(m.encoding[:0], i)
		if string(m.encoding) != m.encodingOf(i) {
			m.tokens[i] = m.tables[i].token(m.encoding)
		}
		if m.tokens[i] == noToken {
			m.stage = noTokens
		}
	}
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
