package simcmd

import (
	"reflect"
	"strings"
	"testing"

	"dq/simulate"
)

func TestParseFault(t *testing.T) {
	for typed, want := range map[string]string{
		"2@5e3+300":                   "2@5000+300",
		"0..2, 5@1e+4+1_000":          "0,1,2,5@10000+1000",
		"any@Random:1e4+5":            "any@random:10000+5",
		"any:server,role = a@b=c@7+1": "any:server,role=a@b=c@7+1",
	} {
		if f, err := parseFault(simulate.Restart, typed); err != nil || f.String() != "restart "+want {
			t.Errorf("%q gives %q, %v", typed, f, err)
		}
	}
}

// What a fault is shown as must mean the same when it is typed.
func FuzzParseFault(f *testing.F) {
	for _, typed := range []string{"0@1+1", "any:1..3,role=leader@random:5+2", "@", "any:@1+1", "a,=@1+1", "-1@1+1"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		fault, err := parseFault(simulate.Partition, typed)
		if err != nil {
			return
		}
		again, err := parseFault(simulate.Partition, strings.TrimPrefix(fault.String(), "partition "))
		if err != nil || !reflect.DeepEqual(again, fault) {
			t.Errorf("%q is shown as %q, which gives %+v, %v", typed, fault, again, err)
		}
	})
}
