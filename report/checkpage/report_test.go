package checkpage

import (
	"os"
	"strings"
	"testing"

	"dq/explore"
	"dq/model"
	"dq/protocols/lamport"
	"dq/report/verdict"
	"dq/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(name string, hosts int) *model.Model {
	return must(must(spec.Load(name, must(os.ReadFile("../../examples/"+name)))).New(hosts, nil))
}

func pageOf(t *testing.T, m *model.Model, scope model.Scope) string {
	t.Helper()
	o := explore.Defaults()
	o.Scope = scope
	var page strings.Builder
	must(0, Write(&page, must(verdict.New(m, o, must(explore.Check(t.Context(), m, o))))))
	return page.String()
}

// markup would close the page's data, and then add an element.
const markup = `</script><!--<b id="added">&amp;`

// An echo has markup in every name and value.
type echo struct{ heard string }

func (h *echo) Receive(_ *model.Ctx[string], _ int, m string) { h.heard = m }

func (h *echo) Steps(s *model.Steps[string]) {
	s.Add(markup, func(c *model.Ctx[string]) { c.Lane(markup); c.Broadcast(markup) })
}

func echoes() *model.Model {
	return must(model.New(model.Def[string]{
		Name: markup, Hosts: 2, HostNames: []string{markup, "other"}, Host: func(int) model.Host[string] { return new(echo) },
		Properties: []model.Property{{Name: markup, Holds: func(nodes []*model.Node) bool { return nodes[0].Host().(*echo).heard == "" }}},
	}))
}

func TestAModelsWordsAreEscaped(t *testing.T) {
	if page := pageOf(t, echoes(), model.Scope{}); strings.Contains(page, "<b id") || strings.Count(page, "</script>") != 2 {
		t.Error(page)
	}
}

func TestAVerdictWithNoRunHasItsFactsAndNoScript(t *testing.T) {
	page := pageOf(t, must(lamport.Protocol.New(2, nil)), model.DefaultScope())
	if !strings.Contains(page, ">Holds</span>") || !strings.Contains(page, "the whole graph") || strings.Contains(page, "<script") {
		t.Error(page)
	}
}

func TestALoopIsInThePagesData(t *testing.T) {
	if page := pageOf(t, example("unfair-token.yml", 2), model.DefaultScope()); !strings.Contains(page, `"loop":4`) || !strings.Contains(page, "<svg") {
		t.Error(page)
	}
}
