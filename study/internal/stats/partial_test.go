package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

func pOf(t *testing.T, p Partial, count, seed int) float64 {
	t.Helper()
	value, err := p.P(t.Context(), drawn(count, seed))
	check(t, err)
	return value
}

// levelled returns the factor of so many levels, each with so many runs in a row.
func levelled(levels, each int) Factor {
	f := make(Factor, levels*each)
	for i := range f {
		f[i] = i / each
	}
	return f
}

// Of counts of errors, what is left is exact once they are multiplied by the runs at a level.
func TestRoundingDoesNotPartTiesOfErrorRates(t *testing.T) {
	rng, f := rand.New(rand.NewPCG(10, 0)), levelled(6, 3)
	for range 50 {
		var rates, exact [2][]float64
		for k := range rates {
			for _, level := range f {
				wrong := float64(7*level + rng.IntN(4))
				rates[k], exact[k] = append(rates[k], wrong/360), append(exact[k], 3*wrong)
			}
			centredWithin(exact[k], sizesOf(f.Groups()))
		}
		want, _, err := Correlate(exact[0], exact[1])
		check(t, err)
		got, err := PartialByMeans(rates[0], rates[1], f)
		check(t, err)
		near(t, "ρ and τ", []float64{got.Spearman, got.Kendall}, want[Spearman:], 1e-12)
	}
}

func TestAHugeValueHidesNoOrder(t *testing.T) {
	got, err := PartialByMeans([]float64{1, 2, 1e40, 3, 4}, []float64{1, 2, 9, 3, 4}, make(Factor, 5))
	if check(t, err); got.Kendall != 1 {
		t.Errorf("τ is %v, want 1", got.Kendall)
	}
}

// Three levels of three runs have 216 orders, of which 2 are as extreme as a perfect one for ρ,
// and 8 for the information, which has no sign.
func TestPValuesOfThreeRunsToALevelAreThoseOfEnumeration(t *testing.T) {
	const draws = 2000
	y, f := []float64{1, 2, 3, 11, 12, 13, 21, 22, 23}, levelled(3, 3)
	falling := slices.Clone(y)
	slices.Reverse(falling)
	for _, x := range [][]float64{y, falling} {
		partial, err := PartialByMeans(x, y, f)
		check(t, err)
		_, independence, err := ConditionalInformation(t.Context(), x, y, f, drawn(draws, 0))
		check(t, err)
		for want, got := range map[float64]float64{2.0 / 216: pOf(t, partial, draws, 0), 8.0 / 216: independence} {
			if !testutil.Near(got, want, 1.0/draws+3.5*math.Sqrt(want/draws)) {
				t.Errorf("for %v, p is %v, want about %v", x, got, want)
			}
		}
	}
}

func TestInformationIgnoresTheSignOfAMeasure(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 0))
	for _, each := range []int{3, 4, 5, 45, 46, 81} {
		x, y, f := tied(rng, 4*each), tied(rng, 4*each), levelled(4, each)
		var got [2][2]float64
		for k := range got {
			var err error
			got[k][0], got[k][1], err = ConditionalInformation(t.Context(), x, y, f, drawn(99, 0))
			check(t, err)
			for i := range x {
				x[i] = -x[i]
			}
		}
		near(t, "the information and its p", got[0], got[1], 1e-9)
	}
}

// Under the null the share of orders is uniform, so a p-value that stops early must be too, at every level.
func TestStoppingEarlyKeepsPValuesUniform(t *testing.T) {
	const trials = 400
	rng, below := rand.New(rand.NewPCG(12, 0)), map[float64]float64{0.25: 0, 0.5: 0, 0.75: 0}
	for trial := range trials {
		values := rng.Perm(60)
		p, err := permutationP(t.Context(), values, []int{60}, drawn(999, trial), func() float64 { return float64(60*values[0] + values[1]) })
		check(t, err)
		for level := range below {
			if p <= level {
				below[level] += 1.0 / trials
			}
		}
	}
	for level, share := range below {
		if !testutil.Near(share, level, 3.5*math.Sqrt(level*(1-level)/trials)) {
			t.Errorf("p is at most %v in %v of the trials", level, share)
		}
	}
}

