package engine_test

import (
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/central"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/raymond"
	"dq/protocols/reliable"
	"dq/protocols/ricart"
	"dq/protocols/river"
	"dq/protocols/suzuki"
)

// An announcer sends one message at start-up.
type announcer[M any] struct {
	message M `dq:"-"`
}

func (a *announcer[M]) Start(c *model.Ctx[M])         { c.Send(0, a.message) }
func (a *announcer[M]) Receive(*model.Ctx[M], int, M) {}

func announced[M any](t testing.TB, message M) (*model.Model, engine.Message) {
	t.Helper()
	m, err := model.New(model.Def[M]{Name: "announcer", Hosts: 1, Host: func(int) model.Host[M] { return &announcer[M]{message} }})
	if err != nil {
		t.Fatal(err)
	}
	w, err := engine.Initial(m, model.DefaultScope(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return m, w.Contents(engine.Channel{})[0]
}

func roundTrip(t *testing.T, m *model.Model, msg engine.Message) string {
	t.Helper()
	body, err := m.MessageJSON(msg)
	if err != nil {
		t.Fatal(err)
	}
	if back, err := m.ParseMessage(body); err != nil || back != msg {
		t.Fatalf("%s does not read back as %s: %v", body, m.MessageText(msg), err)
	}
	return string(body)
}

func wantJSON[M any](t *testing.T, message M, want string) {
	t.Helper()
	m, msg := announced(t, message)
	if got := roundTrip(t, m, msg); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

type (
	wirePoint struct{ x, y int8 }
	wireShape interface{}
	wireChain struct{ Next *wireChain }
	wireMixed struct {
		Kind     string `json:"kind,omitempty"`
		big      uint64
		Floats   []float64
		Pair     [2]bool
		Maybe    *wirePoint
		ByPoint  map[wirePoint]string
		ByName   map[string]int
		Nothing  map[int]int
		Anything wireShape
		Address  netip.Addr
	}
	wireStamped struct {
		time.Time
		N int
	}
)

func mixedMessage() wireMixed {
	return wireMixed{
		"é\"", math.MaxUint64, []float64{0.1, math.Inf(-1), math.Copysign(0, -1)}, [2]bool{true}, &wirePoint{1, -2},
		map[wirePoint]string{{3, 4}: "p"}, map[string]int{}, nil, wirePoint{5, 6}, netip.IPv6Loopback(),
	}
}

func TestMessageJSON(t *testing.T) {
	wantJSON(t, 7, `{"value":7}`)
	wantJSON(t, "hi", `{"value":"hi"}`)
	wantJSON(t, []int{1, 2}, `{"value":[1,2]}`)
	wantJSON(t, (*wirePoint)(nil), `{"value":null}`)
	wantJSON(t, *big.NewInt(12), `{"value":12}`)
	wantJSON(t, wirePoint{1, 2}, `{"x":1,"y":2}`)
	wantJSON[any](t, wirePoint{1, 2}, `{"type":"engine_test.wirePoint","value":{"x":1,"y":2}}`)
	wantJSON(t, wireStamped{time.Unix(0, 0).UTC(), 3}, `{"Time":"1970-01-01T00:00:00Z","N":3}`)
	wantJSON(t, mixedMessage(), `{"kind":"é\"","big":18446744073709551615,"Floats":[0.1,"-Inf",-0],"Pair":[true,false],"Maybe":{"x":1,"y":-2},`+
		`"ByPoint":{"{\"x\":3,\"y\":4}":"p"},"ByName":{},"Nothing":null,"Anything":{"type":"engine_test.wirePoint","value":{"x":5,"y":6}},"Address":"::1"}`)
}

func TestBuiltInMessagesRoundTrip(t *testing.T) {
	for _, p := range []*model.Protocol{
		lamport.Protocol, ricart.Protocol, maekawa.Protocol, maekawa.Basic, maekawa.Original, suzuki.Protocol, raymond.Protocol, central.Protocol, river.Protocol,
	} {
		bare, err := p.New(4, nil)
		if err != nil {
			t.Fatal(err)
		}
		layered, err := reliable.Wrap(bare)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range []*model.Model{bare, layered} {
			w, err := engine.Initial(m, model.Scope{Requests: []int{3}}, nil)
			received := 0
			for step := 0; step < 300 && err == nil; step++ {
				moves, _ := w.Moves()
				if len(moves) == 0 {
					break
				}
				move := moves[step*7%len(moves)]
				if move.Kind == engine.ReceiveMove {
					roundTrip(t, m, w.MessageOf(move))
					received++
				}
				err = w.Apply(move)
			}
			if err != nil || received == 0 {
				t.Errorf("%s received %d messages: %v", p.Name, received, err)
			}
		}
	}
}

type wireUnsent struct{}

func TestUnfitMessages(t *testing.T) {
	point, _ := announced(t, wirePoint{})
	number, _ := announced(t, 0)
	anything, _ := announced[any](t, 0)
	chain, _ := announced(t, wireChain{})
	const unsent = `{"type":"engine_test.wireUnsent","value":{}}`
	for _, c := range []struct {
		m          *model.Model
		body, want string
	}{
		{point, `{"x":1,"y":2`, "it is not valid JSON"},
		{point, "{\"x\":1,\"y\":2,\"z\":\"\xff\"}", "it is not valid JSON"},
		{point, ` null `, "it is not a JSON object"},
		{point, `{"x":1}`, `it lacks the field "y"`},
		{point, `{"x":1,"y":null}`, `in "y": null is no int8`},
		{point, `{"x":1,"y":128}`, `in "y": 128 is no int8`},
		{point, `{"x":1.5,"y":1}`, `in "x": 1.5 is no int8`},
		{number, `{}`, `it lacks the field "value"`},
		{anything, strings.Replace(unsent, "Unsent", "Unknown", 1), "pass a value of it to model.Register"},
		{chain, strings.Repeat(`{"Next":`, 300) + "null" + strings.Repeat("}", 300), "it nests more than 200 levels deep"},
	} {
		if _, err := c.m.ParseMessage([]byte(c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s gives %v, want %q", c.body, err, c.want)
		}
	}
	model.Register(wireUnsent{})
	if msg, err := anything.ParseMessage([]byte(unsent)); err != nil || anything.MessageValue(msg) != (wireUnsent{}) {
		t.Errorf("a registered type is not read: %v", err)
	}
	text, msg := announced(t, "\xff")
	if _, err := text.MessageJSON(msg); err == nil {
		t.Error("a string that JSON would change was written")
	}
}

func FuzzParseMessage(f *testing.F) {
	m, msg := announced(f, mixedMessage())
	body, err := m.MessageJSON(msg)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(body)
	f.Fuzz(func(t *testing.T, body []byte) {
		msg, err := m.ParseMessage(body)
		if err == nil {
			roundTrip(t, m, msg)
		} else if strings.Contains(err.Error(), "panic") {
			t.Fatal(err)
		}
	})
}
