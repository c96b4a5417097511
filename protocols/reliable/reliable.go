// Package reliable gives any protocol FIFO channels that deliver each message once,
// over a network that loses, repeats and reorders. Each Tick is a starred statement
// of the pseudo-code in docs/protocols.md, and so is each send.
package reliable

import (
	"cmp"
	"slices"

	"dq/model"
)

// Name is the layer's name in a model's Origin.
const Name = "reliable"

// Wrap returns the model of m running over the layer.
func Wrap(m *model.Model) (*model.Model, error) {
	return model.Wrap(m, model.LayerDef[frame]{
		Name:   Name,
		Layer:  func(int) model.Layer[frame] { return &layer{inner: m, paces: map[int]*pace{}} },
		KindOf: kindOf, Text: text,
	})
}

// A frame carries a numbered message, or confirms the one of that number.
type frame struct {
	confirm bool
	seq     int64 // from 1, for each sender and receiver
	payload model.Payload
}

type ctx = model.Ctx[frame]

// A layer has one timer for each peer, of the peer's number, which is set just
// while a frame to that peer is unconfirmed. A resend changes no state, so the
// checker sees that a host which only resends to a crashed peer is deadlocked.
type layer struct {
	inner *model.Model  `dq:"-"`
	paces map[int]*pace `dq:"-"`
	links []link        // by peer, for those that it has sent to or heard from
}

type link struct {
	peer            int
	sent, delivered int64
	unconfirmed     []frame // in order
	early           []frame // in order: received, but after a gap
}

func (l *layer) link(peer int) *link {
	// Once every host has a link, the peer's is at its own number or just before.
	for i := max(peer-1, 0); i <= peer && i < len(l.links); i++ {
		if l.links[i].peer == peer {
			return &l.links[i]
		}
	}
	i, found := slices.BinarySearchFunc(l.links, peer, func(k link, peer int) int { return cmp.Compare(k.peer, peer) })
	if !found {
		l.links = slices.Insert(l.links, i, link{peer: peer})
	}
	return &l.links[i]
}

func (l *layer) pace(peer int) *pace {
	p := l.paces[peer]
	if p == nil {
		p = newPace(l.inner.Hosts)
		l.paces[peer] = p
	}
	return p
}

func find(frames []frame, seq int64) (int, bool) {
	return slices.BinarySearchFunc(frames, seq, func(f frame, seq int64) int { return cmp.Compare(f.seq, seq) })
}

func (l *layer) Frame(c *ctx, to int, p model.Payload) frame {
	k := l.link(to)
	k.sent++
	f := frame{seq: k.sent, payload: p}
	k.unconfirmed = append(k.unconfirmed, f)
	if len(k.unconfirmed) == 1 {
		c.SetTimer(to, l.pace(to).wait())
	}
	return f
}

func (l *layer) Timeout(c *ctx, peer int) {
	c.Label("resend")
	c.Send(peer, l.link(peer).unconfirmed[0])
	c.Tick(1)
	p := l.pace(peer)
	p.expire()
	c.SetTimer(peer, p.wait())
}

func (l *layer) Receive(c *ctx, from int, f frame, deliver func(model.Payload)) {
	c.Tick(1)
	k := l.link(from)
	if f.confirm {
		l.settle(c, k, f.seq)
		return
	}
	// A repeat is confirmed too, since the first confirmation may be what was lost.
	c.Send(from, frame{confirm: true, seq: f.seq})
	c.Tick(1)
	i, held := find(k.early, f.seq)
	if held || f.seq <= k.delivered {
		c.Label("ignore a repeat")
		return
	}
	k.early = slices.Insert(k.early, i, f)
	if f.seq > k.delivered+1 {
		c.Label("hold until the gap is filled")
	}
	// The host may send to a new peer, which moves the links.
	for ; len(k.early) > 0 && k.early[0].seq == k.delivered+1; k = l.link(from) {
		c.Tick(1)
		next := k.early[0].payload
		k.early = slices.Delete(k.early, 0, 1)
		k.delivered++
		deliver(next)
	}
}

func (l *layer) settle(c *ctx, k *link, seq int64) {
	c.Tick(2)
	p := l.pace(k.peer)
	i, found := find(k.unconfirmed, seq)
	if !found {
		p.confirmedTwice()
		return
	}
	k.unconfirmed = slices.Delete(k.unconfirmed, i, i+1)
	if i > 0 {
		return
	}
	p.confirmed()
	if len(k.unconfirmed) == 0 {
		c.StopTimer(k.peer)
	} else {
		c.SetTimer(k.peer, p.wait())
	}
}
