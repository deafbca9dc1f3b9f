package regions

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

// bisect counts the changes of pattern between two places. A region is convex, so
// equal patterns have no change between them.
func bisect(patternAt func(t float64) string, from, to float64, first, last string) int {
	if first == last {
		return 0
	}
	if to-from < 1e-10 {
		return 1
	}
	middle := from + 0.4817*(to-from)
	between := patternAt(middle)
	return bisect(patternAt, from, middle, first, between) + bisect(patternAt, middle, to, between, last)
}

// Images of a few dots on a plain ground make neurons tie, and switch together.
func TestCountsOnSparseImagesAgreeWithBisection(t *testing.T) {
	const side = 6
	layers := []measures.Layer{
		{Name: "conv1", Kind: measures.Conv, Size: 2, Stride: 1}, {Kind: measures.ReLU}, {Kind: measures.MaxPool, Size: 2, Stride: 1},
		{Name: "conv2", Kind: measures.Conv, Size: 1, Stride: 1}, {Kind: measures.ReLU}, {Kind: measures.MaxPool, Size: 2, Stride: 2},
	}
	property.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		n := must(New([]int{1, side, side}, layers, fakeview.Tensors(
			fakeview.Array{Name: "conv1.weight", Shape: []int{2, 1, 2, 2}, Data: gaussians(random, 8)},
			fakeview.Array{Name: "conv1.bias", Shape: []int{2}, Data: gaussians(random, 2)},
			fakeview.Array{Name: "conv2.weight", Shape: []int{2, 2, 1, 1}, Data: gaussians(random, 4)},
			fakeview.Array{Name: "conv2.bias", Shape: []int{2}, Data: gaussians(random, 2)},
		), nil))
		a, b := make([]float32, side*side), make([]float32, side*side)
		for range 5 {
			a[random.IntN(len(a))], b[random.IntN(len(b))] = 3, 3
		}
		patternAt := func(t float64) string {
			x := make([]float64, len(a))
			for j := range x {
				x[j] = float64(a[j]) + t*float64(b[j]-a[j])
			}
			return n.pattern(x)
		}
		const edge = 1e-9 // at the ends themselves, ties are regions of no length
		want := 1 + bisect(patternAt, edge, 1-edge, patternAt(edge), patternAt(1-edge))
		if got := must(n.Crossed(t.Context(), a, b)); got != want {
			rt.Errorf("got %d regions, want %d", got, want)
		}
	})
}
