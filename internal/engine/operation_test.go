package engine

import (
	"math"
	"testing"
)

func TestValuesHaveOneSpellingAndComeBack(t *testing.T) {
	type point struct{ Y, X int8 }
	for want, spellings := range map[Value][]any{
		"null":                 {nil, (*int)(nil)},
		"1":                    {1, uint8(1), 1.0},
		"18446744073709551615": {uint64(math.MaxUint64)},
		"0.5":                  {0.5},
		`"a\n\"é"`:             {"a\n\"é", Symbol("a\n\"é")},
		"[true,[]]":            {[]any{true, []int(nil)}},
		`{"X":2,"Y":1}`:        {point{1, 2}, map[string]int{"Y": 1, "X": 2}},
	} {
		for _, v := range append(spellings, want.Plain()) {
			if got := ValueOf(v); got != want {
				t.Errorf("%#v gives %s, not %s", v, got, want)
			}
		}
	}
}

func TestOperationsCompareWhateverTheOrderOfArguments(t *testing.T) {
	a := NewOperation("put", Record{{"value", "x=1\n"}, {"key", 2}})
	if b := NewOperation("put", a.Args()); a != b || a.String() != `put(key=2, value="x=1\n")` || a.Arg("key") != int64(2) {
		t.Errorf("%s and %s", a, b)
	}
}

func TestOperationsRefuseWhatTheyWouldConfuse(t *testing.T) {
	for _, args := range []Record{{{"a", 1}, {"a", 2}}, {{"a=", 1}}, {{"a", math.NaN()}}, {{"a", "\xff"}}} {
		var err error
		func() {
			defer Catch(&err, func() string { return "the test" })
			NewOperation("put", args)
		}()
		if err == nil {
			t.Errorf("%v is accepted", args)
		}
	}
}
