package doctest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/rogpeppe/go-internal/testscript"

	"dq/cli"
	"dq/internal/testenv"
)

var commands = map[string]func(){
	"dq-check": func() { cli.Check() },
	"dq-sim":   func() { cli.Sim() },
	"dq-run":   func() { cli.Run() },
}

func TestMain(m *testing.M) { testscript.Main(m, commands) }

func TestConsoleBlocks(t *testing.T) { runPages(t, false) }

// longMark, on a line of its own, leaves a page to the long tests.
const longMark = "<!-- long -->"

func runPages(t *testing.T, long bool) {
	if testing.Short() {
		t.Skip("the commands have tests of their own")
	}
	for _, p := range readPages(t) {
		if slices.Contains(p.prose, longMark) == long {
			t.Run(p.path, func(t *testing.T) {
				t.Parallel()
				p.run(t)
			})
		}
	}
}

// An exchange is a command of a console block, and the output shown for it.
type exchange struct {
	line    int
	command string
	want    []string
}

var hereDocument = regexp.MustCompile(`<<-? *['"]?(\w+)`)

func (b block) exchanges(t *testing.T) []exchange {
	var all []exchange
	for i := 0; i < len(b.lines); i++ {
		command, ok := strings.CutPrefix(b.lines[i], "$ ")
		if !ok && all == nil {
			t.Fatalf("line %d: a console block begins with a command, after \"$ \"", b.line)
		} else if !ok {
			all[len(all)-1].want = append(all[len(all)-1].want, b.lines[i])
			continue
		}
		line, here := b.line+1+i, hereDocument.FindStringSubmatch(command)
		for i+1 < len(b.lines) && (strings.HasSuffix(command, `\`) || here != nil && b.lines[i] != here[1]) {
			i++
			command += "\n" + b.lines[i]
		}
		all = append(all, exchange{line: line, command: command})
	}
	return all
}

// separator follows each command's output.
const separator = "\x1e"

// script is the whole page for one shell, so that cd and $? work as a reader expects.
func (p page) script(t *testing.T) (script string, exchanges []exchange) {
	files := map[string]string{}
	for _, b := range p.blocks {
		if b.file != "" {
			files[b.file] = b.apply(t, files[b.file])
			script += fmt.Sprintf("printf %%s %s > %s\n", shellescape.Quote(files[b.file]), shellescape.Quote(b.file))
		} else if b.language == "console" {
			for _, e := range b.exchanges(t) {
				script += fmt.Sprintf("%s\nlast_status=$?; printf %s; (exit $last_status)\n", e.command, separator)
				exchanges = append(exchanges, e)
			}
		}
	}
	return script, exchanges
}

// apply returns a file after a block, which is either its new text or a diff of one hunk.
func (b block) apply(t *testing.T, text string) string {
	if b.language != "diff" {
		return strings.Join(b.lines, "\n") + "\n"
	}
	var before, after string
	for _, line := range b.lines {
		rest := line[min(1, len(line)):] + "\n"
		if !strings.HasPrefix(line, "+") {
			before += rest
		}
		if !strings.HasPrefix(line, "-") {
			after += rest
		}
	}
	if n := strings.Count(text, before); n != 1 {
		t.Fatalf("line %d: the diff fits %d places in %s", b.line, n, b.file)
	}
	return strings.Replace(text, before, after, 1)
}

func (p page) run(t *testing.T) {
	script, exchanges := p.script(t)
	if len(exchanges) == 0 {
		return
	}
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, testenv.Need(t, "sh"), "-c", script)
	shell.Dir, shell.Env, shell.WaitDelay = scratch(t), append(os.Environ(), "DQ="+checkout), time.Second
	output, err := shell.CombinedOutput()
	outputs := strings.Split(string(output), separator)
	if len(outputs) != len(exchanges)+1 {
		t.Fatalf("the shell ended after %d of %d commands (%v):\n%s", len(outputs)-1, len(exchanges), err, outputs[len(outputs)-1])
	}
	for i, e := range exchanges {
		if !matches(e.want, outputs[i]) {
			t.Errorf("%s:%d\n$ %s\n%s\nbut the page shows\n%s", p.path, e.line, e.command, outputs[i], strings.Join(e.want, "\n"))
		}
	}
}

// scratch is a folder with the commands and a copy of the examples.
func scratch(t *testing.T) string {
	dir := t.TempDir()
	if _, err := os.Stat(filepath.Join(root, "examples")); err == nil {
		if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
			t.Fatal(err)
		}
	}
	for name := range commands {
		if err := os.Symlink(testenv.Need(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// matches compares output with the lines shown, in which ... stands for any text,
// or alone for any lines. Spaces at the ends of lines and blank last lines do not count.
func matches(want []string, output string) bool {
	tidy := func(text string) string {
		text = strings.TrimRight(text, " \n")
		if text == "" {
			return ""
		}
		return regexp.MustCompile(` +\n`).ReplaceAllString(text, "\n") + "\n"
	}
	pattern := "^"
	for line := range strings.Lines(tidy(strings.Join(want, "\n"))) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile(pattern + "$").MatchString(tidy(output))
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		want, output string
		matches      bool
	}{
		{"a\nb", "a  \nb\n\n", true},
		{"a", "a\nb\n", false},
		{"", "a\n", false},
		{"a.c", "abc\n", false},
		{"a...d", "abcd\n", true},
		{"a...d", "ab\ncd\n", false},
		{"a\n...\nd", "a\nb\nc\nd\n", true},
		{"a\n...\nd", "a\nd\n", true},
		{"...\nd", "a\ncd\n", false},
	} {
		if got := matches(strings.Split(c.want, "\n"), c.output); got != c.matches {
			t.Errorf("%q against %q gives %v", c.want, c.output, got)
		}
	}
}
