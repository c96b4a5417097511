package stats

import (
	"math"
	"math/big"

	"gonum.org/v1/gonum/stat/distuv"
)

// Moments are sums over groups of samples. For a group of n samples that add up
// to s, they gain n, s, n², ns and s².
type Moments struct {
	Groups int64   `json:"groups"`
	N      big.Int `json:"n"`
	S      big.Int `json:"s"`
	NN     big.Int `json:"nn"`
	NS     big.Int `json:"ns"`
	SS     big.Int `json:"ss"`
}

func (m *Moments) add(g group) {
	var product big.Int
	n, s := big.NewInt(g.count), new(big.Int).SetUint64(g.high)
	s.Lsh(s, 64).Add(s, product.SetUint64(g.low))
	m.Groups++
	m.N.Add(&m.N, n)
	m.S.Add(&m.S, s)
	m.NN.Add(&m.NN, product.Mul(n, n))
	m.NS.Add(&m.NS, product.Mul(n, s))
	m.SS.Add(&m.SS, product.Mul(s, s))
}

func (m *Moments) sums() [5]*big.Int { return [...]*big.Int{&m.N, &m.S, &m.NN, &m.NS, &m.SS} }

func (m *Moments) merge(other *Moments) {
	m.Groups += other.Groups
	for i, sum := range m.sums() {
		sum.Add(sum, other.sums()[i])
	}
}

func (m *Moments) valid() bool {
	for _, sum := range m.sums() {
		if sum.Sign() < 0 || sum.BitLen() > 256 {
			return false
		}
	}
	return m.Groups >= 0 && m.N.IsInt64() && (m.Groups < 2 || m.N.Sign() > 0 || m.S.Sign() == 0) && m.spread().Sign() >= 0
}

func (m *Moments) mean() float64 { return ratio(&m.S, &m.N) }

// spread is Σ(s - mean·n)², times N² to keep it whole.
func (m *Moments) spread() *big.Int {
	sum := product(&m.SS, &m.N, &m.N)
	sum.Sub(sum, product(big.NewInt(2), &m.NS, &m.S, &m.N))
	return sum.Add(sum, product(&m.NN, &m.S, &m.S))
}

// halfWidth is that of the 95% interval for S/N, a ratio estimate since the groups
// differ in size. It takes the groups, of which there are at least two, to be independent.
func (m *Moments) halfWidth() float64 {
	if m.N.Sign() == 0 {
		return 0
	}
	k := float64(m.Groups)
	variance := ratio(m.spread(), product(&m.N, &m.N, &m.N, &m.N)) * k / (k - 1)
	return distuv.StudentsT{Sigma: 1, Nu: k - 1}.Quantile(0.975) * math.Sqrt(variance)
}

func product(factors ...*big.Int) *big.Int {
	p := big.NewInt(1)
	for _, f := range factors {
		p.Mul(p, f)
	}
	return p
}

func ratio(a, b *big.Int) float64 {
	f, _ := new(big.Rat).SetFrac(a, b).Float64()
	return f
}
