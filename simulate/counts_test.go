package simulate_test

import (
	"maps"
	"strconv"
	"testing"

	"dq/model"
)

type tagged struct {
	Seq  int16
	Kind int16
}

// A chatterer sends more kinds than can have a place each in a small cache.
type chatterer struct{}

func (*chatterer) Receive(*model.Ctx[tagged], int, tagged) {}

func (*chatterer) Start(c *model.Ctx[tagged]) {
	for seq := range int16(3) {
		for kind := range int16(50) {
			c.Send(0, tagged{seq, 300 * kind})
		}
	}
	c.Broadcast(tagged{})
}

func TestKindsAreCountedWithAndWithoutAMask(t *testing.T) {
	want := map[string]int64{}
	for kind := range 50 {
		want[strconv.Itoa(300*kind)] = 3 * 3
	}
	want["0"] += 3 * 2
	for _, kindOf := range []func(tagged) string{nil, func(m tagged) string { return strconv.Itoa(int(m.Kind)) }} {
		m, err := model.New(model.Def[tagged]{Name: "chatter", Hosts: 3, KindOf: kindOf, Host: func(int) model.Host[tagged] { return new(chatterer) }})
		if err != nil {
			t.Fatal(err)
		}
		c := scripted(10_000)
		c.Kinds = true
		if r, _ := run(t, m, c); (m.KindMask() != 0) != (kindOf == nil) || !maps.Equal(r.Kinds, want) {
			t.Errorf("with the mask %#x, got %v", m.KindMask(), r.Kinds)
		}
	}
}
