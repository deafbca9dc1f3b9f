package trajectory

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/detail"
	"github.com/gengap/gengap/internal/kernel"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/spanning"
	"github.com/gengap/gengap/measures"
)

// fewestSizes is what a line with a standard error needs.
const fewestSizes = 3

// Dimension estimates the persistent-homology dimension of any points from the
// distances between them. It ignores the options Window, Metric and Rows.
//
// E(k) is Σ (edge length)^α over the minimum spanning tree of k points drawn
// without replacement, m is the least-squares slope of ln E on ln k, and the
// dimension is α/(1 − m). The standard error is the slope's, times α/(1 − m)².
// The error matches [measures.ErrUndefined] if the points are too few or do not
// differ, or if m ≥ 1. The result does not depend on threads.
func Dimension(ctx context.Context, distances *mat.SymDense, o PHDim, rng *rand.Rand, threads int) (dimension, stdErr float64, err error) {
	if o, err = o.filled(); err != nil {
		return 0, 0, err
	}
	f, err := growTrees(ctx, distances, o, rng, threads)
	if err != nil {
		return 0, 0, err
	}
	return f.dimension(o.Alpha)
}

// growTrees takes the trees of random subsets, by options that are filled in.
func growTrees(ctx context.Context, distances *mat.SymDense, o PHDim, rng *rand.Rand, threads int) (f fit, err error) {
	sizes, err := subsetSizes(distances.SymmetricDim(), o)
	if err != nil {
		return f, err
	}
	if longest, _, err := diameter(distances); longest == 0 {
		return f, cmp.Or(err, errFrozen)
	}
	if differing := len(distinct(distances, 0)); differing < sizes[0] {
		return f, measures.Undefined("too few points differ: %d, where the smallest subset has %d", differing, sizes[0])
	}
	for draw := range o.Draws {
		measures.ReportProgress(ctx, draw, o.Draws)
		if err := f.add(ctx, distances, drawSubsets(rng, distances.SymmetricDim(), sizes), o.Alpha, threads); err != nil {
			return f, err
		}
	}
	return f, nil
}

// A fit gathers the points (ln k, ln E).
type fit struct{ logSizes, logSums []float64 }

func (f *fit) add(ctx context.Context, distances *mat.SymDense, subsets [][]int, alpha float64, threads int) error {
	sums := make([]float64, len(subsets))
	err := parallel.For(ctx, threads, len(subsets), func(_, i int) {
		sums[i] = logPowerSum(spanning.Minimum(distances, subsets[i]), alpha)
	})
	if err != nil {
		return err
	}
	for i, subset := range subsets {
		if math.IsInf(sums[i], -1) {
			return measures.Undefined("too few points differ: %d drawn at random were all at distance 0", len(subset))
		}
		f.logSizes = append(f.logSizes, math.Log(float64(len(subset))))
	}
	f.logSums = append(f.logSums, sums...)
	return nil
}

func (f *fit) dimension(alpha float64) (dimension, stdErr float64, err error) {
	slope, slopeErr := fitSlope(f.logSizes, f.logSums)
	switch {
	case !kernel.Finite(slopeErr):
		return 0, 0, measures.Undefined("the fit overflows at alpha = %g", alpha)
	case slope >= 1:
		return 0, 0, measures.Undefined("the fitted slope is %.4g, not below 1: the dimension is too high for so few points", slope)
	}
	dimension = alpha / (1 - slope)
	return dimension, slopeErr * dimension / (1 - slope), nil
}

// mostFitPoints is how many points of a fit are kept as they are.
const mostFitPoints = 400

// detail returns the fit's points. Of very many it takes the mean for each size, which
// leaves the line as it is.
func (f *fit) detail(o PHDim) measures.Detail {
	intercept, slope := stat.LinearRegression(f.logSizes, f.logSums, nil, false)
	d := measures.Detail{Name: detail.TreeGrowth, Facts: map[string]float64{"slope": slope, "intercept": intercept, "alpha": o.Alpha}}
	logSizes, logSums := f.logSizes, f.logSums
	if sizes := len(logSizes) / o.Draws; len(logSizes) > mostFitPoints && o.Draws > 1 {
		logSizes, logSums = logSizes[:sizes], make([]float64, sizes)
		for i, logSum := range f.logSums {
			logSums[i%sizes] += logSum / float64(o.Draws)
		}
		d.Note = fmt.Sprintf("Each point is the mean of %d draws.", o.Draws)
	}
	d.Columns = []measures.Column{
		detail.Of("points", logSizes, func(log float64) float64 { return math.Round(math.Exp(log)) }), {Name: "log_sum", Numbers: logSums},
	}
	return d
}

// subsetSizes returns the distinct sizes to fit: 1000, 1200, …, 4800 of 5000 by default.
func subsetSizes(points int, o PHDim) ([]int, error) {
	sizes := make([]int, o.Sizes)
	for i := range sizes {
		share := o.From + (o.To-o.From)*float64(i)/float64(o.Sizes)
		sizes[i] = int(math.Round(share * float64(points)))
	}
	sizes = slices.Compact(sizes)
	if sizes[0] < 2 || len(sizes) < fewestSizes {
		return nil, measures.Undefined("too few points (%d) for %d subset sizes of 2 or more", points, fewestSizes)
	}
	return sizes, nil
}

func drawSubsets(rng *rand.Rand, points int, sizes []int) [][]int {
	subsets := make([][]int, len(sizes))
	for i, size := range sizes {
		subsets[i] = rng.Perm(points)[:size]
		slices.Sort(subsets[i])
	}
	return subsets
}

// logPowerSum returns ln Σ edge^α, scaled so that no power overflows.
func logPowerSum(edges []float64, alpha float64) float64 {
	longest := slices.Max(edges)
	if longest == 0 {
		return math.Inf(-1)
	}
	sum := 0.0
	for _, edge := range edges {
		sum += math.Pow(edge/longest, alpha)
	}
	return alpha*math.Log(longest) + math.Log(sum)
}

// fitSlope returns the least-squares slope of y on x, and its standard error.
func fitSlope(x, y []float64) (slope, stdErr float64) {
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	squares := 0.0
	for i := range x {
		residual := y[i] - intercept - slope*x[i]
		squares += residual * residual
	}
	n := float64(len(x))
	return slope, math.Sqrt(squares / (n - 2) / (n * stat.PopVariance(x, nil)))
}
