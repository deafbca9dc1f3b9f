package tangent

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/hull"
	"github.com/gengap/gengap/measures"
)

// SeparationMargin returns the largest γ for which a unit vector w has ⟨w, φᵢ⟩ ≥ γ
// for all i, given the Gram matrix of the φᵢ. For two classes and a kernel K, that
// matrix is yᵢ·yⱼ·K[i,j].
//
// The margin returned is attained by some w, and the best is at most gap larger: by
// duality it is the distance from the origin to the convex hull of the φᵢ. If that
// is below a millionth of the longest φᵢ, the error matches [measures.ErrUndefined].
func SeparationMargin(ctx context.Context, gram mat.Symmetric) (margin, gap float64, err error) {
	n := gram.SymmetricDim()
	if n == 0 {
		return 0, 0, fault.Inputf("the Gram matrix is empty")
	}
	scaled, longest := mat.DenseCopyOf(gram), 0.0
	if sum := mat.Sum(scaled); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return 0, 0, measures.Undefined("the Gram matrix holds a number that is not finite")
	}
	for i := range n {
		longest = max(longest, gram.At(i, i))
	}
	if longest == 0 {
		return 0, 0, measures.Undefined("the rows are not separable: their features are all 0")
	}
	scaled.Scale(1/longest, scaled)
	support, weights, err := hull.Shortest(ctx, make([]int, n), scaled.RawRowView)
	if err != nil {
		return 0, 0, err
	}
	products, square := make([]float64, n), 0.0 // ⟨x, φᵢ⟩ and ‖x‖², for the hull's point x nearest the origin
	for k, i := range support {
		floats.AddScaled(products, weights[k], scaled.RawRowView(i))
	}
	for k, i := range support {
		square += weights[k] * products[i]
	}
	least := floats.Min(products)
	if square <= hull.Touching || least <= 0 {
		return 0, 0, measures.Undefined("the rows are not separable by their features, to within rounding")
	}
	upper := math.Sqrt(square * longest)
	margin = upper * min(least/square, 1)
	return margin, upper - margin, nil
}
