package stats

import (
	"context"
	"errors"
	"math"
	"slices"
)

const mostBins = 8

// ConditionalInformation returns I(x; y | f) in nats, and its p-value from permutations within
// levels. At a level of m runs, x and y are each cut by rank into √(m/5) bins, from 2 to 8. A run
// on a cut counts half on each side, so that a falling relation is seen as well as a rising one.
// The estimate is biased upward, and so is its null.
func ConditionalInformation(ctx context.Context, x, y []float64, f Factor, by Permutations) (information, p float64, err error) {
	groups := f.shared()
	if err := checkVariedWithin(x, y, groups); err != nil {
		return 0, 0, err
	}
	sizes := sizesOf(groups)
	if slices.Max(sizes) < 3 { // both orders of two runs have the same information
		return 0, 0, errors.New("it takes 3 runs at one value of what is held fixed")
	}
	var xPlaces, yPlaces []int
	varied := false
	for _, runs := range groups {
		xs, ys := binned(Pick(x, runs)), binned(Pick(y, runs))
		xPlaces, yPlaces = append(xPlaces, xs...), append(yPlaces, ys...)
		varied = varied || !IsConstant(xs) && !IsConstant(ys)
	}
	if !varied {
		return 0, 0, errNeverBoth
	}
	cLogC := make([]float64, 4*slices.Max(sizes)+1) // counts are in quarters of a run
	for c := 1; c < len(cLogC); c++ {
		cLogC[c] = float64(c) * math.Log(float64(c))
	}
	var cells [(2*mostBins + 1) * (2*mostBins + 1)]int
	// sum returns Σ c·ln c over the cells of each level's table of a by b.
	sum := func(a, b []int) (total float64) {
		for _, size := range sizes {
			side := 2*binsFor(size) + 1
			table := cells[:side*side]
			clear(table)
			for i, row := range a[:size] {
				table[row*side+b[i]]++
			}
			across := func(at int) int { return table[at-1] + 2*table[at] + table[at+1] }
			for row := 1; row < side; row += 2 {
				for at := row*side + 1; at < (row+1)*side; at += 2 {
					total += cLogC[across(at-side)+2*across(at)+across(at+side)]
				}
			}
			a, b = a[size:], b[size:]
		}
		return total
	}
	one := ones(len(xPlaces)) // every run in the first bin
	information = (sum(xPlaces, yPlaces) - sum(xPlaces, one) - sum(one, yPlaces) + sum(one, one)) / float64(4*len(one))
	p, err = permutationP(ctx, xPlaces, sizes, by, func() float64 { return sum(xPlaces, yPlaces) })
	return max(0, information), p, err // rounding may pass 0
}

func binsFor(runs int) int { return min(max(int(math.Sqrt(float64(runs)/5)), 2), mostBins) }

// binned cuts values by rank into bins of equal size. A value inside bin k becomes 2k + 1, and a value on the boundary
// below bin k becomes 2k.
func binned(values []float64) []int {
	places := make([]int, len(values))
	count := float64(binsFor(len(values)))
	for i, rank := range Ranks(values) {
		at := (rank - 0.5) * count / float64(len(values))
		places[i] = int(math.Floor(at) + math.Ceil(at))
	}
	return places
}
