package engine

import "testing"

func checkKinds[M any](t *testing.T, want []string, messages ...M) {
	t.Helper()
	kindOf := defaultKindOf[M]()
	for range 2 { // the second time from its cache
		for i, m := range messages {
			if got := kindOf(m); got != want[i] {
				t.Errorf("%#v has the kind %q, want %q", m, got, want[i])
			}
		}
	}
}

func TestDefaultKinds(t *testing.T) {
	type named struct {
		seq  int8
		kind Phase
	}
	type numbered struct{ Type int }
	type worded struct {
		seq  int
		Kind string
	}
	type nested struct{ worded }
	type bare struct{ seq int }
	checkKinds(t, []string{"idle", "waiting"}, named{1, Idle}, named{0, Waiting})
	checkKinds(t, []string{"0", "256", "-1"}, numbered{}, numbered{256}, numbered{-1})
	checkKinds(t, []string{"ask", "ok"}, worded{1, "ask"}, worded{Kind: "ok"})
	checkKinds(t, []string{"ask"}, nested{worded{1, "ask"}})
	checkKinds(t, []string{"bare"}, bare{3})
	checkKinds(t, []string{"ask", "message"}, &worded{1, "ask"}, nil)
	checkKinds[any](t, []string{"bare", "int"}, bare{}, 7)
}
