package classical

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/hull"
)

// ErrNotSeparable is matched by the error for classes that no hyperplane separates, or none
// by more than about a millionth of the longest row.
var ErrNotSeparable = errors.New("the classes are not linearly separable")

// A Separator is the hyperplane farthest from two classes. The least yᵢ·f(xᵢ) is 1.
type Separator struct {
	Linear
	Margin float64 // the distance to the nearest row, 1/‖w‖
	// Support lists the rows with a dual weight above 0, in rising order. Where the dual has
	// several solutions, as with repeated rows, it is that of one with no row to spare.
	Support []int
}

// SVM returns the hard-margin support vector machine: the w of least norm with
// yᵢ(w·xᵢ + b) ≥ 1 for every row, y being one column of ±1. Without an intercept b is 0.
// If every row is in its support, it is the fit of [MinNorm].
func SVM(x, y mat.Matrix, o Options) (*Separator, error) {
	fit, points, targets, err := o.begin(x, y)
	if err != nil {
		return nil, err
	}
	return separate(fit, points, targets, o.Intercept)
}

// separate completes a fit. It overwrites points with yᵢ·xᵢ, centred if there is an intercept, and
// scaled so that the longest has length 1.
func separate(fit Linear, points, targets *mat.Dense, intercept bool) (*Separator, error) {
	signs := targets.RawMatrix().Data
	sides, err := sidesOf(targets, intercept)
	if err != nil {
		return nil, err
	}
	mean := make([]float64, points.RawMatrix().Cols)
	longest := 0.0
	if intercept {
		mean = centre(points)
	}
	for i := range signs {
		longest = max(longest, floats.Norm(points.RawRowView(i), 2))
	}
	if longest == 0 {
		return nil, notSeparable(intercept)
	}
	for i, sign := range signs {
		floats.Scale(sign/longest, points.RawRowView(i))
	}

	support, weights, err := hull.Shortest(context.Background(), sides, productsOf(points))
	if err != nil {
		return nil, err
	}
	w := make([]float64, len(mean))
	for k, i := range support {
		floats.AddScaled(w, weights[k], points.RawRowView(i))
	}
	least := slices.Repeat([]float64{math.Inf(1)}, slices.Max(sides)+1)
	for i, side := range sides {
		least[side] = min(least[side], floats.Dot(points.RawRowView(i), w))
	}
	// By duality the sum of these is at most ‖w‖², and equals it at the optimum.
	attained, square := floats.Sum(least), floats.Dot(w, w)
	if square < hull.Touching || attained < (1-1e-3)*square {
		return nil, notSeparable(intercept)
	}
	floats.Scale(float64(len(least))/attained/longest, w)
	fit.Weights = mat.NewDense(len(w), 1, w)
	if intercept {
		fit.Intercept = []float64{(least[0]-least[1])/attained - floats.Dot(w, mean)}
	}
	return &Separator{Linear: fit, Margin: 1 / fit.Norm(), Support: slices.Sorted(slices.Values(support))}, nil
}

// productsOf gives a point's products with every point, from their Gram matrix if that is smaller than they are.
func productsOf(points *mat.Dense) func(point int) []float64 {
	rows, cols := points.Dims()
	if rows <= cols {
		return gramOf(strided(points)).RawRowView
	}
	return func(point int) []float64 {
		products := mat.NewVecDense(rows, nil)
		products.MulVec(points, points.RowView(point))
		return products.RawVector().Data
	}
}

// sidesOf returns the hull that each row belongs to: with an intercept 0 for the class −1
// and 1 for the class +1, and without one 0 for all.
func sidesOf(targets *mat.Dense, intercept bool) ([]int, error) {
	rows, cols := targets.Dims()
	if cols != 1 {
		return nil, fault.Inputf("y has %d columns; two classes are one column of +1 and −1, as TwoClasses gives", cols)
	}
	sides := make([]int, rows)
	for i, sign := range targets.RawMatrix().Data {
		if !isSign(sign) {
			return nil, fault.Inputf("y holds %v in row %d; the two classes are +1 and −1", sign, i)
		}
		if intercept && sign > 0 {
			sides[i] = 1
		}
	}
	if intercept && slices.Min(sides) == slices.Max(sides) {
		return nil, fault.Inputf("y holds one class only; with an intercept both are needed")
	}
	return sides, nil
}

func notSeparable(intercept bool) error {
	if intercept {
		return fmt.Errorf("%w, to within rounding", ErrNotSeparable)
	}
	return fmt.Errorf("%w without an intercept, to within rounding", ErrNotSeparable)
}
