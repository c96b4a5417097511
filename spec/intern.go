package spec

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"dq/spec/internal/script"
)

// A token stands for a variable's value in the state of a large node: the encoding itself
// if that is short, and else the varint of an id. Equal values have equal tokens. The ids
// depend on the timing of threads, so nothing may be ordered by tokens.
type token = string

const (
	// firstID makes an id's first byte differ from every encoding's.
	firstID = 0x80
	// longestInline is the longest encoding that an id could not shorten.
	longestInline = 3
	// maxInternedBytes bounds the table. A value that comes later is its own token for ever.
	maxInternedBytes = 64 << 20
	// internedOverhead is about what the table takes for a value, besides its bytes.
	internedOverhead = 80
)

// internedValues gives ids to the values of variables, for all the hosts of a system.
type internedValues struct {
	encodings atomic.Pointer[[]string] // by id, from firstID

	mu     sync.Mutex // guards the rest, and the growth of encodings
	tokens map[string]token
	bytes  int
}

func newInternedValues() *internedValues {
	table := &internedValues{tokens: map[string]token{}}
	table.encodings.Store(new([]string))
	return table
}

func (t *internedValues) token(encoding []byte) token {
	if len(encoding) <= longestInline {
		return string(encoding)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, ok := t.tokens[string(encoding)]; ok {
		return known
	}
	kept := string(encoding)
	if t.bytes+len(kept)+internedOverhead > maxInternedBytes {
		return kept
	}
	t.bytes += len(kept) + internedOverhead
	all := append(*t.encodings.Load(), kept)
	t.encodings.Store(&all)
	t.tokens[kept] = string(binary.AppendUvarint(nil, uint64(firstID+len(all)-1)))
	return t.tokens[kept]
}

func (t *internedValues) encoding(of token) string {
	if of[0] < firstID {
		return of
	}
	id, _ := script.CutNumber(of)
	return (*t.encodings.Load())[id-firstID]
}

func cutToken(data string) (first token, rest string) {
	if data[0] < firstID {
		rest = script.Skip(data)
	} else {
		_, rest = script.CutNumber(data)
	}
	return data[:len(data)-len(rest)], rest
}
