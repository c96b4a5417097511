package trace

import (
	"io"
	"path/filepath"
	"strings"
)

// Format is a way to write a trace.
type Format uint8

// Only JSON can be read again.
const (
	JSON Format = iota
	SVG
	Mermaid
	Markdown // Mermaid in a fenced block
	Text
)

// FormatOf picks a format by a file's extension: .svg, .mmd or .mermaid, .md or
// .txt. Any other file is JSON.
func FormatOf(path string) Format {
	return map[string]Format{
		".svg": SVG, ".mmd": Mermaid, ".mermaid": Mermaid, ".md": Markdown, ".txt": Text,
	}[strings.ToLower(filepath.Ext(path))]
}

// Write writes the trace in a format.
func (t *Trace) Write(w io.Writer, format Format) error {
	switch format {
	case SVG:
		return t.writeSVG(w, true)
	case Mermaid:
		return t.writeMermaid(w, "", "")
	case Markdown:
		return t.writeMermaid(w, "```mermaid\n", "```\n")
	case Text:
		return t.WriteText(w)
	}
	return t.WriteJSON(w)
}

// WriteDiagram writes the SVG without its title, changes and conclusion, for a page
// that shows those itself. Each step's element has the attribute data-step, and
// each message's has data-sent and data-ended, as in its [Flight].
func (t *Trace) WriteDiagram(w io.Writer) error { return t.writeSVG(w, false) }
