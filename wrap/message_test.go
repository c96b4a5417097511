package wrap_test

import (
	"errors"
	"math/big"
	"testing"

	"dq/internal/engine"
	"dq/model"
)

// A generated is laid out as protoc-gen-go lays a message out. examples/etcd-raft has real ones.
type generated struct {
	state     struct{ marker [0]func() } //nolint:unused // the marker is what once kept dq from carrying it
	Term      *uint64                    `json:"term,omitempty"`
	Commit    *uint64                    `json:"commit,omitempty"`
	Data      []byte                     `json:"data,omitempty"`
	Reject    *bool                      `json:"reject,omitempty"`
	sizeCache int32
}

func (*generated) ProtoMessage()  {}
func (*generated) String() string { return "text with  unsteady spaces" }

// A sealed marshals itself, and has a field that could not be captured otherwise.
type sealed struct {
	Kind   string
	cancel func()
}

func (s *sealed) Marshal() ([]byte, error)    { return []byte(s.Kind), nil }
func (s *sealed) Unmarshal(data []byte) error { s.Kind = string(data); return nil }

type sender[M any] struct {
	messages []M `dq:"-"`
}

func (s *sender[M]) Receive(*model.Ctx[M], int, M) {}

func (s *sender[M]) Start(c *model.Ctx[M]) {
	for _, m := range s.messages {
		c.Send(0, m)
	}
}

// expectCarried sends two equal messages, and checks how they show and that JSON keeps them.
func expectCarried[M any](t *testing.T, first, second M, text, json string) {
	t.Helper()
	m, err := model.New(model.Def[M]{Name: "m", Hosts: 1, Host: func(int) model.Host[M] { return &sender[M]{[]M{first, second}} }})
	if err != nil {
		t.Fatal(err)
	}
	w, err := engine.Initial(m, model.Scope{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	sent := w.Contents(engine.Channel{})
	body, writing := m.MessageJSON(sent[0])
	back, reading := m.ParseMessage(body)
	if err := errors.Join(writing, reading); err != nil || sent[0] != sent[1] || back != sent[0] {
		t.Errorf("the message changed: %v", err)
	}
	if got := m.MessageText(sent[0]); got != text || string(body) != json {
		t.Errorf("got %s and %s", got, body)
	}
}

func TestProtobufMessages(t *testing.T) {
	shared := new(uint64(3))
	expectCarried(t,
		&generated{Term: shared, Commit: shared, Data: []byte("a"), Reject: new(false), sizeCache: 9},
		&generated{Term: new(uint64(3)), Commit: new(uint64(3)), Data: []byte("a"), Reject: new(false)},
		`{Term: 3, Commit: 3, Data: "a"}`, `{"value":{"term":3,"commit":3,"data":[97],"reject":false}}`)
}

func TestMessagesThatMarshalThemselves(t *testing.T) {
	expectCarried(t, sealed{"ask", func() {}}, sealed{Kind: "ask"}, `{Kind: "ask", cancel: none}`, `{"value":"YXNr"}`)
	expectCarried(t, big.NewInt(7), big.NewInt(7), "7", `{"value":7}`)
}
