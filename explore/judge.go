package explore

import (
	"slices"

	"dq/explore/internal/store"
	"dq/internal/engine"
)

// A judge evaluates the watched properties for one worker. It remembers each
// answer by the values that the property reads, in bounded memory.
type judge struct {
	*space
	caches []answerCache
	views  []uint32
	nodes  []*engine.Node
	loaded []uint32 // the state in each of nodes
}

// An answerCache keeps one answer in each row: 0 or 1 plus the answer, then the views in full.
type answerCache struct {
	rows   []uint32
	count  int // of rows; a power of two
	misses int
}

// maxAnswerWords bounds a cache at 16 MiB.
const maxAnswerWords = 4 << 20

func newJudge(sp *space) judge {
	n := len(sp.hosts)
	return judge{sp, store.Apart[answerCache](len(sp.watched)), store.Apart[uint32](n), make([]*engine.Node, n), make([]uint32, n)}
}

// holds evaluates watched property p on some host states.
func (j *judge) holds(p int, ids []uint32) (bool, error) {
	var hash uint64
	for i, h := range j.hosts {
		j.views[i] = j.view(h, p, ids[i])
		hash = (hash + uint64(j.views[i]) + 1) * 0x9e3779b97f4a7c15
	}
	c, width := &j.caches[p], 1+len(ids)
	if c.misses >= c.count/2 && 4*len(c.rows) <= maxAnswerWords {
		count := max(64, 4*c.count)
		*c = answerCache{rows: make([]uint32, count*width), count: count}
	}
	row := c.rows[int(hash>>32)&(c.count-1)*width:][:width]
	if row[0] != 0 && slices.Equal(row[1:], j.views) {
		return row[0] == 2, nil
	}
	c.misses++
	holds, err := j.evaluate(p, ids)
	if err == nil {
		if row[0] = 1; holds {
			row[0] = 2
		}
		copy(row[1:], j.views)
	}
	return holds, err
}

func (j *judge) evaluate(p int, ids []uint32) (holds bool, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = engine.NewBug("property "+j.watched[p].Name, r)
		}
	}()
	for i, h := range j.hosts {
		if j.nodes[i] == nil || j.loaded[i] != ids[i] {
			j.load(j.nodes, h, ids[i], false)
			j.loaded[i] = ids[i]
		}
	}
	return j.watched[p].Condition.Holds(j.nodes), nil
}

// broken returns the first watched constraint that some host states break, or -1.
func (j *judge) broken(ids []uint32) (int, error) {
	for p := len(j.checks.Own); p < len(j.watched); p++ {
		if holds, err := j.holds(p, ids); !holds {
			return p, err
		}
	}
	return -1, nil
}
