package spec

import (
	"fmt"
	"maps"
	"slices"

	"dq/spec/internal/script"
)

// maxNotes is the most remarks on one file.
const maxNotes = 5

// notes remarks on each text that code compares with and that nothing produces. Such a
// comparison always comes out the same way, so a property may hold for no good reason.
func (s *system) notes() (notes []string) {
	if len(s.fedFromOutside()) > 0 {
		return nil // any text may come from there
	}
	produced := s.mentionedTexts()
	comparisons := map[string]int{}
	var compared []script.Use
	for _, uses := range s.uses {
		for _, use := range uses.Compared {
			produced[use.Name]--
			comparisons[use.Name]++
			compared = append(compared, use)
		}
	}
	maps.DeleteFunc(produced, func(_ string, times int) bool { return times <= 0 })
	for _, use := range compared {
		if produced[use.Name] > 0 || comparisons[use.Name] == 0 || use.Name == "" || len(notes) == maxNotes {
			continue
		}
		place := attempt(func() { use.At.Failf("") })
		note := fmt.Sprintf("line %d of %s compares with %q, which nothing else mentions", place.Line, place.File, script.Shorten(use.Name, shownLetters))
		if comparisons[use.Name] > 1 {
			note += " except to compare with it"
		}
		if likely := script.Nearest(use.Name, slices.Collect(maps.Keys(produced))); likely != "" {
			note += fmt.Sprintf("; did you mean %q?", likely)
		}
		notes, comparisons[use.Name] = append(notes, note), 0
	}
	return notes
}

// mentionedTexts counts the places that each text could come from, comparisons included.
func (s *system) mentionedTexts() map[string]int {
	mentions := map[string]int{}
	for _, uses := range s.uses {
		for _, use := range uses.Texts {
			mentions[use.Name]++
		}
	}
	for field := range s.fields {
		mentions[field]++
	}
	for _, n := range s.nodes {
		mentions[n.name]++
	}
	for _, t := range s.templates {
		mentions[t.name]++
	}
	for i, p := range s.file.parameters {
		countTexts(mentions, s.parameters[i])
		countTexts(mentions, p.value(p.Default))
		for _, word := range p.words {
			mentions[word]++
		}
	}
	return mentions
}

func countTexts(mentions map[string]int, v script.Value) {
	switch v := v.(type) {
	case script.Text:
		mentions[string(v)]++
	case script.Tuple:
		for _, item := range v {
			countTexts(mentions, item)
		}
	}
}
