package simulate_test

import (
	"fmt"
	"testing"

	"dq/protocols/lamport"
	"dq/simulate"
)

// BenchmarkLamport has the sizes that bench compares with the plain tick loop.
func BenchmarkLamport(b *testing.B) {
	for _, size := range []struct {
		hosts int
		ticks int64
	}{{2, 200_000_000}, {8, 50_000_000}, {40, 10_000_000}, {1000, 1_000_000}} {
		b.Run(fmt.Sprint(size.hosts), func(b *testing.B) {
			m, err := lamport.Protocol.New(size.hosts, nil)
			if err != nil {
				b.Fatal(err)
			}
			var r *simulate.Result
			for b.Loop() {
				if r, err = simulate.Run(b.Context(), m, simulate.Defaults(size.ticks)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(r.Messages), "messages")
		})
	}
}
