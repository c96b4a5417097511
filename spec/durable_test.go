package spec_test

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
)

const keeper = `templates:
  t:
    variables: {kept: null, lost: 0, starts: 0, same: null}
    durable: [starts, kept]
    functions: |
      def everything():
        return [(1, -2.5), {"é"}, {(None, True): [False]}, pow(2, 40)]
    init: |
      self.starts += 1
      self.same = self.kept == everything()
    rules:
      work: {when: self.lost == 0, do: ["self.kept, self.lost = everything(), 1"]}
matrix: {n: {template: t}}
properties: {seen-down: {sometimes: n.down and not n.crashed}}
`

// storedByVersion1 is on users' disks, so every later release must read it.
const storedByVersion1 = "01080205046b6570740704060203020400000000000004c009010502c3a90801060200020701010380808080804005067374617274730302"

func TestDurableValuesSurviveAnotherProcess(t *testing.T) {
	w := start(t, build(t, keeper, 0, nil))
	if err := w.Apply(engine.Move{Kind: engine.OwnMove, Name: "work"}); err != nil {
		t.Fatal(err)
	}
	data, err := w.Nodes[0].MarshalDurable()
	if hex.EncodeToString(data) != storedByVersion1 {
		t.Errorf("it stores %x, %v", data, err)
	}
	restore := func(file string, data []byte) (string, error) {
		n, _ := build(t, file, 0, nil).NewNode(0, 0)
		err := n.UnmarshalDurable(data)
		n.Start(new(engine.Effects))
		return model.Format(model.Record(n.Variables()[1:])), err
	}
	if got, err := restore(keeper, data); got != "{lost: 0, starts: 2, same: true}" {
		t.Errorf("it comes back as %s, %v", got, err)
	}
	if _, err := restore(strings.Replace(keeper, "[starts, kept]", "[kept]", 1), data); err == nil {
		t.Error("a node takes values that were kept under another list")
	}
	for _, damaged := range [][]byte{nil, data[:len(data)-1], append(slices.Clone(data), 0), {2, 8, 0}, {1, 0}, []byte("{}")} {
		if _, err := restore(keeper, damaged); err == nil {
			t.Errorf("%x is taken", damaged)
		}
	}
}

func TestARestartKeepsOnlyWhatIsDurable(t *testing.T) {
	m, scope := build(t, keeper, 0, nil), model.DefaultScope()
	scope.Restart = 1
	w, err := engine.Initial(m, scope, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, move := range []engine.Move{{Kind: engine.OwnMove, Name: "work"}, {Kind: engine.DownMove}, {Kind: engine.UpMove}} {
		if w, err = w.After(move); err != nil {
			t.Fatal(err)
		}
		if down, _ := m.Properties[0].Eval(w.Nodes); down != (move.Kind == engine.DownMove) {
			t.Errorf("after %v, down is %v", move.Kind, down)
		}
	}
	if got := variables(w); !strings.HasSuffix(got, "lost: 0, starts: 2, same: true}") {
		t.Errorf("it comes up as %s", got)
	}
}
