package spec

import "slices"

// maxResultWords bounds what one host remembers, at 4 MiB and its index. Past that it starts afresh.
const maxResultWords = 1 << 20

// results are what one host's rules have done, by what they read. They lie in one slice of
// words, which the garbage collector need not read, and are found by their places in it.
//
// A key is followed by a result. A result is one word: unknown, or else the place of its
// details. Those are the number of outcomes of the rule's next choose and a result for each,
// or, if the rule ends there, a 0 and what it ended with.
type results struct {
	words []uint32
	index map[uint32]uint32 // from a key's hash to the last key that had it
}

type result = uint32

const unknown = 0

// find returns the result of a key, which is unknown if the key is new.
func (r *results) find(key []uint32) result {
	var hash uint64
	for _, word := range key {
		hash = (hash + uint64(word) + 1) * 0x9e3779b97f4a7c15
	}
	place, found := r.index[uint32(hash>>32)]
	end := int(place) + len(key)
	if found && end < len(r.words) && slices.Equal(r.words[place:end], key) {
		return result(end)
	}
	if r.index == nil {
		r.index = map[uint32]uint32{}
	}
	r.index[uint32(hash>>32)] = uint32(len(r.words))
	r.words = append(append(r.words, key...), unknown)
	return result(len(r.words) - 1)
}

func (r *results) isFull() bool { return len(r.words) > maxResultWords }

func (r *results) clear() {
	r.words = r.words[:0]
	clear(r.index)
}

func (r *results) isKnown(at result) bool { return r.words[at] != unknown }

// outcomes is how many the choose at a known result has, or 0 if the rule ends there.
func (r *results) outcomes(at result) int { return int(r.words[r.words[at]]) }

func (r *results) after(choice result, outcome int) result {
	return r.words[choice] + 1 + uint32(outcome)
}

// ending returns what setEnding was given, and any words after it.
func (r *results) ending(at result) []uint32 { return r.words[r.words[at]+1:] }

func (r *results) setChoice(at result, outcomes int) {
	r.words[at] = uint32(len(r.words))
	r.words = append(append(r.words, uint32(outcomes)), make([]result, outcomes)...)
}

func (r *results) setEnding(at result, ending ...uint32) {
	r.setChoice(at, 0)
	r.words = append(r.words, ending...)
}
