package live

import (
	"fmt"
	"slices"
	"sync/atomic"

	"dq/internal/engine"
)

// AsideQueue is where a run moves the messages that it cannot use, with the
// headers dq-queue and dq-reason.
const AsideQueue = "dq.aside"

// A queue is one on the broker that this process reads or writes.
type queue struct {
	name, title string
	port        int
	readers     []*host // those of this process
	writers     []int
	// sole says that no other process reads it; heeded, that some host does.
	sole, heeded bool
	private      bool // it belongs to this run
	classic      bool // it is read here, and is no quorum queue; each session finds out before it reads

	weight     atomic.Int64 // of the backlog that is bound for it and in no inbox
	lastWeight atomic.Int32 // of the last message sent, if its depth is not known since

	// The rest is its consumer's.
	links     map[linkID]*link
	turn      int
	leftovers bool // the log has told of them
}

// privateName names a queue that belongs to this run.
func (b *broker) privateName(what string) string { return "dq." + b.name + "." + what }

// planQueues finds the model's named queues that this process uses, and the
// queues for its hosts' direct messages.
func (b *broker) planQueues() error {
	r, m := b.run, b.run.model
	local := func(id int) bool { return r.hosts[id] != nil }
	plan := func(q *queue, readers []int) *queue {
		for _, id := range readers {
			if local(id) {
				q.readers = append(q.readers, r.hosts[id])
			}
		}
		if len(q.readers) == 0 && !slices.ContainsFunc(q.writers, local) {
			return nil
		}
		q.heeded, q.sole = len(readers) > 0, len(readers) > 0 && len(q.readers) == len(readers)
		q.links = map[linkID]*link{}
		b.queues = append(b.queues, q)
		if len(q.readers) > 0 {
			b.read = append(b.read, q)
		}
		return q
	}
	for i, q := range m.Queues {
		b.named = append(b.named, plan(&queue{name: q.Name, title: r.queueTitle(0, i+1), port: i + 1, writers: q.Writers}, q.Readers))
	}
	b.direct = make([]*queue, m.Hosts)
	for to := range m.Hosts {
		q := &queue{name: b.privateName("node." + m.HostName(to)), title: r.queueTitle(to, 0), private: true}
		for from := range m.Hosts {
			if from != to && (m.Layered() || m.Linked(engine.Channel{From: from, To: to})) {
				q.writers = append(q.writers, from)
			}
		}
		if len(q.writers) > 0 {
			b.direct[to] = plan(q, []int{to})
		}
	}
	names := map[string]bool{"": true, AsideQueue: true}
	for _, q := range b.queues {
		if names[q.name] || len(q.name) > 255 {
			return fmt.Errorf("a queue on the broker needs a name of its own, of 1 to 255 bytes, which %q is not", q.name)
		}
		names[q.name] = true
	}
	return nil
}
