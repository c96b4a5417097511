package quorum_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"dq/model"
	"dq/protocols/quorum"
)

func ExampleBilliard() {
	for host := range 4 {
		fmt.Println(quorum.Billiard(host, 4))
	}
	fmt.Println(quorum.Billiard(0, 12))
	// Output:
	// [0 1 2]
	// [1 2 3]
	// [0 2 3]
	// [0 1 3]
	// [0 2 3 6 9]
}

func ExampleGrid() {
	fmt.Println(quorum.Grid(4, 9))
	fmt.Println(quorum.Grid(6, 7))
	// Output:
	// [1 3 4 5 7]
	// [0 3 6]
}

var systems = map[string]func(host, n int) []int{"billiard": quorum.Billiard, "grid": quorum.Grid}

func meet(a, b []int) bool {
	return slices.ContainsFunc(a, func(host int) bool { _, found := slices.BinarySearch(b, host); return found })
}

func TestEveryPairIntersects(t *testing.T) {
	for name, quorumOf := range systems {
		for n := 1; n <= 130; n++ {
			var earlier [][]int
			for host := range n {
				q := quorumOf(host, n)
				earlier = append(earlier, q)
				for other, p := range earlier {
					if !meet(p, q) {
						t.Fatalf("%s, N=%d: hosts %d and %d have %v and %v", name, n, other, host, p, q)
					}
				}
			}
		}
	}
}

func TestRandomPairsIntersectAtAnyN(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, quorumOf := range systems {
		for n := 1; n <= model.MaxHosts; n++ {
			a, b := r.IntN(n), r.IntN(n)
			p, q := quorumOf(a, n), quorumOf(b, n)
			if !meet(p, q) {
				t.Fatalf("%s, N=%d: hosts %d and %d have %v and %v", name, n, a, b, p, q)
			}
			if !slices.IsSorted(p) || len(slices.Compact(slices.Clone(p))) != len(p) || p[0] < 0 || p[len(p)-1] >= n {
				t.Fatalf("%s, N=%d: %v is no ordered set of hosts", name, n, p)
			}
			if float64(len(p)) > 2*math.Sqrt(float64(n))+1 {
				t.Fatalf("%s, N=%d: host %d has %d members", name, n, a, len(p))
			}
		}
	}
}

func TestBilliardSizes(t *testing.T) {
	for n, want := range map[int]int{4: 3, 6: 3, 8: 3, 10: 5, 12: 5, 24: 7, 28: 7, 34: 9, 40: 9} {
		for host := range n {
			if q := quorum.Billiard(host, n); len(q) != want {
				t.Errorf("N=%d: host %d has %v, want %d hosts", n, host, q, want)
			}
		}
	}
}

func TestFullTableSeatsEachHostInItsOwnQuorum(t *testing.T) {
	for side := 3; side <= 21; side += 2 {
		n := (side*side - 1) / 2
		for host := range n {
			if q := quorum.Billiard(host, n); len(q) != side || !slices.Contains(q, host) {
				t.Fatalf("N=%d: host %d has %v", n, host, q)
			}
		}
	}
}
