package memory

import "testing"

func TestBudgetFollowsTheRoom(t *testing.T) {
	for _, c := range []struct {
		name            string
		room            room
		requested, want int64
	}{
		{"an idle machine", room{1000, 1000}, 0, 750},
		{"a busy machine", room{1000, 400}, 0, 300},
		{"a small container on a large machine", room{200, 4000}, 0, 150},
		{"a request", room{1000, 400}, 800, 800},
		{"a request for more than there is", room{1000, 1000}, 5000, 900},
	} {
		if got := c.room.budget(c.requested); got != c.want {
			t.Errorf("%s: the budget is %d, want %d", c.name, got, c.want)
		}
	}
}

func TestThisMachineHasRoom(t *testing.T) {
	if r := machine(); r.total < 64<<20 || r.free < 1<<20 {
		t.Errorf("the machine seems to have %+v", r)
	}
}
