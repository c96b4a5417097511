package spec_test

import (
	"os"
	"testing"

	"dq/explore"
	"dq/model"
	"dq/model/spec"
	"dq/simulate"
)

func example(t testing.TB, name string, n int, settings model.Settings) *model.Model {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + name + ".yml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := spec.Load(name+".yml", text)
	if err != nil {
		t.Fatal(err)
	}
	m, err := p.New(n, settings)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func BenchmarkCheckBeeper(b *testing.B) {
	m, options := example(b, "beeper", 3, nil), explore.Defaults()
	options.Reduce = false
	for b.Loop() {
		if _, err := explore.Check(b.Context(), m, options); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSimulateRicartAgrawala(b *testing.B) {
	m := example(b, "ricart-agrawala", 8, nil)
	for b.Loop() {
		if _, err := simulate.Run(b.Context(), m, simulate.Defaults(1e7)); err != nil {
			b.Fatal(err)
		}
	}
}
