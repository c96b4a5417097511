package spec

import (
	"sync"
	"sync/atomic"
)

// A token stands for one value of one variable of a large node. Which value gets which
// depends on the timing of threads, so nothing may be ordered by tokens.
type token = uint32

// noToken is what a value has that came when its table was full. It never gets another.
const noToken token = 0

const (
	// maxInternedBytes bounds the tables of all of a system's variables together.
	maxInternedBytes = 64 << 20
	// internedOverhead is about what a table takes per value, besides its encoding.
	internedOverhead = 64
)

// An internTable gives tokens to the values of a variable, for all the goroutines of a search.
type internTable struct {
	encodings atomic.Pointer[[]string] // by token, less 1
	bytes     *atomic.Int64            // shared by a system's tables; it never falls

	mu     sync.Mutex // guards tokens, and the growth of encodings
	tokens map[string]token
}

func (t *internTable) token(encoding []byte) token {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.tokens[string(encoding)]
	if known != noToken || t.bytes.Add(int64(len(encoding)+internedOverhead)) > maxInternedBytes {
		return known
	}
	if t.tokens == nil {
		t.tokens = map[string]token{}
		t.encodings.Store(new([]string))
	}
	all := append(*t.encodings.Load(), string(encoding))
	t.encodings.Store(&all)
	t.tokens[all[len(all)-1]] = token(len(all))
	return token(len(all))
}

func (t *internTable) encoding(of token) string { return (*t.encodings.Load())[of-1] }
