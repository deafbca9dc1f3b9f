package spanning

import (
	"cmp"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
)

type edge struct {
	from, to int
	weight   float64
}

// kruskal is the plain twin: it takes each edge, in the given order, that joins two components.
func kruskal(edges []edge, vertices int) []float64 {
	component := make([]int, vertices)
	for v := range component {
		component[v] = v
	}
	var tree []float64
	for _, e := range edges {
		if old, joined := component[e.from], component[e.to]; old != joined {
			tree = append(tree, e.weight)
			for v := range component {
				if component[v] == old {
					component[v] = joined
				}
			}
		}
	}
	slices.Sort(tree)
	return tree
}

// weights are often tied or 0.
func weights(t *rapid.T, n int) []float64 {
	return rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom([]float64{0, 1, 2}), rapid.Float64Range(0, 3)), n, n).Draw(t, "weights")
}

func TestMinimumAgreesWithKruskal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const n = 12
		distances := mat.NewSymDense(n, weights(t, n*n))
		points := rapid.SliceOfNDistinct(rapid.IntRange(0, n-1), 1, n, rapid.ID).Draw(t, "points")
		var edges []edge
		for i, a := range points {
			for _, b := range points[:i] {
				edges = append(edges, edge{a, b, distances.At(a, b)})
			}
		}
		slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.weight, b.weight) })
		if got, want := Minimum(distances, points), kruskal(edges, n); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestDuplicatePointsGiveAnEdgeOfZero(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		line := rapid.Permutation([]float64{0, 0, 1, 3}).Draw(t, "line")
		distances := mat.NewSymDense(len(line), nil)
		for i, a := range line {
			for j, b := range line {
				distances.SetSym(i, j, max(a-b, b-a))
			}
		}
		if got := Minimum(distances, nil); !slices.Equal(got, []float64{0, 1, 2}) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestMaximumBipartiteAgreesWithKruskal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows, cols := rapid.IntRange(1, 9).Draw(t, "rows"), rapid.IntRange(1, 9).Draw(t, "cols")
		values := weights(t, rows*cols)
		var edges []edge
		for k, w := range values {
			edges = append(edges, edge{k / cols, rows + k%cols, w})
		}
		slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(b.weight, a.weight) })
		row := func(i int, dst []float64) { copy(dst, values[i*cols:]) }
		if got, want := MaximumBipartite(rows, cols, row), kruskal(edges, rows+cols); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
