package viewer

import (
	"strings"

	"dq/internal/words"
	"dq/report/verdict"
)

// A Verdict is a report's headline and facts.
type Verdict struct {
	Word    string `json:"word"` // such as Holds
	Summary string `json:"summary"`
	Facts   []Fact `json:"facts"`
}

// A Fact is one labelled line.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// VerdictOf words a report for a page.
func VerdictOf(r *verdict.Report) *Verdict {
	v := &Verdict{Facts: FactsOf(r.Facts)}
	v.Word, v.Summary, _ = strings.Cut(words.Printable(r.Headline), ": ")
	return v
}

// FactsOf words facts for a page.
func FactsOf(facts []verdict.Fact) []Fact {
	shown := make([]Fact, len(facts))
	for i, f := range facts {
		shown[i] = Fact{f.Label, words.Printable(f.Text)}
	}
	return shown
}
