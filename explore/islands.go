package explore

import (
	"context"
	"errors"
	"slices"
)

// A timer is early only for the messages on its own island: among the hosts that its host talks
// to, directly or not. Who talks is known only after the search, so it first takes all hosts for one
// island. If that holds a timer back while some have not talked, it starts again with those apart,
// and again whenever two islands turn out to talk after all.

// otherIslands ends a search whose scope has the wrong ones.
type otherIslands []int

func (otherIslands) Error() string { return "the hosts form other islands" }

// A search that may have no end does not wait for it. Hosts that have not talked by then are taken to be apart.
const islandStates, islandDepth = 10_000, 64

// searchIslands searches until the islands are those that the search sees.
func (in *inquiry) searchIslands(ctx context.Context) (*Result, error) {
	in.mayPart = in.options.From == nil
	for {
		r, err := in.search(ctx)
		islands, again := errors.AsType[otherIslands](err)
		if !again {
			return r, err
		}
		if slices.Max(islands) == 0 {
			islands = nil
		}
		in.question.scope.Islands, in.mayPart = islands, false
	}
}

// checkIslands is called between layers. Ended says that the search has seen all that it is to see.
func (s *search) checkIslands(ended bool) error {
	given, large := s.space.scope.Islands, s.states(s.depth) > islandStates || s.depth > islandDepth
	doubtful := given != nil || (ended || large) && s.heldAcrossIslands()
	if !doubtful || s.until >= 0 || s.checker.options.From != nil {
		return nil
	}
	if seen := s.islands(); !slices.Equal(seen, given) {
		return otherIslands(seen)
	}
	return nil
}

// heldAcrossIslands reports whether the search may have held a timer back for the messages of strangers.
func (s *search) heldAcrossIslands() bool {
	return s.checker.mayPart && s.space.scope.Islands == nil && s.found.heldTimer && slices.Max(s.islands()) > 0
}

// noteTalk marks the pairs of hosts between which a step sends. The steps that are only
// tried, for dead messages or a canonical form, do not count.
func (f *findings) noteTalk(hosts int, sends []send) {
	for _, s := range sends {
		f.talks[s.channel.From*hosts+s.channel.To] = true
	}
}

// islands numbers the hosts by whom they have been seen to talk to, from 0 in order of their
// first hosts. Those of the scope stay together.
func (s *search) islands() []int {
	sp := s.space
	island := identity(len(sp.hosts))
	join := func(a, b int) {
		low, high := min(island[a], island[b]), max(island[a], island[b])
		for id := 0; id < len(island) && low != high; id++ {
			if island[id] == high {
				island[id] = low
			}
		}
	}
	for pair, talks := range s.found.talks {
		if from, to := pair/len(island), pair%len(island); talks && from != to {
			// Under symmetry the search has seen only one of the renamings of this pair.
			for _, other := range slices.Concat(sp.alike(from), sp.alike(to)) {
				join(from, other)
			}
		}
	}
	for id, given := range sp.scope.Islands {
		join(id, slices.Index(sp.scope.Islands, given))
	}
	firsts := slices.Compact(slices.Sorted(slices.Values(island)))
	for id := range island {
		island[id] = slices.Index(firsts, island[id])
	}
	return island
}
