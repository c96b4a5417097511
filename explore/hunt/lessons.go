package hunt

import (
	"math/rand/v2"
	"slices"

	"dq/internal/engine"
	"dq/invariants"
)

// lessons are what the rounds so far have learned: where each feature was seen, and
// whether side trips are worth their steps. Walkers only read them.
type lessons struct {
	viewed    []int // the indexes in Set.Own of the properties that have views
	landmarks map[feature]*landmark
	// pools has the landmarks of hosts' states, and then those of each condition's views. Each pool
	// gets the same share of side trips, so that the few views are not lost among the many states.
	pools  [][]*landmark
	places int // how many have been kept

	firstRuns, sideTrips yield // lately; for first runs, only hosts' states count
	tripsPay             bool
}

// A feature is the hash of something that a state can show: one host's state, or the views that
// a property has of two nodes. It is only ever compared for equality, as it may differ between processes.
type feature uint64

// A landmark is the place where a feature was reached in the fewest steps.
type landmark struct {
	place  *place
	nodes  [2]int // that show the feature there; the same twice for a host's state
	visits int    // by side trips
}

// A place is a state, as the run that leads to it.
type place struct {
	before *place      // nil after start-up
	move   engine.Move // from there
	start  [][]int     // if before is nil
	steps  int
}

// appendTrail appends the places on the way to p, from start-up on.
func (p *place) appendTrail(trail []*place) []*place {
	for ; p != nil; p = p.before {
		trail = append(trail, p)
	}
	slices.Reverse(trail)
	return trail
}

// A yield is how many new features some steps found.
type yield struct{ features, steps int64 }

// experience is what one walk has to teach.
type experience struct {
	finds                []find
	revisited            []*landmark
	places               int
	firstRuns, sideTrips yield // the steps alone; learn counts the features
}

// A find is a feature that was new, or was reached in fewer steps than before.
type find struct {
	feature feature
	pool    int
	landmark
	sideTrip bool
}

// maxKept bounds the places and the landmarks. The hunt then forgets them all, and learns anew.
const maxKept = 200_000

func newLessons(set invariants.Set) *lessons {
	l := &lessons{landmarks: map[feature]*landmark{}, tripsPay: true}
	for i, p := range set.Own {
		if p.Condition.HasViews() {
			l.viewed = append(l.viewed, i)
		}
	}
	l.pools = make([][]*landmark, 1+len(l.viewed))
	return l
}

// scouts reports whether the nth walk looks for features and takes side trips. While those do not pay, few walks do.
func (l *lessons) scouts(nth int64) bool { return l.tripsPay || nth%32 == 0 }

// sideTripSteps is the steps that a walk may spend on side trips, after so many in its first run.
func (l *lessons) sideTripSteps(first int64) int64 {
	if l.tripsPay {
		return 16 * min(first, 1024)
	}
	return min(first, 1024)
}

// pick draws a landmark, and prefers those seldom visited. It returns nil if there is none.
func (l *lessons) pick(r *rand.Rand) (best *landmark) {
	pool := l.pools[r.IntN(len(l.pools))]
	for range min(len(pool), 8) {
		if other := pool[r.IntN(len(pool))]; best == nil || other.visits < best.visits {
			best = other
		}
	}
	return best
}

// learn takes in a round, walk by walk.
func (l *lessons) learn(round []walkResult) {
	for _, y := range []*yield{&l.firstRuns, &l.sideTrips} {
		y.features, y.steps = y.features*3/4, y.steps*3/4
	}
	for i := range round {
		e := &round[i].experience
		for _, visited := range e.revisited {
			visited.visits++
		}
		for _, f := range e.finds {
			l.note(f)
		}
		l.places += e.places
		l.firstRuns.steps += e.firstRuns.steps
		l.sideTrips.steps += e.sideTrips.steps
	}
	// Where most steps of any run are new, no place is better than another. Where side
	// trips find next to nothing, they have seen what they can.
	allNew, exhausted := 2*l.firstRuns.features > l.firstRuns.steps, 20_000*l.sideTrips.features < l.sideTrips.steps
	l.tripsPay = !allNew && !exhausted
	if max(l.places, len(l.landmarks)) > maxKept {
		l.places = 0
		clear(l.landmarks)
		clear(l.pools)
	}
}

func (l *lessons) note(f find) {
	known := l.landmarks[f.feature]
	switch {
	case known == nil:
		known = new(f.landmark)
		l.landmarks[f.feature], l.pools[f.pool] = known, append(l.pools[f.pool], known)
		if f.sideTrip {
			l.sideTrips.features++
		} else if f.pool == 0 {
			l.firstRuns.features++
		}
	case f.place.steps < known.place.steps:
		*known = f.landmark
	}
}
