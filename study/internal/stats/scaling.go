package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The range in which a scaling law's exponent is sought.
const (
	flattest = 0.001
	steepest = 10.0
)

// A Law is y = a·n^(−b) + c. Its arrays are in the order a, b, c.
type Law struct {
	Values    [3]float64
	Intervals [3]Interval
	Residual  float64 // the root mean square residual
}

// FitLaw fits a scaling law by least squares. The intervals are from the HC3 sandwich, which
// lets the noise differ between sizes; a's is taken on a logarithmic scale.
func FitLaw(sizes, y []float64) (law Law, err error) {
	_, distinct := levelsOf(sizes)
	switch {
	case distinct < 3 || len(y) < 5:
		return law, fmt.Errorf("it takes 5 runs at 3 sizes or more, not %d at %d", len(y), distinct)
	case slices.Min(sizes) <= 0:
		return law, errors.New("a size is not positive")
	case IsConstant(y):
		return law, errors.New("the error does not vary")
	}
	// Sizes are taken relative to the least, so that the powers lie in (0, 1].
	least := slices.Min(sizes)
	logs := make([]float64, len(sizes))
	for i, n := range sizes {
		logs[i] = math.Log(n / least)
	}
	b, ok := minimise(func(b float64) float64 {
		_, _, residuals := fitAt(b, logs, y)
		return floats.Dot(residuals, residuals)
	})
	if !ok {
		return law, fmt.Errorf("the best exponent is not between %g and %g, so these runs follow no such law", flattest, steepest)
	}
	height, c, residuals := fitAt(b, logs, y)
	if height <= 0 {
		return law, errors.New("the error rises with the size")
	}
	slopes := mat.NewDense(len(y), 3, nil) // of the fit, by ln height, b and c
	for i, l := range logs {
		power := height * math.Exp(-b*l)
		slopes.SetRow(i, []float64{power, -l * power, 1})
	}
	covariance, ok := sandwich(slopes, residuals)
	if !ok {
		return law, errors.New("one run alone decides a parameter; it takes more sizes or seeds")
	}
	interval := func(value float64, mixture ...float64) Interval {
		v := mat.NewVecDense(3, mixture)
		return studentInterval(value, math.Sqrt(max(0, mat.Inner(v, covariance, v))), len(y)-3)
	}
	logA := math.Log(height) + b*math.Log(least)
	a := interval(logA, 1, math.Log(least), 0)
	a = (Interval{math.Exp(a[0]), math.Exp(a[1])})
	if !(a[1] < math.MaxFloat64) {
		return law, errors.New("the runs set no limit to a; it takes more sizes or seeds")
	}
	return Law{[3]float64{math.Exp(logA), b, c}, [3]Interval{a, interval(b, 0, 1, 0), interval(c, 0, 0, 1)}, StdDev(residuals)}, nil
}

// fitAt fits y = height·exp(−b·logs) + c for a given b.
func fitAt(b float64, logs, y []float64) (height, c float64, residuals []float64) {
	powers := make([]float64, len(y))
	for i, l := range logs {
		powers[i] = math.Exp(-b * l)
	}
	spread, residuals := centred(powers), centred(y)
	height = floats.Dot(spread, residuals) / floats.Dot(spread, spread)
	floats.AddScaled(residuals, -height, spread)
	return height, Mean(y) - height*Mean(powers), residuals
}

// minimise finds the best exponent on a logarithmic grid, and refines it by ternary search. It fails
// if an end of the range is as good.
func minimise(cost func(b float64) float64) (b float64, ok bool) {
	grid := floats.LogSpan(make([]float64, 200), flattest, steepest)
	costs := make([]float64, len(grid))
	for k, b := range grid {
		costs[k] = cost(b)
	}
	best := floats.MinIdx(costs)
	if !(costs[best] < (1-1e-9)*min(costs[0], costs[len(grid)-1])) {
		return 0, false
	}
	low, high := grid[best-1], grid[best+1]
	for high-low > 1e-10*high {
		if third := (high - low) / 3; cost(low+third) < cost(high-third) {
			high -= third
		} else {
			low += third
		}
	}
	return (low + high) / 2, true
}

// sandwich returns the HC3 covariance of a least-squares fit with Jacobian J: the sum over runs
// of uuᵀ·(residual/(1 − leverage))², u being the run's column of (JᵀJ)⁻¹Jᵀ.
func sandwich(slopes *mat.Dense, residuals []float64) (*mat.SymDense, bool) {
	var svd mat.SVD
	if !svd.Factorize(slopes, mat.SVDThin) || svd.Rank(1e-13) < 3 {
		return nil, false
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	singular := svd.Values(nil)
	covariance := mat.NewSymDense(3, nil)
	for i, residual := range residuals {
		row := u.RawRowView(i)
		free := 1 - floats.Dot(row, row)
		if free < 1e-9 {
			return nil, false
		}
		var influence mat.VecDense
		influence.MulVec(&v, mat.NewVecDense(3, floats.DivTo(make([]float64, 3), row, singular)))
		covariance.SymRankOne(covariance, residual*residual/(free*free), &influence)
	}
	return covariance, true
}
