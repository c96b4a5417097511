package trace

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Format is a way to write a trace.
type Format uint8

// Only JSON can be read again.
const (
	JSON Format = iota
	SVG
	Mermaid
	Markdown // Mermaid in fenced blocks
	Text
)

// Extensions are those of the files that a trace can be written to. A command refuses any other.
var Extensions = []string{".json", ".svg", ".mmd", ".mermaid", ".md", ".txt"}

// formats has the format of each of Extensions.
var formats = []Format{JSON, SVG, Mermaid, Mermaid, Markdown, Text}

// FormatOf picks a format by a file's extension. A file with none of [Extensions], such as /dev/stdout, is JSON.
func FormatOf(path string) Format {
	return formats[max(slices.Index(Extensions, strings.ToLower(filepath.Ext(path))), 0)]
}

// Write writes the trace in a format.
func (t *Trace) Write(w io.Writer, format Format) error {
	switch format {
	case SVG:
		return t.writeSVG(w)
	case Mermaid:
		return t.writeMermaid(w)
	case Markdown:
		return t.writeMarkdown(w)
	case Text:
		return t.WriteText(w)
	}
	return t.WriteJSON(w)
}
