package stategraph

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"dq/internal/words"
)

// MaxDotStates is the most states in a file for Graphviz, which takes minutes to lay out more.
const MaxDotStates = 2000

// WriteDot writes the graph for Graphviz. The steps between the states of a run, as from
// [Graph.Visits], are bold.
func (g *Graph) WriteDot(w io.Writer, run []int) error {
	out := bufio.NewWriter(w) // keeps the first error
	fmt.Fprintf(out, "digraph %s {\n", quote(words.Printable(g.name)))
	fmt.Fprint(out, "  node [shape=box, style=rounded, fontname=Helvetica, fontsize=10];\n  edge [fontname=Helvetica, fontsize=9];\n")
	for i, s := range g.States {
		text, style := s.Text+"\n", ""
		switch {
		case s.Wrong != "":
			text, style = text+s.Wrong+"\n", `, style="rounded,filled", color="#c81e1e", fillcolor="#fde3e3"`
		case s.Cut:
			style = `, style="rounded,dashed"`
		}
		if s.Depth == 0 {
			style += ", peripheries=2"
		}
		fmt.Fprintf(out, "  s%d [label=%s%s];\n", i, quote(text), style)
	}
	taken := map[[2]int]bool{}
	for i := 1; i < len(run); i++ {
		taken[[2]int{run[i-1], run[i]}] = true
	}
	for _, s := range g.Steps {
		style := ""
		if s.Fault {
			style += ", style=dashed"
		}
		if taken[[2]int{s.From, s.To}] {
			style += `, penwidth=3, color="#1d63c4"`
		}
		fmt.Fprintf(out, "  s%d -> s%d [label=%s%s];\n", s.From, s.To, quote(s.Text), style)
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}

// dotEscapes also has &, since Graphviz reads HTML's entities in any label. \l ends a line that is set to the left.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\l`)

func quote(text string) string { return `"` + dotEscapes.Replace(text) + `"` }
