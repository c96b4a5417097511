package verdict

import (
	"fmt"
	"strings"

	"dq/explore"
	"dq/internal/words"
)

// shownDrops is how many dropped messages come with their run.
const shownDrops = 3

// lineWidth is where a long list of facts goes on to the next line.
const lineWidth = 120

// String is the whole report. If it has a counterexample, its last line says what is violated.
func (r *Report) String() string { return r.Text(false) }

// Text is String, with the verdict in colour for a terminal if asked.
func (r *Report) Text(color bool) string {
	var out strings.Builder
	headline := words.Printable(r.Headline)
	if word, rest, ok := strings.Cut(headline, ":"); ok && color {
		ink := map[explore.Verdict]int{explore.Holds: 32, explore.Violated: 31, explore.Bounded: 33, explore.Incomplete: 33}
		headline = fmt.Sprintf("\x1b[1;%dm%s\x1b[0m:%s", ink[r.Verdict], word, rest)
	}
	fmt.Fprintf(&out, "%s\n\n", headline)
	width := 0
	for _, f := range r.Facts {
		width = max(width, len(f.Label))
	}
	for _, f := range r.Facts {
		label := f.Label
		for _, line := range wrap(words.Printable(f.Text), lineWidth-width-4) {
			fmt.Fprintf(&out, "  %-*s  %s\n", width, label, line)
			label = ""
		}
	}
	if r.Trace != nil {
		fmt.Fprintf(&out, "\n%s", r.Trace)
	} else {
		r.writeDrops(&out)
	}
	if r.EndlessTrace != nil {
		out.WriteString("\nNote: it can go on for ever, as in this run:\n")
		_ = r.EndlessTrace.WriteSteps(&out) // a Builder cannot fail
	}
	return out.String()
}

// Line is the report in brief, to follow the verdict's word in a list of several.
func (r *Report) Line() string {
	_, sentence, _ := strings.Cut(r.Headline, ": ")
	if r.Verdict == explore.Violated {
		return sentence
	}
	sentence += fmt.Sprintf(" Checked on %s: %s.", words.Count(r.Model.Hosts, "host"), r.checked())
	if len(r.Undecided) > 0 {
		sentence += fmt.Sprintf(" Undecided: %s.", words.And(r.Undecided))
	}
	if r.starvationOpen() {
		sentence += " Starvation by endless requests was not decided."
	}
	return sentence
}

func (r *Report) writeDrops(out *strings.Builder) {
	for i, drop := range r.Dropped {
		sentence := words.Printable(r.Model.HostName(drop.Host) + " can drop " + drop.Message)
		if i <= shownDrops {
			out.WriteString("\n")
		}
		if i >= shownDrops {
			fmt.Fprintf(out, "Also, %s.\n", sentence)
			continue
		}
		fmt.Fprintf(out, "Note: %s, as in this run:\n", sentence)
		_ = r.Drops[i].WriteSteps(out) // a Builder cannot fail
	}
}

// wrap breaks text only after a comma or semicolon and a space, and so leaves names and commands whole.
func wrap(text string, width int) (lines []string) {
	for len(text) > width {
		end := strings.LastIndex(text[:width], "; ")
		if end < width/3 {
			end = strings.LastIndex(text[:width], ", ")
		}
		if end < width/3 {
			break
		}
		lines, text = append(lines, text[:end+1]), text[end+2:]
	}
	return append(lines, text)
}
