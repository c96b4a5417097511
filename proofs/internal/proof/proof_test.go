package proof

import (
	"os"
	"strings"
	"testing"
)

var files = os.DirFS("../..")

func lamportWith(t *testing.T, more string) (*System, error) {
	t.Helper()
	text, err := Lamport.Text(files)
	if err != nil {
		t.Fatal(err)
	}
	return Read(text + more)
}

func TestMisleadingDefinitionsAreRefused(t *testing.T) {
	for more, want := range map[string]string{
		"(assert false)":                                                "not a supported",
		"(define-fun enter.tiket () Int 0)":                             "enter.tiket names no step's",
		"(define-fun entre.ticket () Int 0)":                            "entre.ticket names no step's",
		"(define-fun lema.x () Bool false)":                             "lema.x names no step's",
		"(define-fun next.active ((i Host)) Bool false)":                "next.active names no step's",
		"(define-fun lemma.mine () Bool (active me))":                   "depends on a step's me",
		"(define-fun lemma.quiet () Bool (not takes))":                  "depends on a step's takes",
		"(define-fun enter.ticket () Int (ghost.place me me))":          "reads ghost.place",
		"(define-fun enter.length ((j Host)) Int 0)":                    "conflicts with next.length",
		"(define-fun lemma.x ((ticket Int)) Bool (= ticket ticket))":    "hides ticket",
		"(define-fun next.ticket ((i Host)) Int (+ (ticket i) 1))":      "conflicts with next.ticket",
		"(define-fun stop.guard () Bool (= (ghost.place me me) (- 1)))": "reads ghost.place",
	} {
		if _, err := lamportWith(t, more); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", more, err, want)
		}
	}
}

func TestEveryStepMustKeepEveryLemma(t *testing.T) {
	s, err := lamportWith(t, "(define-fun skip.guard () Bool true) (define-fun lemma.new () Bool true)")
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]bool{}
	for _, claim := range s.Obligations() {
		names[claim.Name] = true
	}
	if want := (len(s.steps)+1)*len(s.lemmas) + 1; len(names) != want {
		t.Errorf("%d obligations, want %d", len(names), want)
	}
	for _, name := range []string{"the first state has lemma.new", "receive keeps lemma.new", "skip keeps lemma.messages-are-honest"} {
		if !names[name] {
			t.Errorf("no obligation that %s", name)
		}
	}
}

func TestControlsFailWithNoExample(t *testing.T) {
	// One request a host makes the search finite.
	text, err := RicartAgrawala.Text(files)
	if err != nil {
		t.Fatal(err)
	}
	text = strings.Replace(text, "request.guard () Bool (= (phase me) Idle)", "request.guard () Bool (= (asked me) 0)", 1)
	s, err := Read(text + "(define-fun never.guard () Bool false)")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Witnesses(); err == nil || !strings.Contains(err.Error(), "never can be taken: not found") {
		t.Errorf("an impossible step: %v", err)
	}
	if _, err := s.Refutation("sound"); err == nil || !strings.Contains(err.Error(), "violates the theorem: not found") {
		t.Errorf("a version that is not broken: %v", err)
	}
}
