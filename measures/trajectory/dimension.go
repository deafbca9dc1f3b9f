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

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/numeric/homology/spanning"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// fewestSizes is the number of points that a fitted line needs to have a standard error.
const fewestSizes = 3

// Dimension estimates the persistent-homology dimension of any points from the
// distances between them. It ignores the options Window, Metric and Rows.
//
// E(k) is Σ (edge length)^α over the minimum spanning tree of k distinct points drawn
// without replacement, m is the least-squares slope of ln E on ln k, and the
// dimension is α/(1 − m). Its stated error covers the fit, and the bias that is known
// for so many points. The error matches [measures.ErrUndefined] if the points are too few
// or do not differ, if m ≥ 1, or if a few very long edges decide the fit. The result does
// not depend on threads.
func Dimension(ctx context.Context, distances *mat.SymDense, o PHDim, rng *rand.Rand, threads int) (dimension, stdErr float64, err error) {
	values, err := o.ofPoints(ctx, points{distances: distances, random: func(string) *rand.Rand { return rng }, threads: threads, pair: pairOfPoints})
	if err != nil {
		return 0, 0, err
	}
	return values[0].Number, values[0].StdErr, nil
}

// growTrees computes the minimum spanning trees of random subsets. o must have its defaults filled in. A repeated
// point counts once: it adds nothing to a tree, and would only flatten the slope.
func growTrees(ctx context.Context, distances *mat.SymDense, o PHDim, rng *rand.Rand, threads int) (f fit, err error) {
	if _, err := subsetSizes(distances.SymmetricDim(), o); err != nil {
		return f, err
	}
	if longest, _, err := diameter(distances); longest == 0 {
		return f, cmp.Or(err, errFrozen)
	}
	differing := distinct(distances, 0)
	if f.sizes, err = subsetSizes(len(differing), o); err != nil {
		return f, measures.Undefined("too few points differ: %d of %d", len(differing), distances.SymmetricDim())
	}
	f.tree = spanning.Minimum(distances, differing)
	f.long = longEdges(f.tree, f.sizes[0])
	for draw := range o.Draws {
		measures.ReportProgress(ctx, draw, o.Draws)
		if err := f.add(ctx, distances, drawSubsets(rng, differing, f.sizes), o.Alpha, threads); err != nil {
			return f, err
		}
	}
	return f, nil
}

// A fit gathers the points (ln k, ln E).
type fit struct {
	logSizes, logSums []float64

	sizes     []int     // of the subsets
	tree      []float64 // the edges of the tree of all distinct points, in rising order
	long      int       // how many of those are outliers; see longEdges
	logShorts []float64 // ln E again, with that many edges of each subset's tree shortened
}

func (f *fit) add(ctx context.Context, distances *mat.SymDense, subsets [][]int, alpha float64, threads int) error {
	sums, shorts := make([]float64, len(subsets)), make([]float64, len(subsets))
	err := parallel.For(ctx, threads, len(subsets), func(_, i int) {
		tree := spanning.Minimum(distances, subsets[i])
		sums[i] = logPowerSum(tree, alpha)
		if f.long > 0 {
			shorts[i] = logPowerSum(shortened(tree, f.long), alpha)
		}
	})
	for _, subset := range subsets {
		f.logSizes = append(f.logSizes, math.Log(float64(len(subset))))
	}
	f.logSums, f.logShorts = append(f.logSums, sums...), append(f.logShorts, shorts...)
	return err
}

// value returns the dimension, with an error that covers the fit, the known bias, and the influence of any long edges.
func (f *fit) value(of points, alpha float64) (v measures.Value, err error) {
	v.Number, v.StdErr, err = f.dimension(alpha)
	count := len(f.tree) + 1
	v.Note = fmt.Sprintf("the ± covers the estimator's known bias on %d points", count)
	if all := of.distances.SymmetricDim(); count < all {
		v.Note += fmt.Sprintf(", which are the distinct ones of %d", all)
	}
	bias := treeBias(v.Number, count, f.sizes, alpha)
	if f.long > 0 {
		without, _, undefined := (&fit{logSizes: f.logSizes, logSums: f.logShorts}).dimension(alpha)
		shift := math.Abs(v.Number - without)
		edges := describeLongEdges(of, f.tree, f.long)
		switch {
		case undefined != nil && err == nil:
			return v, measures.Undefined("%s, and decides the fit", edges)
		case undefined == nil && (err != nil || shift > decisiveShift*without):
			return v, measures.Undefined("%s, and decides the fit; otherwise the dimension is about %.2g", edges, without)
		case shift > bias/2:
			v.Note += fmt.Sprintf("; %s, and otherwise the dimension is about %.2g", edges, without)
		}
		bias = math.Hypot(bias, shift)
	}
	v.StdErr = math.Hypot(v.StdErr, bias)
	return v, err
}

// dimension returns α/(1 − m), and the slope's standard error times α/(1 − m)².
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
		fraction := o.From + (o.To-o.From)*float64(i)/float64(o.Sizes)
		sizes[i] = int(math.Round(fraction * float64(points)))
	}
	sizes = slices.Compact(sizes)
	if sizes[0] < 2 || len(sizes) < fewestSizes {
		return nil, measures.Undefined("too few points (%d) for %d subset sizes of 2 or more", points, fewestSizes)
	}
	return sizes, nil
}

func drawSubsets(rng *rand.Rand, points, sizes []int) [][]int {
	subsets := make([][]int, len(sizes))
	for i, size := range sizes {
		subsets[i] = rng.Perm(len(points))[:size]
		for j, place := range subsets[i] {
			subsets[i][j] = points[place]
		}
		slices.Sort(subsets[i])
	}
	return subsets
}

// logPowerSum returns ln Σ edge^α, scaled so that no power overflows. Some edge must be positive.
func logPowerSum(edges []float64, alpha float64) float64 {
	longest := slices.Max(edges)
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
