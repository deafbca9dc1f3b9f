// Package classical has learners that are fitted by solving for them directly, without gradient descent:
// least squares,
// random features, kernel machines, the hard-margin SVM and nearest neighbours.
// Each can interpolate its training rows.
//
// Inputs x are [rows, features] and targets y are [rows, outputs]; a *mat.VecDense
// serves as one output. No function changes or keeps its arguments. The work is in
// float64 on every core, and the results do not depend on how many there are.
package classical

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
)

// A Predictor is a fitted learner.
type Predictor interface {
	// Predict returns the outputs for the rows of x, [rows, outputs].
	Predict(x mat.Matrix) (*mat.Dense, error)
}

// Matrices returns one split of a set, such as set.Train(), with its inputs
// flattened and its labels one-hot. Inputs and targets are as a network would get
// them, so by default standardised. Both are empty if the split is.
func Matrices(set *data.Set, split *data.Rows) (x, y *mat.Dense) {
	if split.Len() == 0 {
		return new(mat.Dense), new(mat.Dense)
	}
	x, y = mat.NewDense(split.Len(), set.Features(), nil), mat.NewDense(split.Len(), set.Outputs(), nil)
	row := make([]float32, max(set.Features(), set.Outputs()))
	for i := range split.Len() {
		split.Input(i, row)
		widen(x.RawRowView(i), row)
		if set.Classes() > 0 {
			y.Set(i, split.Label(i), 1)
		} else {
			split.Target(i, row)
			widen(y.RawRowView(i), row)
		}
	}
	return x, y
}

// TwoClasses returns the rows of a split that are in one of two classes, and a
// column that is +1 for the first class and −1 for the second.
func TwoClasses(set *data.Set, split *data.Rows, positive, negative int) (x, y *mat.Dense, err error) {
	if min(positive, negative) < 0 || max(positive, negative) >= set.Classes() || positive == negative {
		return nil, nil, fault.Inputf("%d and %d are not two of the %d classes of %s", positive, negative, set.Classes(), set.Name())
	}
	signOf := map[int]float64{positive: 1, negative: -1}
	var rows []int
	for i := range split.Len() {
		if signOf[split.Label(i)] != 0 {
			rows = append(rows, i)
		}
	}
	if rows == nil {
		return nil, nil, fault.Inputf("the split has no row of class %d or %d", positive, negative)
	}
	x, y = mat.NewDense(len(rows), set.Features(), nil), mat.NewDense(len(rows), 1, nil)
	row := make([]float32, set.Features())
	for to, from := range rows {
		split.Input(from, row)
		widen(x.RawRowView(to), row)
		y.Set(to, 0, signOf[split.Label(from)])
	}
	return x, y, nil
}

// SquaredLoss returns the mean squared error, over rows and outputs.
func SquaredLoss(p Predictor, x, y mat.Matrix) (float64, error) {
	outputs, targets, err := predictBeside(p, x, y)
	if err != nil {
		return 0, err
	}
	targets.Sub(targets, outputs)
	misses := targets.RawMatrix().Data
	return floats.Dot(misses, misses) / float64(len(misses)), nil
}

// ErrorRate returns the fraction of rows that are classified wrongly. Either y is one-hot,
// and the class is the first of the largest outputs, or it is one column of ±1, and
// the class is +1 if the output is above 0.
func ErrorRate(p Predictor, x, y mat.Matrix) (float64, error) {
	outputs, targets, err := predictBeside(p, x, y)
	if err != nil {
		return 0, err
	}
	rows, wrong := targets.RawMatrix().Rows, 0
	for i := range rows {
		output := outputs.RawRowView(i)
		target := targets.RawRowView(i)
		var right bool
		switch {
		case len(target) == 1 && isSign(target[0]):
			right = (output[0] > 0) == (target[0] > 0)
		case len(target) > 1 && floats.Max(target) == 1 && floats.Norm(target, 1) == 1:
			right = floats.MaxIdx(output) == floats.MaxIdx(target)
		default:
			return 0, fault.Inputf("row %d of y is no label: an error rate needs one-hot rows, or one column of +1 and −1", i)
		}
		if !right {
			wrong++
		}
	}
	return float64(wrong) / float64(rows), nil
}

func isSign(x float64) bool { return x == 1 || x == -1 }

// predictBeside returns the outputs for x, and a copy of y of the same shape.
func predictBeside(p Predictor, x, y mat.Matrix) (outputs, targets *mat.Dense, err error) {
	if targets, err = copyOf("y", y); err != nil {
		return nil, nil, err
	}
	if outputs, err = p.Predict(x); err != nil {
		return nil, nil, err
	}
	rows, cols := outputs.Dims()
	if r, c := targets.Dims(); r != rows || c != cols {
		return nil, nil, fault.Inputf("y is %d×%d, but the outputs for x are %d×%d", r, c, rows, cols)
	}
	return outputs, targets, checkFinite("the prediction", outputs)
}
