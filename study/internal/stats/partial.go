package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/random"
)

// A Partial is the correlation of the residuals of x and y, once a trend is subtracted from each.
type Partial struct {
	Spearman, Kendall float64
	Runs              int

	x, y           []float64 // rescaled
	xRanks, yRanks []float64 // the dense ranks of the residuals
	trend          trend
}

// A trend is a model of how values depend on the hyperparameter that is held fixed. The runs are ordered so that each
// block is contiguous.
type trend struct {
	levels     Factor
	permuted   []int // the sizes of the blocks within which runs are permuted
	resampled  []int // the sizes of the blocks within which runs are resampled
	parameters int
	// shrinkage is the fraction of the variance that resampling keeps. It is 1 for means, since subtracting them loses
	// as much variance in the data as in a resample.
	shrinkage float64
	// residuals returns the residuals of a resample. runs[i] must come from the block that contains i.
	residuals func(values []float64, runs []int) []float64
}

// PartialByMeans subtracts each level's mean from x and y. A run that is alone at its level has a residual of 0, and
// is not used.
func PartialByMeans(x, y []float64, f Factor) (Partial, error) {
	groups := f.shared()
	if err := checkVariedWithin(x, y, groups); err != nil {
		return Partial{}, err
	}
	order, sizes := slices.Concat(groups...), sizesOf(groups)
	return newPartial(Pick(x, order), Pick(y, order), trend{
		levels: Pick(f, order), permuted: sizes, resampled: sizes, parameters: len(sizes), shrinkage: 1,
		residuals: func(values []float64, runs []int) []float64 { return centredWithin(Pick(values, runs), sizes) },
	})
}

// PartialByLine subtracts a least-squares line in z from x and y (Tan 2024). It finds a false effect whenever both
// depend on z along a curve.
func PartialByLine(x, y, z []float64) (Partial, error) {
	if len(z) < 4 || IsConstant(z) {
		return Partial{}, errors.New("a line takes 4 runs, at two values or more of what is held fixed")
	}
	levels, _ := levelsOf(z)
	groups := levels.shared()
	if alone := slices.DeleteFunc(levels.Groups(), func(runs []int) bool { return len(runs) > 1 }); len(alone) > 0 {
		groups = append(groups, slices.Concat(alone...)) // as if their values of z had been drawn too
	}
	order := slices.Concat(groups...)
	z, _ = rescaled(Pick(z, order))
	return newPartial(Pick(x, order), Pick(y, order), trend{
		levels: Pick(levels, order), permuted: []int{len(z)}, resampled: sizesOf(groups), parameters: 2,
		shrinkage: 1 - float64(len(groups))/float64(len(z)),
		residuals: func(values []float64, runs []int) []float64 { return lineResiduals(Pick(values, runs), Pick(z, runs)) },
	})
}

func lineResiduals(values, z []float64) []float64 {
	left, spread := centred(values), centred(z)
	before := floats.Norm(left, 2)
	if squares := floats.Dot(spread, spread); squares > 0 {
		floats.AddScaled(left, -floats.Dot(left, spread)/squares, spread)
	}
	if floats.Norm(left, 2) <= rounding*before {
		clear(left)
	}
	return left
}

func newPartial(x, y []float64, t trend) (Partial, error) {
	p := Partial{Runs: len(x), trend: t}
	p.x, _ = rescaled(x)
	p.y, _ = rescaled(y)
	p.xRanks, p.yRanks = t.residualRanks(p.x), t.residualRanks(p.y)
	switch {
	case IsConstant(p.xRanks):
		return Partial{}, errors.New("nothing is left of the measure once the trend is subtracted")
	case IsConstant(p.yRanks):
		return Partial{}, errors.New("nothing is left of the gap once the trend is subtracted")
	}
	c, _, err := Correlate(p.xRanks, p.yRanks)
	p.Spearman, p.Kendall = c[Spearman], c[Kendall]
	return p, err
}

// rounding is the tolerance within which two residuals count as equal, as a fraction of their level's largest value.
const rounding = 1e-12

