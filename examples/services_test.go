package examples_test

import (
	"strings"
	"testing"
)

func TestServicesHold(t *testing.T) {
	verify(t, map[string]claim{
		"the store, in one term":    {instance{"kv", 3, "terms=1"}, []option{anyNetwork}, "holds"},
		"the store, with a restart": {instance{"kv", 3, "ops=1"}, []option{restarts(1)}, "holds"},
		"abd":                       {instance{"abd", 3, ""}, []option{anyNetwork}, "holds"},
	})
}

func TestTheCheckerNamesTheAnswerThatNoOrderExplains(t *testing.T) {
	for in, want := range map[instance]string{
		{"kv", 3, "local_reads=true"}:  "the answer none to client3's get(key=0), which could only be 1",
		{"kv", 3, "sessions=false"}:    "the answer false to client3's cas(key=0, new=1, old=none), which could only be true",
		{"abd", 3, "write_back=false"}: "the answer none to reader3's get(), which could only be 1",
	} {
		if v := check(t, in.build(t), anyNetwork).Violation; v == nil || v.History == nil || !strings.HasSuffix(v.Text, want) {
			t.Errorf("%v: got %+v, want %s", in, v, want)
		}
	}
}
