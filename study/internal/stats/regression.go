package stats

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/random"
)

// Halvings are five ways to cut the runs in two.
type Halvings [5][2][]int

// Halve draws halvings that keep each group of runs whole. The first half has ⌊g/2⌋ of the g groups.
func Halve(groups [][]int, stream random.Stream) (h Halvings) {
	for k := range h {
		source := stream.At(uint64(k))
		for place, group := range source.Perm(len(groups)) {
			side := 0
			if place >= len(groups)/2 {
				side = 1
			}
			h[k][side] = append(h[k][side], groups[group]...)
		}
	}
	return h
}

// Folds holds a score for each halving: of the fit to its first half, and to its second.
type Folds [5][2]float64

// Summary returns the mean and the standard deviation of the ten scores. The folds overlap, so the standard deviation
// does not give a standard error.
func (f Folds) Summary() (mean, sd float64) {
	var all []float64
	for _, two := range f {
		all = append(all, two[:]...)
	}
	return Mean(all), StdDev(all)
}

// CrossValidate fits y to the columns by least squares with an intercept, on each half in
// turn, and returns R² on the other half.
func CrossValidate(columns [][]float64, y []float64, halvings Halvings) (r2 Folds, err error) {
	if len(y) < 6 {
		return r2, fmt.Errorf("it takes 6 runs with every value, not %d", len(y))
	}
	for k, halves := range halvings {
		for side, fitted := range halves {
			truth := Pick(y, halves[1-side])
			if IsConstant(truth) {
				return r2, errors.New("the gap does not vary in one half of the runs")
			}
			predicted, err := predict(columns, y, fitted, halves[1-side])
			if err != nil {
				return r2, err
			}
			spread, missed := StdDev(truth), 0.0
			for i, p := range predicted {
				missed += (p - truth[i]) / spread * (p - truth[i]) / spread
			}
			r2[k][side] = 1 - missed/float64(len(truth))
			if !(r2[k][side] > -1e150) {
				return r2, errors.New("the predictions overflow")
			}
		}
	}
	return r2, nil
}

// predict fits to some runs and predicts others. Columns are standardised on the former,
// constant ones are dropped, and of equally good fits it takes the one of least norm.
func predict(columns [][]float64, y []float64, fitted, asked []int) ([]float64, error) {
	var known, unknown []float64 // by column
	width := 0
	for _, column := range columns {
		values := Pick(column, fitted)
		if IsConstant(values) {
			continue
		}
		mean, sd := Mean(values), StdDev(values)
		for _, v := range values {
			known = append(known, (v-mean)/sd)
		}
		for _, i := range asked {
			unknown = append(unknown, (column[i]-mean)/sd)
		}
		width++
	}
	predicted := make([]float64, len(asked))
	targets := Pick(y, fitted)
	if width > 0 {
		var svd mat.SVD
		if !svd.Factorize(mat.NewDense(width, len(fitted), known).T(), mat.SVDThin) {
			return nil, errors.New("the least-squares fit did not converge")
		}
		var weights mat.VecDense
		svd.SolveVecTo(&weights, mat.NewVecDense(len(fitted), centred(targets)), svd.Rank(1e-10))
		mat.NewVecDense(len(asked), predicted).MulVec(mat.NewDense(width, len(asked), unknown).T(), &weights)
	}
	mean := Mean(targets)
	for i := range predicted {
		predicted[i] += mean
	}
	return predicted, nil
}

// PairedT is Dietterich's 5×2 test that two scores have one mean: the first fold's difference
// over the root of the mean variance within halvings, against Student's t with 5 degrees of freedom.
func PairedT(a, b Folds) (t, p float64, err error) {
	variance := 0.0
	for k := range a {
		apart := (a[k][0] - b[k][0]) - (a[k][1] - b[k][1])
		variance += apart * apart / 2 / float64(len(a))
	}
	if variance < 1e-24 {
		return 0, 0, errors.New("the difference in R² is the same in both folds of each halving")
	}
	t = (a[0][0] - b[0][0]) / math.Sqrt(variance)
	return t, studentP(t, len(a)), nil
}
