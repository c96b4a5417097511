//go:build long

package stategraph

import (
	"bytes"
	"encoding/xml"
	"os/exec"
	"slices"
	"testing"

	"dq/explore"
	"dq/internal/testenv"
	"dq/model"
)

// odd would end a label, be read as an entity, and be replaced by the node's name.
const odd = `"]; x [label="&lt;\N<b>`

type talker struct{ said string }

func (h *talker) Receive(*model.Ctx[string], int, string) {}

func (h *talker) Steps(s *model.Steps[string]) {
	s.Add(odd, func(*model.Ctx[string]) { h.said = "it" })
}

func TestGraphvizShowsAModelsWordsAsTheyAre(t *testing.T) {
	m := must(model.New(model.Def[string]{Name: odd, Hosts: 1, HostNames: []string{odd}, Host: func(int) model.Host[string] { return new(talker) }}))
	var dot bytes.Buffer
	must(0, must(New(t.Context(), m, explore.Defaults(), 10)).WriteDot(&dot, nil))
	draw := exec.CommandContext(t.Context(), testenv.Need(t, "dot"), "-Tsvg")
	draw.Stdin = &dot
	var svg struct {
		Texts []string `xml:"g>g>text"`
	}
	must(0, xml.Unmarshal(must(draw.Output()), &svg))
	if want := []string{odd + `: said=""`, odd + `: said="it"`, odd + " " + odd}; !slices.Equal(svg.Texts, want) {
		t.Errorf("Graphviz shows %q, want %q", svg.Texts, want)
	}
}
