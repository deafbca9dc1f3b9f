// Package stats relates a measure x to the gap y over many runs. It has correlations, scores over pairs of runs, tests
// conditional on a hyperparameter, regression and scaling laws.
//
// The slices passed to one function must have equal lengths and hold finite numbers. An error is either the context's,
// or the reason why the statistic is undefined, worded for the user.
package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/gengap/gengap/internal/random"
)

// A Factor gives each run its level of a setting, as a number from 0.
type Factor []int

// Cross returns the product of some factors over n runs. Its levels are the combinations of their levels that occur,
// numbered in order of appearance. With no factors, all runs have level 0.
func Cross(n int, factors ...Factor) Factor {
	crossed := make(Factor, n)
	for _, f := range factors {
		levels := map[uint64]int{}
		for i := range crossed {
			both := uint64(crossed[i])<<32 | uint64(f[i])
			level, known := levels[both]
			if !known {
				level = len(levels)
				levels[both] = level
			}
			crossed[i] = level
		}
	}
	return crossed
}

// Groups returns the runs of each level that has any, by rising level.
func (f Factor) Groups() (groups [][]int) {
	order := f.sorted(Upto(len(f)))
	for from, to := range stretches(order, f) {
		groups = append(groups, order[from:to])
	}
	return groups
}

// shared returns the groups of two runs or more.
func (f Factor) shared() [][]int {
	return slices.DeleteFunc(f.Groups(), func(runs []int) bool { return len(runs) < 2 })
}

// Pick returns the values at the given indices.
func Pick[S ~[]T, T any](values S, places []int) S {
	picked := make(S, len(places))
	for k, i := range places {
		picked[k] = values[i]
	}
	return picked
}

// IsConstant reports whether no two values differ.
func IsConstant[T comparable](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return v != values[0] })
}

// sorted returns the runs in ascending order of level. It is a stable counting sort.
func (f Factor) sorted(runs []int) []int {
	if len(runs) == 0 {
		return nil
	}
	next := make([]int, slices.Max(f)+2)
	for _, i := range runs {
		next[f[i]+1]++
	}
	for level := 1; level < len(next); level++ {
		next[level] += next[level-1]
	}
	order := make([]int, len(runs))
	for _, i := range runs {
		order[next[f[i]]] = i
		next[f[i]]++
	}
	return order
}

// Upto returns 0 … n−1.
func Upto(n int) []int {
	runs := make([]int, n)
	for i := range runs {
		runs[i] = i
	}
	return runs
}

// argsort returns the indices that sort the values in ascending order.
func argsort(values []float64) []int {
	levels, _ := levelsOf(values)
	return levels.sorted(Upto(len(values)))
}

// stretches yields the range [from, to) of each maximal stretch of order over which the values are equal.
func stretches[T comparable](order []int, values []T) func(func(from, to int) bool) {
	return func(yield func(from, to int) bool) {
		for from, to := 0, 0; from < len(order); from = to {
			for to < len(order) && values[order[to]] == values[order[from]] {
				to++
			}
			if !yield(from, to) {
				return
			}
		}
	}
}

// levelsOf numbers the distinct values from 0, rising, and returns how many there are.
func levelsOf(values []float64) (levels Factor, count int) {
	distinct := slices.Clone(values)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	levels = make(Factor, len(values))
	for i, v := range values {
		levels[i], _ = slices.BinarySearch(distinct, v)
	}
	return levels, len(distinct)
}

// Ranks returns the rank of each value, from 1. Equal values get the mean of their ranks.
func Ranks(values []float64) []float64 {
	levels, count := levelsOf(values)
	sizes := make([]int, count)
	for _, level := range levels {
		sizes[level]++
	}
	return Pick(midranks(sizes, make([]float64, count)), levels)
}

// midranks fills in the rank of each level, from how many runs each has.
func midranks(sizes []int, ranks []float64) []float64 {
	below := 0
	for level, size := range sizes {
		ranks[level] = float64(2*below+size+1) / 2
		below += size
	}
	return ranks
}

func ones(n int) []int { return slices.Repeat([]int{1}, n) }

// Mean returns the mean of some values, which is exact if they are equal.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}

// StdDev returns the population standard deviation, √(Σ(v − mean)²/n). It does not overflow for huge values.
func StdDev(values []float64) float64 {
	scaled, exponent := rescaled(values)
	mean, sum := Mean(scaled), 0.0
	for _, v := range scaled {
		sum += (v - mean) * (v - mean)
	}
	return math.Ldexp(math.Sqrt(sum/float64(len(values))), exponent)
}

// rescaled returns the values divided by 2^exponent, so that the largest is near 1 and their squares cannot overflow.
// Dividing by a power of two is exact.
func rescaled(values []float64) (scaled []float64, exponent int) {
	largest := 0.0
	for _, v := range values {
		largest = max(largest, math.Abs(v))
	}
	_, exponent = math.Frexp(largest)
	scaled = make([]float64, len(values))
	for i, v := range values {
		scaled[i] = math.Ldexp(v, -exponent)
	}
	return scaled, exponent
}

// quantile interpolates linearly between sorted values.
func quantile(sorted []float64, p float64) float64 {
	place := p * float64(len(sorted)-1)
	below := int(place)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (place-float64(below))*(sorted[above]-sorted[below])
}

// jackknife returns the standard error √((n − 1)/n · Σ(θᵢ − θ̄)²) of an estimate, where θᵢ is its value with unit i
// left out.
func jackknife(without []float64) float64 {
	return StdDev(without) * math.Sqrt(float64(len(without)-1))
}

// A fastRNG draws the indices of one resample or permutation. It is a PCG seeded from one step of a stream, because
// Philox itself would take most of a resample's time.
type fastRNG struct{ rand.PCG }

func newFastRNG(stream random.Stream, step int) (d fastRNG) {
	source := stream.At(uint64(step))
	d.Seed(source.Uint64(), source.Uint64())
	return d
}

// below returns a draw from 0 … n−1, uniform to within n/2⁶⁴.
func (d *fastRNG) below(n int) int {
	draw, _ := bits.Mul64(d.Uint64(), uint64(n))
	return int(draw)
}
