package engine

import (
	"math"
	"testing"
)

func TestHeadedFramesRoundTrip(t *testing.T) {
	type frame struct {
		flag    bool
		seq     int64
		payload Payload
	}
	f, err := newMessageFormat[frame](nil)
	if err != nil || !f.framed {
		t.Fatalf("the frame is not taken as headed (error %v)", err)
	}
	seen := map[Message]bool{}
	for _, want := range []frame{
		{},
		{flag: true, seq: -1},
		{payload: Payload{Port: 1}},
		{payload: Payload{Message: Message{rest: "\x00"}}},
		{true, 7, Payload{Message{math.MaxUint64, 1 << 63, "text"}, -1}},
	} {
		m := pack(f, want)
		if got := unpack[frame](f, m); got != want || seen[m] {
			t.Errorf("%+v comes back as %+v, or shares its message", want, got)
		}
		seen[m] = true
	}
}

func TestOtherLayoutsAreNotHeaded(t *testing.T) {
	type textFirst struct {
		Text    string
		Payload Payload
	}
	f, err := newMessageFormat[textFirst](nil)
	if err != nil || f.framed {
		t.Errorf("a frame with a string is taken as headed (error %v)", err)
	}
}
