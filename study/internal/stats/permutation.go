package stats

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/random"
)

// Permutations configures a permutation test: the most permutations to draw, and their source of randomness.
type Permutations struct {
	Count  int
	Stream random.Stream
}

// enoughExtreme is the number of extreme permutations at which a test stops early. The p-value then has a relative
// standard error of at most a tenth.
const enoughExtreme = 100

// permutationP returns a permutation p-value. It shuffles values in place, within contiguous blocks of the given
// sizes, and counts how often statistic is at least its value before any shuffle. It stops early by the rule of Besag
// and Clifford 1991, under which the p-value stays valid.
func permutationP[T any](ctx context.Context, values []T, sizes []int, by Permutations, statistic func() float64) (float64, error) {
	observed, extreme := statistic(), 0
	observed -= 1e-12 * math.Abs(observed) // equal statistics may round differently
	for drawn := 1; drawn <= by.Count; drawn++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		draws, rest := newFastRNG(by.Stream, drawn), values
		for _, size := range sizes {
			for i := 1; i < size; i++ {
				j := draws.below(i + 1)
				rest[i], rest[j] = rest[j], rest[i]
			}
			rest = rest[size:]
		}
		if statistic() >= observed {
			extreme++
			if extreme == enoughExtreme {
				return float64(extreme) / float64(drawn), nil
			}
		}
	}
	return float64(extreme+1) / float64(by.Count+1), nil
}

// FollowsSeed returns the p-value of the hypothesis that a seed's runs are no more alike across
// levels than other runs are. The statistic is Friedman's: the squared sums, by seed, of ranks within levels.
func FollowsSeed(ctx context.Context, values []float64, f, seeds Factor, by Permutations) (float64, error) {
	groups := f.shared()
	if len(groups) == 0 {
		return 0, errNoLevel
	}
	var ranks []float64
	for _, runs := range groups {
		ranks = append(ranks, centred(Ranks(Pick(values, runs)))...)
	}
	seeds = Pick(seeds, slices.Concat(groups...))
	sums := make([]float64, slices.Max(seeds)+1)
	return permutationP(ctx, ranks, sizesOf(groups), by, func() (squares float64) {
		clear(sums)
		for i, seed := range seeds {
			sums[seed] += ranks[i]
		}
		for _, sum := range sums {
			squares += sum * sum
		}
		return squares
	})
}
