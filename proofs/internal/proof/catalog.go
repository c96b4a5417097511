// Package proof puts obligations together from the SMT-LIB files in proofs/,
// whose naming rules are at the top of hosts.smt2.
package proof

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"dq/proofs/internal/smt"
)

// A Proof names the files of one proof, which are valid SMT-LIB when joined in order.
type Proof struct {
	Name string
	// Dir holds state.smt2, steps.smt2, lemmas.smt2 and the folder broken.
	Dir string
	// Wait is the file in Dir for the wait loop, if the protocol has one.
	Wait string
}

// The proofs.
var (
	Lamport          = Proof{"lamport", "lamport", "enter.smt2"}
	LamportStatement = Proof{"lamport-statement", "lamport", "loop.smt2"}
	RicartAgrawala   = Proof{"ricart-agrawala", "ricart-agrawala", ""}
	Maekawa          = Proof{"maekawa", "maekawa", ""}

	All = []Proof{Lamport, LamportStatement, RicartAgrawala, Maekawa}
)

// Text returns the proof's files, joined.
func (p Proof) Text(files fs.FS) (string, error) {
	names := []string{"hosts.smt2", p.Dir + "/state.smt2", "channels.smt2", p.Dir + "/steps.smt2"}
	if p.Wait != "" {
		names = append(names, p.Dir+"/"+p.Wait)
	}
	var text strings.Builder
	for _, name := range append(names, p.Dir+"/lemmas.smt2") {
		part, err := fs.ReadFile(files, name)
		if err != nil {
			return "", err
		}
		text.Write(append(part, '\n'))
	}
	return text.String(), nil
}

// Load reads the proof.
func (p Proof) Load(files fs.FS) (*System, error) {
	text, err := p.Text(files)
	if err != nil {
		return nil, err
	}
	return Read(text)
}

// Claims returns everything that the solver must confirm: the proof itself, that
// it is not vacuous, and that it fails for each broken version.
func (p Proof) Claims(files fs.FS) ([]Claim, error) {
	s, err := p.Load(files)
	if err != nil {
		return nil, err
	}
	witnesses, err := s.Witnesses()
	if err != nil {
		return nil, err
	}
	claims := append(s.Obligations(), witnesses...)
	broken, _ := fs.Glob(files, p.Dir+"/broken/*.smt2") // the pattern is valid
	if len(broken) == 0 {
		return nil, fmt.Errorf("%s/broken holds no broken version", p.Dir)
	}
	for _, name := range broken {
		claim, err := s.refuteFile(files, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

func (s *System) refuteFile(files fs.FS, name string) (Claim, error) {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return Claim{}, err
	}
	changes, err := smt.Read(string(text))
	if err != nil {
		return Claim{}, err
	}
	broken, err := newSystem(s.theory.With(changes.Funcs()...))
	if err != nil {
		return Claim{}, err
	}
	return broken.Refutation(strings.TrimSuffix(path.Base(name), ".smt2"))
}