func TestAPerfectOrderOfFewRunsIsNoCertainty(t *testing.T) {
	x := []float64{1, 2, 3, 4, 5, 6, 7, 8}
	_, p, err := Correlate(x[:4], x[4:])
	check(t, err)
	near(t, "the p of ρ and τ", p[Spearman:], []float64{2.0 / 24, 2.0 / 24}, 1e-12)

	intervals, err := Bootstrap(t.Context(), x, x, 99, random.New(0, "test"))
	check(t, err)
	near(t, "τ's interval from 28 pairs", intervals[Kendall], Interval{0.7531, 1}, 1e-4)

	held, err := HoldFixed(x, []float64{8, 7, 6, 5, 4, 3, 2, 1}, levelled(4, 2))
	check(t, err)
	near(t, "the Clopper-Pearson interval of 0 in 4", held.Interval, Interval{-1, 2*0.60236 - 1}, 1e-4)
	near(t, "its p, against the exact one", held.P, 2.0/16, 0.1)
}

func TestPartialIntervalsCover(t *testing.T) {
	const trials = 150
	cases := []struct {
		line                  bool
		each                  int
		effect, spread, curve float64 // spread is the last level's deviation over the first's
	}{
		{false, 3, -0.6, 1, 8}, {false, 3, 0, 10, 8}, {false, 2, 0.6, 1, 0},
		{true, 3, -0.6, 10, 0}, {true, 3, 0, 1, 8}, {true, 1, 0.6, 1, 0},
	}
	for _, c := range testutil.Sample(6, cases) {
		rng, levels := rand.New(rand.NewPCG(13, 0)), 18/c.each
		draw := func(each int) Partial {
			var x, y, z []float64
			f := levelled(levels, each)
			for _, level := range f {
				u, shared := float64(level)/float64(levels-1), rng.NormFloat64()
				own, scale := c.effect*shared+math.Sqrt(1-c.effect*c.effect)*rng.NormFloat64(), math.Pow(c.spread, u)
				x, y, z = append(x, c.curve*u+scale*own), append(y, c.curve*u+scale*shared), append(z, math.Pow(10, u))
			}
			p, err := PartialByMeans(x, y, f)
			if c.line {
				p, err = PartialByLine(x, y, z)
			}
			check(t, err)
			return p
		}
		truth := draw(12000 / levels)
		var missed [2]float64
		var width float64
		for trial := range trials {
			spearman, kendall, err := draw(c.each).Intervals(t.Context(), 99, random.New(uint64(trial), "test"))
			check(t, err)
			for k, outside := range []float64{(truth.Spearman - spearman[0]) * (truth.Spearman - spearman[1]), (truth.Kendall - kendall[0]) * (truth.Kendall - kendall[1])} {
				if outside > 0 {
					missed[k] += 1.0 / trials
				}
			}
			width += (spearman[1] - spearman[0]) / trials
		}
		report := fmt.Sprintf("%+v: ρ and τ are missed in %.3f of the trials, and ρ's width is %.2f", c, missed, width)
		idle := width > 1.4 && c.each != 2 // two runs to a level are known to tell little
		if t.Log(report); !(max(missed[0], missed[1]) <= 0.05+3*math.Sqrt(0.05*0.95/trials)) || idle {
			t.Error(report)
		}
	}
}

func TestASeedsEffectIsFound(t *testing.T) {
	rejects := func(effect float64) func(int) bool {
		return func(trial int) bool {
			x, _, _, f := simulated(trial, 2, 0)
			seeds := make(Factor, len(x))
			for i := range x {
				seeds[i] = i % 10
				x[i] += effect * float64(seeds[i]%2)
			}
			p, err := FollowsSeed(t.Context(), x, f, seeds, drawn(99, trial))
			check(t, err)
			return p <= 0.05
		}
	}
	if wantRate(t, "the test of seeds", rate(rejects(0)), false); !(rate(rejects(3)) >= 0.99) {
		t.Error("a large effect is missed")
	}
}
