package trace_test

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
	"dq/trace"
)

func TestTextAndMermaid(t *testing.T) {
	for name, run := range map[string]*trace.Trace{"overtaking": overtaking(), "everything": everything("hello"), "window": window()} {
		golden(t, "testdata/"+name+".txt", written(run, trace.Text)+"\n"+written(run, trace.Mermaid))
	}
}

func TestThePictureInTheDocsIsCurrent(t *testing.T) {
	m, o := must(lamport.Preemptive.New(2, nil)), explore.Defaults()
	result := must(explore.Check(t.Context(), m, o))
	golden(t, "../docs/figures/lamport-preemptive.svg", written(must(trace.New(m, o.Scope, nil, *result.Run)), trace.SVG))
}

// elements parses an SVG strictly, and returns the names of its elements and attributes, and its text.
func elements(t *testing.T, svg string) (names []string, text string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return slices.Compact(slices.Sorted(slices.Values(names))), text
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, svg)
		}
		switch token := token.(type) {
		case xml.StartElement:
			names = append(names, token.Name.Local)
			for _, a := range token.Attr {
				names = append(names, a.Name.Local)
			}
		case xml.CharData:
			text += string(token)
		}
	}
}

func TestAModelsWordsStayText(t *testing.T) {
	plain := everything("hello")
	wantNames, _ := elements(t, written(plain, trace.SVG))
	statement := regexp.MustCompile(`^(sequenceDiagram|  loop for ever|  end|  (participant p\d as|Note over p\d(,p\d)?:|p\d(->>|--x)p\d:) ([\pL\d ()\[\],.=_+/'-]|#\d+;|<br/>)*)$`)
	for _, word := range []string{`</text><b id="x">&`, `" x="'`, "a;b\nend %%{x}%% ```", "\x1b[2J\x00\xff\ufffe\u202e"} {
		run := everything(word)
		names, text := elements(t, written(run, trace.SVG))
		if !slices.Equal(names, wantNames) || strings.HasPrefix(word, "<") && !strings.Contains(text, word) {
			t.Errorf("%q changed the SVG's markup to %v, or is not in its text", word, names)
		}
		for line := range strings.Lines(written(run, trace.Mermaid)) {
			if !statement.MatchString(strings.TrimSuffix(line, "\n")) {
				t.Errorf("%q gave the Mermaid line %q", word, line)
			}
		}
		if text := run.String(); strings.Count(text, "\n") != strings.Count(plain.String(), "\n") || strings.ContainsAny(text, "\x1b\x00\u202e") {
			t.Errorf("%q gave the text %q", word, text)
		}
	}
}

func TestADiagramLeavesOutIdleHostsOfMany(t *testing.T) {
	run := must(trace.New(must(lamport.Protocol.New(50, nil)), model.DefaultScope(), nil, engine.Run{Moves: []engine.Move{
		own(engine.RequestMove, 7), message(engine.ReceiveMove, 30, 7, 0),
	}}))
	if _, text := elements(t, written(run, trace.SVG)); !slices.Equal(run.DrawnHosts(), []int{7, 30}) || !strings.Contains(text, "not drawn: 48") {
		t.Errorf("it draws %v, and says %s", run.DrawnHosts(), text)
	}
}

func TestFormatOf(t *testing.T) {
	for path, want := range map[string]trace.Format{
		"a.json": trace.JSON, "a.svg/b": trace.JSON, "A.SVG": trace.SVG, "a.mmd": trace.Mermaid, "a.md": trace.Markdown, "a.txt": trace.Text,
	} {
		if got := trace.FormatOf(path); got != want {
			t.Errorf("%s has format %d, want %d", path, got, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsAnError(t *testing.T) {
	for format := range trace.Text + 1 {
		if err := overtaking().Write(fullDisk{}, format); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("format %d: %v", format, err)
		}
	}
}
