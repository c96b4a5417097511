package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dq/spec/internal/script"
)

// This file puts the YAML library's errors in words that name their likely cause.

var (
	indentingTab = regexp.MustCompile(`^[ -]*\t`)
	noBreakSpace = regexp.MustCompile(`^([ -]*|[^#"']*:)\x{a0}`) // where the syntax needs a space
)

func (d *document) syntaxError(err error) *Error {
	var mistake *yaml.LoadError
	if !errors.As(err, &mistake) {
		return &Error{File: d.name, Message: err.Error()}
	}
	if mistake.Stage == yaml.ReaderStage {
		return &Error{File: d.name, Message: "this is not a text file in UTF-8, or in UTF-16 with a byte-order mark: " + mistake.Message}
	}
	e := d.errorAt(mistake.Mark.Line, mistake.Mark.Column, "invalid YAML: "+mistake.Message)
	noBreak := slices.IndexFunc(d.lines[:e.Line], noBreakSpace.MatchString)
	misindented := d.misindentedBlock(e.Line)
	switch context := mistake.ContextMark; {
	case indentingTab.MatchString(e.Source):
		e.Column, e.Message = len(indentingTab.FindString(e.Source)), "YAML cannot be indented with tabs; use spaces"
	case strings.HasPrefix(e.Source, "```"):
		e.Message = "this line is Markdown, not YAML; remove it, and the one that closes it"
	case noBreak >= 0:
		e = d.errorAt(noBreak+1, 1+slices.Index([]rune(d.lines[noBreak]), '\u00a0'), "YAML does not take a no-break space for a space; retype it")
	case misindented != nil:
		e = misindented
	case d.isOutOfLine(e.Line - 1):
		e.Column, e.Message = indentation(e.Source)+1, "this key does not line up with those beside it; keys of one mapping need the same indentation"
	case strings.Contains(e.Message, "mapping values are not allowed"):
		e.Message += `; check the indentation, and put a value that holds ": " in quotes or under a |`
	case strings.Contains(e.Message, "depth"):
		e.Message = fmt.Sprintf("this is nested more than %d deep", script.MaxDepth)
	case context.Line > 0 && context.Line != e.Line:
		e.Message += fmt.Sprintf(", %s that begins on line %d; check the indentation, brackets and quotes", mistake.ContextMsg, context.Line)
	}
	return e
}

var (
	blockStart = regexp.MustCompile(`^([ -]*)([^\s#:]+): +[|>][-+]? *(#.*)?$`)
	keyLine    = regexp.MustCompile(`^ *(- +)?[^\s#:(]+:( |$)`)
)

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// nextLine returns the index of the first line after i that has more than blanks or a comment, or -1.
func (d *document) nextLine(i int) int {
	for i++; i < len(d.lines); i++ {
		if text := strings.TrimSpace(d.lines[i]); text != "" && text[0] != '#' {
			return i
		}
	}
	return -1
}

// isOutOfLine reports whether line i has a key that is left of the key before it, and under none of the keys around that one.
func (d *document) isOutOfLine(i int) bool {
	if !keyLine.MatchString(d.lines[i]) {
		return false
	}
	own, passed := indentation(d.lines[i]), false
	for _, line := range slices.Backward(d.lines[:i]) {
		switch key := len(line) - len(strings.TrimLeft(line, " -")); {
		case !keyLine.MatchString(line):
		case key == own || indentation(line) == own:
			return false
		case key < own:
			return passed
		default:
			passed = true
		}
	}
	return false
}

// misindentedBlock looks, up to some line, for code that is too far left to belong to its "do: |".
func (d *document) misindentedBlock(last int) *Error {
	for i := 0; i >= 0 && i < last; i = d.nextLine(i) {
		start, first := blockStart.FindStringSubmatch(d.lines[i]), d.nextLine(i)
		if start == nil || first < 0 {
			continue
		}
		keyColumn := len(start[1])
		needed := max(indentation(d.lines[first]), keyColumn+1)
		after := first
		for after >= 0 && indentation(d.lines[after]) >= needed {
			after = d.nextLine(after)
		}
		if after < 0 || after >= last {
			break
		}
		if line := d.lines[after]; indentation(line) > keyColumn || !keyLine.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(line), "- ") {
			return d.underIndented(after+1, start[2], i+1)
		}
		i = after - 1
	}
	return nil
}

func (d *document) underIndented(line int, key string, keyLine int) *Error {
	return d.errorAt(line, indentation(d.lines[line-1])+1, fmt.Sprintf(
		"this line is not indented enough for the code under %s: on line %d; indent all of that code alike, and further than %[1]s", key, keyLine))
}
