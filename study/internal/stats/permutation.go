package stats

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/random"
)

// Permutations say how a null is drawn.
type Permutations struct {
	Count  int
	Stream random.Stream
}

// enoughExtreme ends a test early: so many extreme orders fix a large p to a tenth of itself.
const enoughExtreme = 100

// permutationP shuffles values within consecutive blocks of the given sizes, and returns the
// share of orders whose statistic is at least the first's. The rule for stopping is Besag
// and Clifford's, under which the p-value stays valid.
func permutationP[T any](ctx context.Context, values []T, sizes []int, by Permutations, statistic func() float64) (float64, error) {
	observed, extreme := statistic(), 0
	observed -= 1e-12 * math.Abs(observed) // equal statistics may round differently
	for drawn := 1; drawn <= by.Count; drawn++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		draws, rest := newDice(by.Stream, drawn), values
		for _, size := range sizes {
			for i := 1; i < size; i++ {
				j := draws.below(i + 1)
				rest[i], rest[j] = rest[j], rest[i]
			}
			rest = rest[size:]
		}
		if statistic() >= observed {
			if extreme++; extreme == enoughExtreme {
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
