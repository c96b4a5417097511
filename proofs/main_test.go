//go:build long

package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"dq/internal/testenv"
	"dq/proofs/internal/proof"
)

// edited returns the proofs with one piece of one file replaced.
func edited(t *testing.T, file, old, replacement string) fs.FS {
	t.Helper()
	copied := fstest.MapFS{}
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			copied[name] = new(fstest.MapFile)
			copied[name].Data, err = files.ReadFile(name)
		}
		return err
	})
	if err != nil || !bytes.Contains(copied[file].Data, []byte(old)) {
		t.Fatalf("%s lacks %q: %v", file, old, err)
	}
	copied[file].Data = bytes.Replace(copied[file].Data, []byte(old), []byte(replacement), 1)
	return copied
}

func TestAFaultyProofFails(t *testing.T) {
	testenv.Need(t, "z3")
	const lemmas = "ricart-agrawala/lemmas.smt2"
	for name, c := range map[string]struct{ file, old, new, want string }{
		"a lemma is false at first": {lemmas, "(define-fun lacks", "(define-fun lemma.x () Bool false) (define-fun lacks", "the first state has lemma.x"},
		"a lemma is not kept":       {lemmas, "(define-fun lacks", "(define-fun lemma.x ((i Host)) Bool (< (asked i) 9)) (define-fun lacks", "request keeps lemma.x"},
		"the lemmas are too weak":   {lemmas, "lemma.host-that-replied-yields", "host-that-replied-yields", "the lemmas imply the theorem"},
		"an assumption is absurd":   {lemmas, "(define-fun lacks", "(define-fun assume.x () Bool false) (define-fun lacks", "is possible"},
		"a sort is wrong":           {"ricart-agrawala/steps.smt2", "release.phase () Phase", "release.phase () Int", "error"},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			err := run(t.Context(), edited(t, c.file, c.old, c.new), []string{"ricart-agrawala", "--timeout", "20s"}, &out)
			if err == nil || !strings.Contains(err.Error(), "is NOT proved") || !strings.Contains(err.Error(), c.want) || out.Len() > 0 {
				t.Errorf("printed %q and returned %v, want an error with %q", &out, err, c.want)
			}
		})
	}
}

func TestScriptsAreWritten(t *testing.T) {
	testenv.Need(t, "z3")
	var out strings.Builder
	dir := t.TempDir()
	if err := run(t.Context(), files, []string{"lamport", "--scripts", dir}, &out); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(out.String(), "lamport: mutual exclusion is proved") || strings.Count(out.String(), "is refuted") != 3 {
		t.Errorf("printed\n%s", &out)
	}
	script, err := os.ReadFile(filepath.Join(dir, "lamport", "receive_keeps_lemma.messages-are-honest.smt2"))
	if err != nil || !bytes.HasSuffix(script, []byte("(check-sat)\n")) {
		t.Errorf("%v\n%s", err, script)
	}
}

func TestAnUnknownProofIsRefused(t *testing.T) {
	if _, err := choose([]string{"lamprot"}); err == nil || !strings.Contains(err.Error(), proof.Maekawa.Name) {
		t.Errorf("got %v, want the valid names", err)
	}
}
