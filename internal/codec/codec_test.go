package codec_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"unsafe"

	"dq/internal/codec"
)

func capture[T any](t *testing.T, v *T) string {
	t.Helper()
	c, err := codec.For(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return string(c.Append(new(codec.Encoder), nil, unsafe.Pointer(v)))
}

func restore[T any](t *testing.T, bytes string, into *T, emptyNotNil bool) {
	t.Helper()
	c, _ := codec.For(reflect.TypeFor[T]())
	if rest := c.Load(&codec.Decoder{EmptyNotNil: emptyNotNil}, bytes+"rest", unsafe.Pointer(into)); rest != "rest" {
		t.Fatalf("Load left %q", rest)
	}
}

type pair struct {
	Small int8
	Large uint64
}

type everything struct {
	Flag    bool
	Numbers struct {
		A int16
		B uint32
		C int
		D float32
		E float64
	}
	Text   string
	Array  [2]pair
	Flat   []pair
	Nested [][]string
	Maybe  *pair
	Maps   map[pair]map[string][]byte
	Set    map[int8]struct{}
}

func TestRandomValuesComeBackEqual(t *testing.T) {
	// Each is restored over the one before, so that anything left behind shows.
	var restored everything
	roundTrip := func(v everything) bool {
		bytes := capture(t, &v)
		restore(t, bytes, &restored, true) // quick makes no nil slices
		return reflect.DeepEqual(v, restored) && capture(t, &restored) == bytes
	}
	if err := quick.Check(roundTrip, &quick.Config{MaxCount: 100, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestBytesAreEqualJustWhenValuesAre(t *testing.T) {
	type small struct {
		a, b []int8
		s, u string
		m    map[int8]bool
	}
	random := rand.New(rand.NewSource(1))
	byBytes, byText := map[string]string{}, map[string]string{}
	for range 5000 {
		v := small{s: "\x00\x01"[:random.Intn(3)], u: "\x01"[:random.Intn(2)], m: map[int8]bool{}}
		for range random.Intn(4) {
			switch n := int8(random.Intn(3) - 1); random.Intn(3) {
			case 0:
				v.a = append(v.a, n)
			case 1:
				v.b = append(v.b, n)
			default:
				v.m[n] = random.Intn(2) == 0
			}
		}
		bytes, text := capture(t, &v), fmt.Sprintf("%#v", v)
		if other, ok := byBytes[bytes]; ok && other != text {
			t.Fatalf("%s and %s have the same bytes", text, other)
		}
		if other, ok := byText[text]; ok && other != bytes {
			t.Fatalf("%s has two captures", text)
		}
		byBytes[bytes], byText[text] = text, bytes
	}
}

type tree struct {
	value    any
	children []*tree
}

func TestInterfacesAndRecursiveTypes(t *testing.T) {
	original := tree{1, []*tree{{value: int8(1)}, {value: map[string]pair{"a": {1, 2}}}, {value: &pair{3, 4}}, {}, nil}}
	var restored tree
	restore(t, capture(t, &original), &restored, false)
	if !reflect.DeepEqual(original, restored) {
		t.Errorf("got %+v, want %+v", restored, original)
	}
	if capture(t, &tree{value: 1}) == capture(t, &tree{value: uint(1)}) {
		t.Error("values of different types have the same bytes")
	}
}

func TestARestoredValueSharesNothing(t *testing.T) {
	type state struct {
		list []int
		set  map[int]bool
	}
	v := state{[]int{1}, map[int]bool{1: true}}
	old := v
	restore(t, capture(t, &state{[]int{2}, map[int]bool{2: true}}), &v, false)
	if !slices.Equal(old.list, []int{1}) || !maps.Equal(old.set, map[int]bool{1: true}) {
		t.Errorf("restoring wrote into the old value: %v", old)
	}
}

func TestSkippedFieldsAreLeftAlone(t *testing.T) {
	type state struct {
		id    int    `dq:"-"`
		log   func() `dq:"-"`
		count int
	}
	v := state{id: 7, log: func() {}}
	restore(t, capture(t, &state{id: 1, count: 3}), &v, false)
	if v.id != 7 || v.log == nil || v.count != 3 {
		t.Errorf("got %+v", v)
	}
}

// shouted captures itself in upper case, which shows that its methods ran.
type shouted struct{ text string }

func (s *shouted) AppendBinary(b []byte) ([]byte, error) {
	return append(b, strings.ToUpper(s.text)...), nil
}

func (s *shouted) UnmarshalBinary(b []byte) error {
	s.text = string(b)
	return nil
}

func TestATypeMayCaptureItself(t *testing.T) {
	type embedding struct {
		shouted
		after int
	}
	for _, length := range []int{0, 1, 127, 128, 20_000} {
		var v embedding
		restore(t, capture(t, &embedding{shouted{strings.Repeat("a", length)}, 5}), &v, false)
		if v.text != strings.Repeat("A", length) || v.after != 5 {
			t.Errorf("%d letters came back as %.20q and %d", length, v.text, v.after)
		}
	}
}

func TestWhatCannotBeCapturedIsRefusedByName(t *testing.T) {
	type job struct{ done chan bool }
	type cached struct {
		sum int `dq:"-"`
	}
	for want, value := range map[string]any{
		".onEnter is a func":       struct{ onEnter func() }{},
		".jobs[].done is a chan":   struct{ jobs map[int]job }{map[int]job{1: {done: nil}}},
		".byPeer has pointers as":  struct{ byPeer map[*pair]int }{},
		".set[key].sum is tagged":  struct{ set map[cached]bool }{},
		".raw is a unsafe.Pointer": struct{ raw unsafe.Pointer }{},
		".list[].sum is tagged":    struct{ list []cached }{list: []cached{{sum: 1}}},
	} {
		if _, err := codec.For(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestWhatShowsOnlyInAValueIsRefusedByName(t *testing.T) {
	cycle := &tree{}
	cycle.children = []*tree{cycle}
	wide := &tree{}
	for range 100 {
		wide.children = append(wide.children, &tree{})
	}
	wide.children[99] = wide.children[98]
	for want, value := range map[string]*tree{
		"shares memory":             wide,
		"tree.value holds an error": {value: io.EOF},
		"field sum is tagged": {value: struct {
			sum int `dq:"-"`
		}{}},
		"tree.value: ":                {value: func() {}},
		"tree.children shares memory": cycle,
	} {
		wantRefusal(t, want, value)
	}
}

func wantRefusal[T any](t *testing.T, want string, value *T) {
	t.Helper()
	defer func() {
		if r := recover(); !strings.Contains(fmt.Sprint(r), want) {
			t.Errorf("the panic is %v, want %q", r, want)
		}
	}()
	capture(t, value)
}

func TestSharedMemoryIsRefusedByName(t *testing.T) {
	type state struct {
		a, b  []int
		p     *int
		fixed [2]int
	}
	four := make([]int, 4)
	const both = "state.a shares memory with codec_test.state.b"
	wantRefusal(t, both, &state{a: four, b: four})
	wantRefusal(t, both, &state{a: four[:1], b: four[1:]}) // an append to a would overwrite b
	wantRefusal(t, "state.a shares memory with codec_test.state.p", &state{a: four, p: &four[3]})
	inner := new(state)
	inner.p = &inner.fixed[1]
	wantRefusal(t, "state shares memory with codec_test.state.p", inner)
	endless := []any{nil}
	endless[0] = endless
	wantRefusal(t, "shares memory", &endless)

	capture(t, &state{a: four[:2:2], b: four[2:3:3], p: &four[3]})
	capture(t, &state{a: []int{}, b: []int{}})
}

func TestTheTwoWaysToRestoreRangeOverAMapDifferently(t *testing.T) {
	bytes := capture(t, &map[int]bool{1: true, 2: true, 3: true})
	order := func(emptyNotNil bool) []int {
		var m map[int]bool
		restore(t, bytes, &m, emptyNotNil)
		return slices.Collect(maps.Keys(m))
	}
	for range 20 {
		if first := order(false); slices.Equal(first, order(true)) {
			t.Fatalf("both orders are %v", first)
		}
	}
}
