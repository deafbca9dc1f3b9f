package topology

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/homology/spanning"
	"github.com/gengap/gengap/measures"
)

// DensePersistence returns the normalised neural persistence of a dense layer,
// whose bias, if any, is one more column of weights.
//
// The layer is a bipartite graph on N vertices, with the edge weights
// w′ = |w|/largest; largest is the greatest |w| in the whole network. The result
// is √(1 + Σ(1 − w′)²)/√(N − 1), summed over a maximum spanning tree, the 1
// being the component that never dies.
func DensePersistence(weights mat.Matrix, largest float64) (float64, error) {
	scaled, err := relative(weights, largest)
	if err != nil {
		return 0, err
	}
	persistence, _ := denseBars(scaled, nil)
	return persistence, nil
}

// denseBars takes the w′ of a layer's weights, and of its bias if it has one. It also
// returns the life 1 − w′ of each bar that ends.
func denseBars(weights *mat.Dense, bias []float64) (persistence float64, lives []float64) {
	rows, cols := weights.Dims()
	tree := spanning.MaximumBipartite(rows, cols+min(len(bias), 1), func(i int, dst []float64) {
		copy(dst, weights.RawRowView(i))
		if len(bias) > 0 {
			dst[cols] = bias[i]
		}
	})
	squares := 1.0
	for _, w := range tree {
		lives, squares = append(lives, 1-w), squares+(1-w)*(1-w)
	}
	return math.Sqrt(squares / float64(len(lives))), lives
}

// FilterPersistence approximates the normalised neural persistence of the graph
// that one filter makes between a map of inputs pixels, padding included, and a
// map of outputs pixels (Rieck et al. 2019, Algorithm 3).
//
// Here w′ is |w| over the filter's own greatest |w|. Each weight is on one edge
// for every output. The tree is taken to hold one edge of each corner weight, as
// no other reaches the input's corners, and then the heaviest edges, whether or
// not they close a cycle. Should the edges run out, as those of a 1×1 filter do,
// the components that are left never die.
func FilterPersistence(filter mat.Matrix, inputs, outputs int) (float64, error) {
	rows, cols := filter.Dims()
	if outputs < 1 || inputs < rows*cols {
		return 0, fault.Inputf("a %d×%d filter cannot map %d pixels to %d", rows, cols, inputs, outputs)
	}
	scaled, err := relative(filter, greatest(filter))
	if err != nil {
		return 0, err
	}
	weights := scaled.RawMatrix().Data
	corners := []int{0, cols - 1, (rows - 1) * cols, rows*cols - 1}
	vertices := inputs + outputs
	squares, missing := 1.0, vertices-1
	take := func(w float64, edges int) {
		edges = min(edges, missing)
		squares += float64(edges) * (1 - w) * (1 - w)
		missing -= edges
	}
	unused := slices.Repeat([]int{outputs}, len(weights))
	for i, w := range weights {
		if slices.Contains(corners, i) {
			take(w, 1)
			unused[i]--
		}
	}
	places := make([]int, len(weights))
	floats.Argsort(weights, places)
	for i, w := range slices.Backward(weights) {
		take(w, unused[places[i]])
	}
	take(0, missing)
	return math.Sqrt(squares / float64(vertices-1)), nil
}

// greatest returns the greatest |w|.
func greatest(weights mat.Matrix) float64 {
	rows, cols := weights.Dims()
	largest := 0.0
	for i := range rows {
		for j := range cols {
			largest = max(largest, math.Abs(weights.At(i, j)))
		}
	}
	return largest
}

// relative returns |weights|/largest, which lies in [0, 1].
func relative(weights mat.Matrix, largest float64) (*mat.Dense, error) {
	rows, cols := weights.Dims()
	switch own := greatest(weights); {
	case rows == 0 || cols == 0:
		return nil, fault.Inputf("the layer has no weights")
	case math.IsNaN(own+largest) || math.IsInf(max(own, largest), 1):
		return nil, measures.Undefined("a weight is not finite")
	case own > largest:
		return nil, fault.Inputf("the largest weight is given as %g, but one of size %g is there", largest, own)
	case largest == 0:
		return nil, measures.Undefined("every weight is 0")
	}
	var scaled mat.Dense
	scaled.Apply(func(_, _ int, w float64) float64 { return math.Abs(w) / largest }, weights)
	return &scaled, nil
}
