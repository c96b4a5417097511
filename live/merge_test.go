package live_test

import (
	"os"
	"strings"
	"testing"

	"dq/model"
)

// stored returns the traces of a run's three processes, in the format's first
// version. Node a sent 1, 2 and 3 to competing readers; c got the first, b the
// third, and the second was in flight. The clock of a's machine was an hour fast.
func stored(t testing.TB) (*model.Model, []string) {
	var texts []string
	for _, name := range []string{"a", "b", "c"} {
		texts = append(texts, string(must(os.ReadFile("testdata/v1-"+name+".json"))(t)))
	}
	burst := script{start: func(_ *script, c *ctx) { c.Put(0, item{1}) }, steps: func(s *script, add *model.Steps[item]) {
		if s.Count == 0 {
			add.Add("more", func(c *ctx) {
				s.Count = 1 + c.Choose(2)
				c.Put(0, item{2})
				c.Put(0, item{3})
			})
		}
	}}
	return scripted(t, []model.Queue{link("jobs", 0, 1, 2)}, burst, collector, collector), texts
}

func TestStoredPartsMerge(t *testing.T) {
	m, texts := stored(t)
	replayed := must(replay(m, texts[2], texts[0], texts[1]))(t)
	var got []string
	for _, f := range replayed.Flights() {
		got = append(got, f.Message+" to "+m.HostName(f.Channel.To))
	}
	if want := "{N: 1} to c, {N: 2} to c, {N: 3} to b"; strings.Join(got, ", ") != want || len(replayed.Steps) != 3 {
		t.Errorf("got %q in %d steps, want %s in 3", got, len(replayed.Steps), want)
	}
}

func TestDoctoredPartsAreRejected(t *testing.T) {
	for _, c := range []struct {
		part           int
		old, new, want string
	}{
		{1, `"message":"{N: 3}"`, `"message":"{N: 4}"`, "step 3 no longer fits: b takes {N: 3}, where the trace has {N: 4}"},
		{1, `"new":"[3]"`, `"new":"[4]"`, "step 3 no longer fits: b changes Got"},
		{0, `"message":"{N: 2}"`, `"message":"{N: 5}"`, "step 2 no longer fits: a sends {N: 2}"},
		{0, `"message":"{N: 1}"`, `"message":"{N: 5}"`, "start-up no longer fits"},
		{1, `"sequence":3`, `"sequence":9`, "no longer fits"},
		{1, `"sequence":3`, `"sequence":1`, "b and c both received message 1 of a on jobs"},
		{1, `"from":0`, `"from":2`, "no longer fits"},
		{1, `"port":1`, `"port":7`, "trace 2: its step 1 is none that a real run takes"},
		{1, `"kind":"receive"`, `"kind":"duplicate"`, "its step 1 is none that a real run takes"},
		{1, `"receive","host":1`, `"receive","host":2`, "trace 2: its step 1 is of a node that it did not run"},
		{2, `"id":"RUN"`, `"id":"OTHER"`, "trace 3: it is of another run"},
		{2, `"hosts":3`, `"hosts":4`, "trace 3: it is of another model"},
		{2, `"nodes":[2]`, `"nodes":[9]`, "trace 3: it is damaged"},
	} {
		m, texts := stored(t)
		if !strings.Contains(texts[c.part], c.old) {
			t.Fatalf("part %d lacks %s", c.part, c.old)
		}
		texts[c.part] = strings.Replace(texts[c.part], c.old, c.new, 1)
		_, err := replay(m, texts...)
		wantError(t, err, c.want)
	}
	m, texts := stored(t)
	_, err := replay(m, texts[0], texts[1])
	wantError(t, err, "no trace has the steps of c")
	_, err = replay(m, texts[0], texts[1], texts[1])
	wantError(t, err, "trace 3: the steps of b are in an earlier trace too")
}

func FuzzMerge(f *testing.F) {
	m, texts := stored(f)
	f.Add(texts[0], texts[1])
	f.Fuzz(func(t *testing.T, a, b string) {
		if replayed, err := replay(m, a, b, texts[2]); err == nil && replayed.Fault != "" {
			t.Fatal(replayed.Fault)
		}
	})
}
