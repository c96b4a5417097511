package checkpage

import (
	"encoding/json"
	"os"
	"regexp"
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

// dataOf reads back what a page gives its scripts.
func dataOf(page string) (d data) {
	text := regexp.MustCompile(`<script id="data" type="application/json">(.*)</script>`).FindStringSubmatch(page)[1]
	must(0, json.Unmarshal([]byte(text), &d))
	return d
}

func TestAModelsWordsAreEscaped(t *testing.T) {
	page := pageOf(t, echoes(), model.Scope{})
	if strings.Contains(page, "<b id") || strings.Count(page, "</script>") != strings.Count(page, "<script") {
		t.Error(page)
	}
	if name := dataOf(page).Run.Cards[0].Name; name != markup {
		t.Errorf("the host is called %q", name)
	}
}

func TestWithoutScriptsThereIsStillTheVerdictAndThePicture(t *testing.T) {
	page := pageOf(t, example("unfair-token.yml", 2), model.DefaultScope())
	if !regexp.MustCompile(`(?s)<noscript><pre>Violated: a host starves.*repeat for ever.*</pre><svg .*</noscript>`).MatchString(page) {
		t.Error(page)
	}
}

func TestACheckThatHoldsShowsARun(t *testing.T) {
	d := dataOf(pageOf(t, must(lamport.Protocol.New(3, nil)), model.Scope{Requests: []int{1}}))
	if d.Verdict.Word != "Holds" || d.About != "a run in which every host transmits" || strings.Count(d.Text, "now transmitting") != 3 {
		t.Errorf("%s, with %s:\n%s", d.Verdict.Word, d.About, d.Text)
	}
}

// A crier broadcasts once, which is already too much.
type crier struct{ cried bool }

func (h *crier) Receive(*model.Ctx[string], int, string) {}

func (h *crier) Steps(s *model.Steps[string]) {
	s.Add("cry", func(c *model.Ctx[string]) { h.cried = true; c.Broadcast("hear ye") })
}

func criers(hosts int) *model.Model {
	return must(model.New(model.Def[string]{
		Name: "criers", Hosts: hosts, Host: func(int) model.Host[string] { return new(crier) },
		Properties: []model.Property{{Name: "quiet", Holds: func(nodes []*model.Node) bool { return !nodes[0].Host().(*crier).cried }}},
	}))
}

func TestNoMessageIsLeftOutHoweverManyHosts(t *testing.T) {
	for _, hosts := range []int{7, 40} {
		run := dataOf(pageOf(t, criers(hosts), model.Scope{})).Run
		if len(run.Flights) != hosts-1 || len(run.Channels) != hosts-1 || len(run.Cards) != hosts {
			t.Errorf("%d hosts have %d cards, and the flights %v", hosts, len(run.Cards), run.Flights)
		}
	}
}