// residualRanks returns the dense ranks of the residuals, from 0, and allows for rounding in the subtraction. Two runs
// of different levels tie if their residuals agree within the tolerance, as is common with error rates. Two runs of
// one level tie only if their values are equal, even if a huge value in that level has rounded their residuals to the
// same number.
func (t trend) residualRanks(values []float64) []float64 {
	order := Upto(len(values))
	left := t.residuals(values, order)
	slack := make([]float64, slices.Max(t.levels)+1)
	for i, level := range t.levels {
		slack[level] = max(slack[level], rounding*math.Abs(values[i]))
	}
	for i, level := range t.levels {
		if math.Abs(left[i]) <= slack[level] {
			left[i] = 0
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(left[i], left[j]), cmp.Compare(values[i], values[j])) })
	places := make([]float64, len(values))
	for k, j := range order[1:] {
		i := order[k]
		a, b := t.levels[i], t.levels[j]
		places[j] = places[i]
		if a == b && values[i] != values[j] || a != b && left[j]-left[i] > min(slack[a], slack[b]) {
			places[j]++
		}
	}
	return places
}

// P returns the two-sided permutation p-value of Spearman's ρ. Runs are permuted within levels after PartialByMeans,
// and freely after PartialByLine.
func (p Partial) P(ctx context.Context, by Permutations) (float64, error) {
	// With the ranks centred in each block, their product has mean 0 over the orders. The 1 lets a product of 0 tie.
	sizes := p.trend.permuted
	x, y := centredWithin(Ranks(p.xRanks), sizes), centredWithin(Ranks(p.yRanks), sizes)
	return permutationP(ctx, x, sizes, by, func() float64 { return 1 + math.Abs(floats.Dot(x, y)) })
}

// Intervals returns the 95% intervals of ρ and τ. Runs are resampled within levels, and the trend is subtracted from
// each resample. Percentile intervals would be too narrow with three runs to a level, so an interval is the estimate ±
// t standard errors on Fisher's scale, atanh.
//
// The standard error is the standard deviation of the resamples, but at least the value for normal data. With f
// degrees of freedom left, that variance is (1 + ρ²/2)/(f − 2) for ρ (Bonett and Wright 2000), and 0.437/(f − 3) for τ
// (Fieller, Hartley and Pearson 1957).
func (p Partial) Intervals(ctx context.Context, resamples int, stream random.Stream) (spearman, kendall Interval, err error) {
	n, free := float64(p.Runs), float64(p.Runs-p.trend.parameters)
	if fewest := p.trend.parameters + fewestResampled - 1; p.Runs < fewest {
		return spearman, kendall, fmt.Errorf("an interval takes %d runs, not %d", fewest, p.Runs)
	}
	if perfect, ok := countPairs(p.xRanks, p.yRanks, Upto(p.Runs)).perfectOrder(free * free / (n * n)); ok {
		return perfect, perfect, nil
	}
	var drawn [3][]float64
	runs, once := make([]int, p.Runs), ones(p.Runs)
	for resample := range resamples {
		if err := ctx.Err(); err != nil {
			return spearman, kendall, err
		}
		draws, from := newFastRNG(stream, resample), 0
		for _, size := range p.trend.resampled {
			for i := range size {
				runs[from+i] = from + draws.below(size)
			}
			from += size
		}
		if c, ok := newSample(p.trend.residuals(p.x, runs), p.trend.residuals(p.y, runs)).correlate(once); ok {
			for k := range drawn {
				drawn[k] = append(drawn[k], math.Atanh(c[k]*(1-1/(n*n)))) // which keeps ±1 finite
			}
		}
	}
	if 10*len(drawn[0]) <= 9*resamples {
		return spearman, kendall, errFewDiffer
	}
	about := func(estimate float64, resampled []float64, normalVariance float64) Interval {
		stdErr := max(StdDev(resampled)/math.Sqrt(p.trend.shrinkage), math.Sqrt(normalVariance))
		z := studentInterval(math.Atanh(estimate), stdErr, len(resampled)-1)
		return Interval{math.Tanh(z[0]), math.Tanh(z[1])}
	}
	return about(p.Spearman, drawn[Spearman], (1+p.Spearman*p.Spearman/2)/(free-2)), about(p.Kendall, drawn[Kendall], 0.437/(free-3)), nil
}

func sizesOf(groups [][]int) (sizes []int) {
	for _, runs := range groups {
		sizes = append(sizes, len(runs))
	}
	return sizes
}

func centred(values []float64) []float64 {
	return centredWithin(slices.Clone(values), []int{len(values)})
}

// centredWithin subtracts from each contiguous block its own mean, in place. sizes has the blocks' lengths.
func centredWithin(values []float64, sizes []int) []float64 {
	rest := values
	for _, size := range sizes {
		floats.AddConst(-Mean(rest[:size]), rest[:size])
		rest = rest[size:]
	}
	return values
}
