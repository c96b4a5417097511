package spec_test

import (
	"testing"

	"dq/explore"
	"dq/model"
	"dq/simulate"
)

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

func BenchmarkCheckOneNode(b *testing.B) {
	m, options := build(b, read(b, "testdata/two-phase-one-node.yml"), 0, model.Settings{"K": "7"}), explore.Defaults()
	options.Reduce = false
	for b.Loop() {
		if _, err := explore.Check(b.Context(), m, options); err != nil {
			b.Fatal(err)
		}
	}
}
