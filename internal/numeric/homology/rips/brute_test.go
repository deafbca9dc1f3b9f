package rips_test

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/numeric/homology/rips"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
)

// A simplex has vertices in rising order, padded with −1.
type simplex struct {
	vertices  [3]int
	dimension int
	diameter  float64
}

func allSimplices(d *mat.SymDense) []simplex {
	var all []simplex
	for a := range d.SymmetricDim() {
		all = append(all, simplex{[3]int{a, -1, -1}, 0, 0})
		for b := a + 1; b < d.SymmetricDim(); b++ {
			all = append(all, simplex{[3]int{a, b, -1}, 1, d.At(a, b)})
			for c := b + 1; c < d.SymmetricDim(); c++ {
				all = append(all, simplex{[3]int{a, b, c}, 2, max(d.At(a, b), d.At(a, c), d.At(b, c))})
			}
		}
	}
	slices.SortFunc(all, func(x, y simplex) int {
		return cmp.Or(cmp.Compare(x.diameter, y.diameter), x.dimension-y.dimension)
	})
	return all
}

// bruteForce reduces the whole boundary matrix, column by column, with no short cut.
func bruteForce(d *mat.SymDense) rips.Diagrams {
	var bars [2][]rips.Bar
	var faces []simplex
	row, reduced := map[[3]int]int{}, map[int]*big.Int{}
	for _, s := range allSimplices(d) {
		if s.dimension < 2 {
			row[s.vertices], faces = len(faces), append(faces, s)
		}
		column := new(big.Int)
		for i := 0; i <= s.dimension && s.dimension > 0; i++ {
			face := append(slices.Delete(slices.Clone(s.vertices[:]), i, i+1), -1)
			column.SetBit(column, row[[3]int(face)], 1)
		}
		for reduced[column.BitLen()] != nil {
			column.Xor(column, reduced[column.BitLen()])
		}
		if column.BitLen() == 0 {
			continue
		}
		reduced[column.BitLen()] = column
		if born := faces[column.BitLen()-1]; born.diameter < s.diameter {
			bars[born.dimension] = append(bars[born.dimension], rips.Bar{Birth: born.diameter, Death: s.diameter})
		}
	}
	slices.SortStableFunc(bars[1], func(x, y rips.Bar) int { return cmp.Compare(x.Birth, y.Birth) })
	return rips.Diagrams{H0: bars[0], H1: bars[1]}
}

func matrix(n int, distance func(a, b int) float64) *mat.SymDense {
	if n == 0 {
		return &mat.SymDense{}
	}
	d := mat.NewSymDense(n, nil)
	for a := range n {
		for b := range a {
			d.SetSym(a, b, distance(a, b))
		}
	}
	return d
}

func squaredDistances(points [][]float64) *mat.SymDense {
	return matrix(len(points), func(a, b int) (sum float64) {
		for k, x := range points[a] {
			sum += (x - points[b][k]) * (x - points[b][k])
		}
		return sum
	})
}

func cloud(n, dimension int, coordinate func() float64) *mat.SymDense {
	x := make([]float64, n*dimension)
	for i := range x {
		x[i] = coordinate()
	}
	return squaredDistances(slices.Collect(slices.Chunk(x, dimension)))
}

var families = map[string]func(r *rand.Rand, n int) *mat.SymDense{
	"cloud": func(r *rand.Rand, n int) *mat.SymDense { return cloud(n, 2+r.IntN(8), r.NormFloat64) },
	"lattice with duplicates": func(r *rand.Rand, n int) *mat.SymDense {
		return cloud(n, 2+r.IntN(3), func() float64 { return float64(r.IntN(4)) })
	},
	"no metric": func(r *rand.Rand, n int) *mat.SymDense {
		return matrix(n, func(_, _ int) float64 { return r.Float64() })
	},
	"few values": func(r *rand.Rand, n int) *mat.SymDense {
		values := 1 + r.IntN(8)
		return matrix(n, func(_, _ int) float64 { return float64(r.IntN(values)) })
	},
	"every magnitude": func(r *rand.Rand, n int) *mat.SymDense {
		return matrix(n, func(_, _ int) float64 { return math.Ldexp(r.Float64(), r.IntN(2100)-1076) })
	},
	"bipartite": func(r *rand.Rand, n int) *mat.SymDense {
		return matrix(n, func(a, b int) float64 { return r.Float64() + float64((a+b+1)%2) })
	},
}

func TestEqualsBruteForce(t *testing.T) {
	for name, draw := range testutil.SampleMap(4, families) {
		t.Run(name, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
				d := draw(r, rapid.IntRange(0, 28).Draw(t, "points"))
				check(t, d, rapid.IntRange(1, 4).Draw(t, "threads"), bruteForce(d))
			})
			// Sets of more than one word, and several blocks of edges.
			d := draw(rand.New(rand.NewPCG(1, 2)), 70)
			check(t, d, 3, bruteForce(d))
		})
	}
}
