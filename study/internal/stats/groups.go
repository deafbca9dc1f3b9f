// Package stats relates a measure x to the gap y over many runs: correlations, scores of
// pairs, tests given a hyperparameter, regression and scaling laws.
//
// Slices that go together have one length and hold finite numbers. An error is the reason
// why no number exists, unless it is the context's.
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

// Cross returns the factor of n runs whose levels are the combinations that occur of the
// factors' levels, numbered in order of appearance. Of no factors it has one level.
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

// Pick returns the values at some places.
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

// sorted returns some runs by rising level, and otherwise in the order given. It counts, in linear time.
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

// rising returns the places of some values, from the least.
func rising(values []float64) []int {
	levels, _ := levelsOf(values)
	return levels.sorted(Upto(len(values)))
}

// stretches yields the bounds of each stretch of an order over which the values are equal.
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
	distinct, levels = slices.Compact(distinct), make(Factor, len(values))
	for i, v := range values {
		levels[i], _ = slices.BinarySearch(distinct, v)
	}
	return levels, len(distinct)
}

// Ranks returns the rank of each value, from 1. Equal values share the mean of their ranks.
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

// Deviation returns the root of the mean squared distance from the mean.
func Deviation(values []float64) float64 {
	scaled, exponent := tamed(values)
	mean, sum := Mean(scaled), 0.0
	for _, v := range scaled {
		sum += (v - mean) * (v - mean)
	}
	return math.Ldexp(math.Sqrt(sum/float64(len(values))), exponent)
}

// tamed divides by 2^exponent, which is exact, so that the largest value is near 1 and can be squared.
func tamed(values []float64) (scaled []float64, exponent int) {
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

// jackknife returns the standard error of an estimate, from its values with each unit left out.
func jackknife(without []float64) float64 {
	return Deviation(without) * math.Sqrt(float64(len(without)-1))
}

// A dice draws many small numbers. It is a PCG that one step of a stream seeds, as Philox would take most of a resample's time.
type dice struct{ rand.PCG }

func newDice(stream random.Stream, step int) (d dice) {
	source := stream.At(uint64(step))
	d.Seed(source.Uint64(), source.Uint64())
	return d
}

// below returns a draw from 0 … n−1, uniform to within n/2⁶⁴.
func (d *dice) below(n int) int {
	draw, _ := bits.Mul64(d.Uint64(), uint64(n))
	return int(draw)
}
