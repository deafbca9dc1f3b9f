package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

func TestPearsonsIntervalCoversForFewRuns(t *testing.T) {
	// SciPy's pearsonr gives this interval for r = 0.5 in 28 rows.
	near(t, "Fisher's interval", WidenedByFisher(Interval{0.4, 0.6}, 0.5, 28), Interval{0.156028, 0.735818}, 1e-5)

	const effect = 0.5
	wantRate(t, "the interval misses r", rate(func(trial int) bool {
		rng, x, y := rand.New(rand.NewPCG(uint64(trial), 11)), make([]float64, 8), make([]float64, 8)
		for i := range x {
			y[i] = rng.NormFloat64()
			x[i] = effect*y[i] + math.Sqrt(1-effect*effect)*rng.NormFloat64()
		}
		values, _, err := Correlate(x, y)
		check(t, err)
		intervals, err := Bootstrap(t.Context(), x, y, 299, random.New(uint64(trial), "test"))
		check(t, err)
		ends := WidenedByFisher(intervals[Pearson], values[Pearson], len(x))
		return !(ends[0] <= effect && effect <= ends[1])
	}), true)
}
