package hunt

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/dgraph-io/ristretto/v2"

	"dq/internal/engine"
)

// memoUse says which walks look their steps up. It changes their speed alone.
type memoUse uint8

const (
	whenFaster memoUse = iota
	always
	never
)

const (
	maxMemoBytes = 48 << 20
	// lookUp is about what a remembered step costs. A cheaper model never tries the memo.
	lookUp = 1500 * time.Nanosecond
	// A walker times both ways in slices, and gives one in probeEvery to the slower,
	// or one in hopelessProbeEvery to a memo that costs half as much again.
	slice              = 10 * time.Millisecond
	probeEvery         = 8
	hopelessProbeEvery = 128
)

// A memo holds what steps came to. It may forget any of them.
type memo struct {
	use   memoUse
	bytes int64
	once  sync.Once
	cache *ristretto.Cache[[]byte, *entry]
}

// An entry is the answer to a host's state, a move and the choices made so far:
// that the step makes another choice, or else its result.
type entry struct {
	key      string // the cache itself keeps only a hash
	outcomes int    // of the next choice, or 0
	result   engine.Result
	own      []engine.Move
}

func newMemo(budget int64, use memoUse) *memo {
	if budget == 0 {
		return &memo{use: use, bytes: maxMemoBytes}
	}
	return &memo{use: use, bytes: min(maxMemoBytes, budget/4+1)}
}

func (m *memo) open() {
	m.once.Do(func() {
		// Ten counters an entry, as ristretto advises. It fails only on a zero in its Config.
		m.cache, _ = ristretto.NewCache(&ristretto.Config[[]byte, *entry]{NumCounters: m.bytes/50 + 10, MaxCost: m.bytes, BufferItems: 64})
	})
}

func (m *memo) close() {
	if m.cache != nil {
		m.cache.Close()
	}
}

func (m *memo) store(key []byte, e *entry) {
	e.key = string(key)
	size := int(unsafe.Sizeof(*e)) + len(key) + e.result.Size() + len(e.own)*int(unsafe.Sizeof(engine.Move{}))
	m.cache.Set(key, e, int64(size))
}

// recall is one walker's use of the memo.
type recall struct {
	on     bool // in the walk under way
	states []string
	key    []byte

	slices  int
	trying  bool             // the memo, in this slice
	perStep [2]time.Duration // without the memo, and with it
	spent   time.Duration
	steps   int
}

// begin decides whether a walk uses the memo. Call what it returns when the walk has ended.
func (r *recall) begin(m *memo) func(*ending) {
	if r.on = m.use == always || m.use == whenFaster && r.trying; r.on {
		m.open()
	}
	began := time.Now()
	return func(e *ending) {
		r.on, r.spent, r.steps = false, r.spent+time.Since(began), r.steps+e.length+1
		if r.spent < slice {
			return
		}
		if r.trying {
			r.perStep[1] = r.spent / time.Duration(r.steps)
		} else {
			r.perStep[0] = r.spent / time.Duration(r.steps)
		}
		r.slices, r.spent, r.steps = r.slices+1, 0, 0
		faster, probe := r.perStep[1] < r.perStep[0], r.slices%probeEvery == 0
		if r.perStep[1] > r.perStep[0]*3/2 {
			probe = r.slices%hopelessProbeEvery == 0
		}
		r.trying = r.perStep[0] > lookUp && faster != probe
	}
}

// applyRemembered is applyPlainly by way of the memo. It draws the same random
// numbers in the same order, whatever the memo holds.
func (w *walker) applyRemembered(move engine.Move) error {
	r, n := &w.recall, w.world.Nodes[move.Host]
	if r.states == nil {
		r.states = make([]string, w.model.Hosts)
	}
	if move.Kind == engine.StartMove {
		r.states[n.ID] = "" // a host starts in only one state
	}
	key := r.key[:0]
	for _, number := range [...]int{int(move.Kind), move.Host, move.From, move.Port, move.Timer, len(move.Name), len(r.states[n.ID])} {
		key = binary.AppendVarint(key, int64(number))
	}
	key = append(append(key, move.Name...), r.states[n.ID]...)
	if move.Kind.TakesMessage() {
		key = w.world.MessageOf(move).Append(key)
	} else {
		key = binary.AppendUvarint(key, uint64(move.Index))
	}
	for {
		r.key = key
		e, found := w.memo.cache.Get(key)
		if !found || e.key != string(key) {
			break
		}
		if e.outcomes == 0 {
			w.world.ApplyResult(move, &e.result)
			w.own[n.ID], r.states[n.ID] = append(w.own[n.ID][:0], e.own...), e.result.State()
			return nil
		}
		choice := w.random.IntN(e.outcomes)
		move.Choices, key = append(move.Choices, choice), binary.AppendUvarint(key, uint64(choice))
	}
	if err := w.applyPlainly(move); err != nil {
		return err
	}
	for _, c := range w.world.Effects.Choices[len(move.Choices):] {
		w.memo.store(key, &entry{outcomes: c.Of})
		key = binary.AppendUvarint(key, uint64(c.Value))
	}
	e := &entry{result: w.world.Result(), own: slices.Clone(w.own[n.ID])}
	r.states[n.ID] = e.result.State()
	w.memo.store(key, e)
	return nil
}
