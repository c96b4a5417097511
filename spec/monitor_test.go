package spec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
)

func TestMonitorsKeepHistoryThatPropertiesRead(t *testing.T) {
	m := build(t, `templates:
  t:
    init: emit(kind="start")
    rules: {speak: {on: event, do: 'emit(kind="word"); emit(kind="ignored")'}}
matrix: {peer: {template: t, count: N}}
monitors:
  log:
    variables: {heard: [], started: 0}
    init: self.started = -N
    rules:
      word: {if: message.kind == "word", do: self.heard.append(message.sender)}
      start: {if: message.kind == "start", do: self.started += 1}
properties:
  in-order: {always: log.started == 0 and log.heard == sorted(log.heard) and len(nodes) == N}
  no-facts: {always: log.idle}
`, 2, nil)
	w := start(t, m)
	for i, speaker := range []int{0, 1, 0} {
		if err := w.Apply(engine.Move{Kind: engine.EventMove, Host: speaker, Name: "speak"}); err != nil {
			t.Fatal(err)
		}
		if holds, err := m.Properties[0].Eval(w.Watched()); holds != (i < 2) || err != nil {
			t.Errorf("after step %d it holds: %v, %v", i, holds, err)
		}
	}
	if got, _ := m.Properties[0].Explanation(w.Watched()); got != "log.heard == sorted(log.heard) is false (log heard=[0, 1, 0])" {
		t.Error(got)
	}
	if _, err := m.Properties[1].Eval(w.Watched()); !strings.Contains(fmt.Sprint(err), "monitor log has no variable idle") {
		t.Error(err)
	}
}

func TestOperationsAreReportedAndTakeNoTicks(t *testing.T) {
	w := start(t, build(t, solo("pass", `r: {when: true, do: ['call("put", {"key": 1}, value=[2])', 'answer({"k": None})', 'call("get")', abandon(), pass, pass]}`), 0, nil))
	if err := w.Apply(engine.Move{Kind: engine.OwnMove, Name: "r"}); err != nil {
		t.Fatal(err)
	}
	var got []engine.OperationEvent
	for _, notice := range w.Effects.Notices {
		got = append(got, notice.OperationEvent)
	}
	want := []engine.OperationEvent{
		{Kind: engine.Called, Operation: engine.NewOperation("put", model.Record{{Name: "key", Value: 1}, {Name: "value", Value: []any{2}}})},
		{Kind: engine.Answered, Result: `{"k":null}`},
		{Kind: engine.Called, Operation: engine.NewOperation("get", nil)},
		{Kind: engine.Abandoned},
	}
	if !slices.Equal(got, want) || w.Effects.Ticks != 2 {
		t.Errorf("%v in %d ticks", got, w.Effects.Ticks)
	}
}

func TestASpecificationOfOnesOwn(t *testing.T) {
	const file = `templates:
  t:
    variables: {items: []}
    rules:
      push: {on: event, do: ['call("push", item={"n": len(self.items)})', 'self.items.append({"n": len(self.items)})', answer()]}
      pop: {on: event, do: ['call("pop")', 'answer(self.items.pop(%d))']}
matrix: {n: {template: t}}
properties:
  a-queue:
    linearizable:
      variables: {items: []}
      operations:
        push: self.items.append(message.item)
        pop: return self.items.pop(0) if self.items else None
`
	for end, want := range map[int]bool{0: true, -1: false} {
		w := start(t, build(t, fmt.Sprintf(file, end), 0, nil))
		for i, step := range []string{"push", "push", "pop"} {
			if err := w.Apply(engine.Move{Kind: engine.EventMove, Name: step}); err != nil {
				t.Fatal(err)
			}
			if holds, err := w.Model.Properties[0].Eval(w.Watched()); holds != (want || i < 2) || err != nil {
				t.Errorf("with pop(%d), after step %d it holds: %v, %v", end, i, holds, err)
			}
		}
	}
}
