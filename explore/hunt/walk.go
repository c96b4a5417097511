package hunt

import (
	"math"
	"slices"

	"dq/internal/engine"
)

// A walk is one run from the start, in a random style, and then some side trips. A side
// trip follows an earlier run to a state where it found something new, and goes on from there.

// A walkResult is what came of one walk.
type walkResult struct {
	sighting        // of the failure, if end is one
	end      ending // of its last run
	finished bool   // false if it was abandoned

	runs, steps int64
	longest     int
	cut         bool // its first run reached the depth
	experience
}

// oneIn reports whether a walk is among some that are drawn by their numbers.
func (h *search) oneIn(n uint64, walk int64) bool { return mix(h.Seed^mix(uint64(walk)))%n == 0 }

// audits reports whether a walk's first run is audited. A short hunt on few hosts gets a greater share.
func (h *search) audits(walk int64) bool {
	endless := func(p *engine.Property) bool { return p.Kind == engine.Eventually || p.Kind == engine.Finally }
	if h.model.Hermetic && !h.properties.Starvation && !slices.ContainsFunc(h.properties.Own, endless) {
		return false // it could find nothing
	}
	return walk == 0 || h.oneIn(32, walk) || walk < 64 && h.model.Hosts <= 8 && h.oneIn(2, walk)
}

// auditSteps is how far into a run an audit goes, as it keeps each step.
const auditSteps = 20_000

func (w *walker) abandons(walk int64) bool { return walk > w.stopAt.Load() || w.ctx.Err() != nil }

// walk takes the walk with some number, which is the nth of this shard.
func (w *walker) walk(walk, nth int64) (r walkResult) {
	r.walk, w.coverage.walk = walk, walk
	if w.abandons(walk) {
		return r
	}
	w.attention = attention{}
	scouts := w.lessons.scouts(nth)
	if scouts {
		w.recording, w.scout = new(recording), newScout(w, &r.experience)
	}
	if !w.firstRun(walk, true) {
		return r
	}
	r.count(w)
	r.cut = w.end.cut
	if scouts {
		w.takeSideTrips(&r)
	}
	r.finished = w.end.failed() || !w.abandons(walk)
	if w.end.failed() {
		r.run = w.recording.copy(w.end)
		w.failAt(walk)
	}
	return r
}

func (r *walkResult) count(w *walker) {
	r.end, r.longest = w.end, max(r.longest, w.end.length)
	r.runs++
	r.steps += int64(w.end.length)
}

func (h *search) failAt(walk int64) {
	for lowest := h.stopAt.Load(); walk < lowest && !h.stopAt.CompareAndSwap(lowest, walk); {
		lowest = h.stopAt.Load()
	}
}

// firstRun takes a walk's run from the start, which depends only on the seed and the walk.
// In a hurry it records no more than it must, and returns false if the walk is abandoned.
func (w *walker) firstRun(walk int64, hurry bool) bool {
	if w.audits(walk) {
		// One walk's steps are taken again as often as a search's would be.
		repeats := func(int64) int { return w.model.Repeats(math.MaxInt64) }
		if walk == 0 {
			repeats = w.model.Repeats
		}
		w.recording, w.audit = new(recording), newAudit(repeats)
	}
	w.source.Seed(mix(w.Seed), mix(uint64(walk)))
	st := randomStyle(w.random, w.model.Hosts, 1)
	if w.audit != nil && w.random.IntN(2) == 0 {
		st = st.evenhanded()
	}
	going := w.start(nil, st)
	for going {
		if w.end.length%256 == 255 && hurry && w.abandons(walk) {
			return false
		}
		going = w.advance(w.Depth)
		if w.end.length == scoutedSteps {
			w.endScouting()
		}
		if w.end.length == auditSteps && going {
			w.endAudit()
			going = !w.end.failed()
		}
		if going && hurry && w.audit == nil && w.scout == nil {
			w.recording = nil
		}
	}
	w.endScouting()
	w.endAudit()
	return true
}

// runOf returns the run of a sighting, up to its failure or to a drop.
func (w *walker) runOf(s sighting, sought *drop) *recording {
	if s.run != nil {
		return s.run
	}
	w.attention = attention{recording: new(recording), sought: sought}
	w.firstRun(s.walk, false)
	w.recording.ending = w.end
	return w.recording
}
