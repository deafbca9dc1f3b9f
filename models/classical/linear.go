package classical

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
)

// Options choose the functions that a linear learner picks from.
type Options struct {
	Intercept bool       // fit a constant too, which counts in no norm
	Features  FeatureMap // applied to the inputs first; nil means none
}

// A Linear is the function x ↦ φ(x)·Weights + Intercept, φ being its Features.
type Linear struct {
	Weights   *mat.Dense // [features, outputs]
	Intercept []float64  // one for each output, or nil
	Features  FeatureMap // or nil

	columns int // of the x that Features was given in the fit
}

// Norm returns the Frobenius norm of the weights.
func (l *Linear) Norm() float64 { return l.Weights.Norm(2) }

// Predict implements Predictor.
func (l *Linear) Predict(x mat.Matrix) (*mat.Dense, error) {
	if l.Weights == nil || l.Intercept != nil && len(l.Intercept) != l.Weights.RawMatrix().Cols {
		return nil, fault.Inputf("a Linear needs weights, and either no intercept or one for each of their columns")
	}
	x, err := l.mapped(x)
	if err != nil {
		return nil, err
	}
	features, err := copyQueries(x, l.Weights.RawMatrix().Rows)
	if err != nil {
		return nil, err
	}
	outputs := product(strided(features), strided(l.Weights))
	for i := 0; i < outputs.RawMatrix().Rows && l.Intercept != nil; i++ {
		floats.Add(outputs.RawRowView(i), l.Intercept)
	}
	return outputs, nil
}

// mapped returns φ(x).
func (l *Linear) mapped(x mat.Matrix) (mat.Matrix, error) {
	if l.Features == nil {
		return x, nil
	}
	if l.columns > 0 {
		if _, err := copyQueries(x, l.columns); err != nil {
			return nil, err
		}
	}
	return l.Features.Map(x)
}

// begin returns a Linear without weights, and copies of the features and targets to fit it to.
func (o Options) begin(x, y mat.Matrix) (fit Linear, features, targets *mat.Dense, err error) {
	if features, targets, err = copyPair(x, y); err != nil || o.Features == nil {
		return fit, features, targets, err
	}
	fit = Linear{Features: o.Features, columns: features.RawMatrix().Cols}
	if features, err = o.Features.Map(features); err != nil {
		return fit, nil, nil, err
	}
	features, targets, err = copyPair(features, targets)
	return fit, features, targets, err
}

// MinNorm returns the least-squares fit whose weights have the least norm, W = X⁺Y.
// It interpolates whenever some W does. X may have any rank; a direction counts as absent
// if it is shorter than 2⁻⁵²·max(rows, features) times the longest column.
func MinNorm(x, y mat.Matrix, o Options) (*Linear, error) { return Ridge(x, y, 0, o) }

// Ridge returns the fit that minimises ‖XW − Y‖² + λ‖W‖². The first term is a sum over
// rows, not a mean, so λ is scikit-learn's alpha. At λ = 0 it is [MinNorm].
func Ridge(x, y mat.Matrix, lambda float64, o Options) (*Linear, error) {
	if err := checkNonNegative("the ridge", lambda); err != nil {
		return nil, err
	}
	fit, a, b, err := o.begin(x, y)
	if err != nil {
		return nil, err
	}
	rows, cols := a.Dims()
	var meanInput []float64
	if o.Intercept {
		meanInput, fit.Intercept = centre(a), centre(b)
		// Centred rows sum to 0. A constant column, whose weight comes out as 0, gives back the rank so lost.
		size := a.Norm(2) / math.Sqrt(float64(rows*cols))
		a = a.Grow(0, 1).(*mat.Dense)
		a.SetCol(cols, slices.Repeat([]float64{size}, rows))
	}
	if lambda > 0 {
		a, b = withRidge(a, b, lambda)
	}
	fit.Weights = mat.DenseCopyOf(rowsOf(pseudoSolve(a, b), 0, cols))
	for j, mean := range meanInput {
		floats.AddScaled(fit.Intercept, -mean, fit.Weights.RawRowView(j))
	}
	if err := checkFinite("the solution", fit.Weights); err != nil {
		return nil, err
	}
	return &fit, nil
}

// withRidge returns a least-squares problem whose minimum-norm solution begins with the ridge solution. It appends
// √λ·I to A, below it or beside it, whichever gives the smaller matrix.
func withRidge(a, b *mat.Dense, lambda float64) (_, _ *mat.Dense) {
	rows, cols := a.Dims()
	top, left := 0, cols
	if rows > cols {
		top, left = rows, 0
		a, b = a.Grow(cols, 0).(*mat.Dense), b.Grow(cols, 0).(*mat.Dense)
	} else {
		a = a.Grow(0, rows).(*mat.Dense)
	}
	for i := range min(rows, cols) {
		a.Set(top+i, left+i, math.Sqrt(lambda))
	}
	return a, b
}

// centre subtracts the mean row from each row, and returns that mean. A constant column becomes exactly 0.
func centre(m *mat.Dense) []float64 {
	rows, cols := m.Dims()
	first := slices.Clone(m.RawRowView(0))
	mean := make([]float64, cols)
	for i := range rows {
		floats.Sub(m.RawRowView(i), first)
		floats.Add(mean, m.RawRowView(i))
	}
	floats.Scale(1/float64(rows), mean)
	for i := range rows {
		floats.Sub(m.RawRowView(i), mean)
	}
	return floats.AddTo(mean, mean, first)
}
