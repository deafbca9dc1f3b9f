package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

// tied draws values from so few that many are equal.
func tied(rng *rand.Rand, n int) []float64 {
	values, distinct := make([]float64, n), 2+rng.IntN(2*n)
	for i := range values {
		values[i] = float64(rng.IntN(distinct))
	}
	return values
}

// visit counts the pairs that share a level, one by one, without a run.
func visit(x, y []float64, f Factor, without int) (p pairs) {
	for i := range x {
		for j := range i {
			if f[i] == f[j] && i != without && j != without {
				p = p.plus(countPairs(x, y, []int{i, j}))
			}
		}
	}
	return p
}

func TestSortingCountsTheSamePairsAsVisiting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		n := 3 + rng.IntN(60)
		x, y, counts := tied(rng, n), tied(rng, n), make([]int, n)
		var resample []int
		for range n {
			i := rng.IntN(n)
			counts[i], resample = counts[i]+1, append(resample, i)
		}
		resample = Pick(newRanking(x, y).origin, resample)
		xs, ys := Pick(x, resample), Pick(y, resample)
		if got, want := newRanking(x, y).count(counts), visit(xs, ys, make(Factor, n), -1); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		got, ok := newSample(x, y).correlate(counts)
		want, _, err := Correlate(xs, ys)
		if ok != (err == nil) || ok && !(math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) <= 1e-12) {
			t.Fatalf("a resample by its counts gives %v, and written out %v, %v", got, want, err)
		}
	}
}

func TestHoldingFixedAgreesWithLeavingEachRunOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for range 20 {
		const n = 48
		x, y, f, without := tied(rng, n), tied(rng, n), make(Factor, n), make([]float64, n)
		for i := range f {
			f[i] = i % 3
		}
		for i := range without {
			without[i], _ = visit(x, y, f, i).tau()
		}
		tau, _ := visit(x, y, f, -1).tau()
		held, err := HoldFixed(x, y, f)
		check(t, err)
		near(t, "τ and its interval", []any{held.Tau, held.Interval}, []any{tau, studentInterval(tau, jackknife(without), n-3)}, 1e-9)
	}
}

func TestLargeEnvironmentsAreCountedExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	x, y, f := tied(rng, 500), tied(rng, 500), append(make(Factor, 220), ones(280)...)
	want := 0.0
	for i := range 220 {
		for j := 220; j < 500; j++ {
			want += float64(1-cmp.Compare(x[i], x[j])*cmp.Compare(y[i], y[j])) / (2 * 220 * 280)
		}
	}
	s, err := RobustSignError(x, y, []Factor{f}, 0)
	check(t, err)
	near(t, "the sign error", s.Mean, want, 1e-10)
}

func TestCorrelationsIgnoreScale(t *testing.T) {
	x, y := []float64{1, 4, 2, 8, 5}, []float64{2, 3, 1, 9, 9}
	want, _, _ := Correlate(x, y)
	for _, scale := range []float64{1e-300, 1e300} {
		scaled := slices.Clone(x)
		for i := range scaled {
			scaled[i] *= scale
		}
		got, _, err := Correlate(scaled, y)
		check(t, err)
		near(t, "correlations", got, want, 1e-12)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestNoNumberIsMadeUp(t *testing.T) {
	ctx, by := t.Context(), drawn(99, 0)
	y, rates := []float64{1, 5, 2, 7, 4, 9, 8, 3, 6}, Factor{0, 0, 0, 1, 1, 1, 2, 2, 2}
	ofRate, alone := []float64{0.1, 0.1, 0.1, 0.2, 0.2, 0.2, 0.3, 0.3, 0.3}, Factor{0, 1, 2, 3, 4, 5, 6, 7, 8}
	_, _, ofTwoRuns := ConditionalInformation(ctx, y, y, Factor{0, 0, 1, 1, 2, 2, 3, 3, 4}, by)
	_, _, samePredictions := PairedT(Folds{{1, 2}}, Folds{{1, 2}})
	for i, c := range []struct {
		err  error
		want string
	}{
		{errorOf(PartialByMeans(ofRate, y, rates)), "measure does not vary at any one value"},
		{errorOf(PartialByLine(ofRate, y, numbersOf(rates))), "nothing is left of the measure"},
		{errorOf(PartialByMeans([]float64{1, 2, 3, 3}, []float64{4, 4, 5, 6}, Factor{0, 0, 1, 1})), "never vary at the same"},
		{ofTwoRuns, "takes 3 runs at one value"},
		{errorOf(PartialByMeans(y, y, alone)), "no two runs share"},
		{errorOf(HoldFixed(y, ofRate, rates)), "gap does not vary"},
		{errorOf(Granulate(y, y, []Factor{rates}, alone)), "one seed"},
		{errorOf(RobustSignError(y, y, []Factor{rates, rates}, 0)), "one hyperparameter alone"},
		{errorOf(RobustSignError(y, y, []Factor{rates}, 1000)), "worth 12 pairs"},
		{errorOf(Bootstrap(ctx, []float64{0, 0, 0, 0, 0, 0, 0, 0, 1}, y, 200, random.New(0, "test"))), "few runs differ"},
		{errorOf(FitLaw([]float64{1, 2, 3, 4, 5}, []float64{5, 4, 3, 2, 1})), "no such law"},
		{errorOf(FitLaw([]float64{1, 2, 4, 8, 16}, []float64{0, 0.5, 0.75, 0.87, 0.94})), "rises"},
		{errorOf(FitLaw([]float64{1, 2, 2, 4, 4}, []float64{1, 0.5, 0.52, 0.25, 0.26})), "one run alone"},
		{samePredictions, "the same in both folds"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("case %d: got %v, want an error with %q", i, c.err, c.want)
		}
	}
}
