// Package doctest keeps the project's Markdown true: it runs the console blocks,
// and checks the links and the make targets.
package doctest

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

const root = "../.."

// A page is a Markdown file.
type page struct {
	path   string // from the root
	prose  []string
	blocks []block
}

// A block is fenced code. Its opening fence may read ```go file=main.go.
type block struct {
	language, file string
	line           int // of the opening fence
	lines          []string
}

func readPages(t *testing.T) []page {
	var pages []page
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && slices.Contains([]string{".git", "build", "dist", "node_modules", "testdata"}, d.Name()) {
			return fs.SkipDir
		}
		if filepath.Ext(path) == ".md" {
			pages = append(pages, readPage(t, path))
		}
		return nil
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	p := page{path: path}
	var open *block
	var fence, indent string
	for i, line := range strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case open == nil && strings.HasPrefix(trimmed, "```"):
			info := strings.TrimLeft(trimmed, "`")
			fence, indent = strings.TrimSuffix(trimmed, info), line[:strings.Index(line, "`")]
			open = &block{line: i + 1}
			open.language, _, _ = strings.Cut(info, " ")
			_, open.file, _ = strings.Cut(info, " file=")
		case open == nil:
			p.prose = append(p.prose, line)
		case trimmed == fence:
			p.blocks, open = append(p.blocks, *open), nil
		default:
			open.lines = append(open.lines, strings.TrimPrefix(line, indent))
		}
	}
	if open != nil {
		t.Errorf("%s:%d: the block is never closed", path, open.line)
	}
	return p
}

// anchors are the names that GitHub gives to a page's headings.
func (p page) anchors() []string {
	var anchors []string
	for _, line := range p.prose {
		if title := strings.TrimLeft(line, "#"); title != line {
			anchors = append(anchors, strings.Map(func(r rune) rune {
				if r == ' ' || r == '-' {
					return '-'
				} else if r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
					return unicode.ToLower(r)
				}
				return -1
			}, strings.TrimSpace(title)))
		}
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	code, link := regexp.MustCompile("`[^`]*`"), regexp.MustCompile(`\]\(([^)\s]+)|\b(?:src|href)="([^"]+)"`)
	for _, p := range readPages(t) {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(strings.Join(p.prose, "\n"), ""), -1) {
			u, err := url.Parse(found[1] + found[2])
			if err != nil {
				t.Errorf("%s: %v", p.path, err)
			}
			if err != nil || u.IsAbs() {
				continue
			}
			target := p.path
			if u.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), u.Path)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, u)
			} else if u.Fragment != "" && filepath.Ext(target) == ".md" && !slices.Contains(readPage(t, target).anchors(), u.Fragment) {
				t.Errorf("%s links to %s, which is no heading", p.path, u)
			}
		}
	}
}

func TestMakeTargetsExist(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	var targets []string
	for _, rule := range regexp.MustCompile(`(?m)^([\w -]+):`).FindAllSubmatch(makefile, -1) {
		targets = append(targets, strings.Fields(string(rule[1]))...)
	}
	quoted := regexp.MustCompile(`'[^'\n]*'|"[^"\n]*"|#.*`)
	call := regexp.MustCompile(`(?m)(?:^|[;&|] *|sudo )make ([^;&|>\n]*)`)
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "sh" {
				continue
			}
			for _, found := range call.FindAllStringSubmatch(quoted.ReplaceAllString(strings.Join(b.lines, "\n"), ""), -1) {
				for _, word := range strings.Fields(found[1]) {
					if !strings.Contains(word, "=") && word[0] != '-' && !slices.Contains(targets, word) {
						t.Errorf("%s:%d: the Makefile has no target %s", p.path, b.line, word)
					}
				}
			}
		}
	}
}
