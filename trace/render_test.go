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
	for name, run := range fixtures() {
		golden(t, "testdata/"+name+".txt", written(run, trace.Text)+"\n"+written(run, trace.Mermaid))
	}
}

func TestThePictureInTheDocsIsCurrent(t *testing.T) {
	m, o := must(lamport.Preemptive.New(2, nil)), explore.Defaults()
	result := must(explore.Check(t.Context(), m, o))
	golden(t, "../docs/pictures/lamport-preemptive.svg", written(must(trace.New(m, o.Scope, nil, *result.Run)), trace.SVG))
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

func TestIdleHostsOfManyShareALaneThatShowsTheirMessages(t *testing.T) {
	run := must(trace.New(must(lamport.Protocol.New(50, nil)), model.DefaultScope(), nil, engine.Run{Moves: []engine.Move{
		own(engine.RequestMove, 7), message(engine.ReceiveMove, 30, 7, 0),
	}}))
	_, text := elements(t, written(run, trace.SVG))
	// Of the 48 requests still in flight, two are drawn and the rest counted.
	if !strings.Contains(text, "host 7host 3048 other hosts") || !strings.Contains(text, "46 more") {
		t.Error(text)
	}
}

func TestMermaidIsSplitOrRefusedPastItsLimit(t *testing.T) {
	const steps, limit = 3000, 50_000
	flips := slices.Repeat([]engine.Move{{Kind: engine.OwnMove, Host: 1, Name: "flip"}}, steps)
	run := must(trace.New(clerks("hello"), clerkScope, nil, engine.Run{Moves: flips, Loop: steps - 2}))
	if err := run.Write(io.Discard, trace.Mermaid); err == nil || !strings.Contains(err.Error(), "a .md file splits it into 2 diagrams") {
		t.Errorf("one diagram gives %v", err)
	}
	markdown := written(run, trace.Markdown)
	diagrams := regexp.MustCompile("(?s)```mermaid\n(.*?)```").FindAllStringSubmatch(markdown, -1)
	if len(diagrams) != 2 || strings.Count(markdown, ". flip\n") != steps {
		t.Fatalf("there are %d diagrams, with %d steps", len(diagrams), strings.Count(markdown, ". flip\n"))
	}
	for i, match := range diagrams {
		d := match[1]
		if len(d) > limit || !strings.HasPrefix(d, "sequenceDiagram\n  participant p0") || strings.Count(d, "  loop ") != 1 || strings.Count(d, "  end\n") != 1 {
			t.Errorf("diagram %d, of %d characters, cannot stand alone", i+1, len(d))
		}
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
