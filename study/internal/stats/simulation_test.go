package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

// simulated is six rates by ten seeds. The measure and the gap each follow the rate along a
// curve, times confounding, and their noises have a correlation of effect.
func simulated(trial int, confounding, effect float64) (x, y, rates []float64, f Factor) {
	rng := rand.New(rand.NewPCG(uint64(trial), 5))
	for i := range 60 {
		level, shared := float64(i/10), rng.NormFloat64()
		x = append(x, confounding*level+effect*shared+math.Sqrt(1-effect*effect)*rng.NormFloat64())
		y = append(y, math.Round(4*(confounding*level+shared))/4)
		rates, f = append(rates, 0.001*math.Pow(2.5, level)), append(f, i/10)
	}
	return x, y, rates, f
}

func trialCount() int { return testutil.Size(600, 100) }

// rate returns the share of trials in which something happens.
func rate(happens func(trial int) bool) (share float64) {
	for trial := range trialCount() {
		if happens(trial) {
			share += 1 / float64(trialCount())
		}
	}
	return share
}

// wantRate allows 3.5 standard errors about the nominal 5%, and any less to a test that is known to be cautious.
func wantRate(t *testing.T, what string, got float64, cautious bool) {
	t.Helper()
	t.Logf("%s: %.3f", what, got)
	if slack := 3.5 * math.Sqrt(0.05*0.95/float64(trialCount())); !(got <= 0.05+slack) || got < 0.05-slack && !cautious {
		t.Errorf("%s: the rate is %.3f, want about 0.05", what, got)
	}
}

func TestEachTestKeepsItsLevelAndFindsAnEffect(t *testing.T) {
	pValues := func(trial int, effect float64) map[string]float64 {
		x, y, rates, _ := simulated(trial, 0, effect)
		_, p, err := Correlate(x, y)
		check(t, err)
		line, err := PartialByLine(x, y, rates)
		check(t, err)
		x, y, _, f := simulated(trial, 2, effect)
		held, err := HoldFixed(x, y, f)
		check(t, err)
		means, err := PartialByMeans(x, y, f)
		check(t, err)
		_, independence, err := ConditionalInformation(t.Context(), x, y, f, drawn(199, trial))
		check(t, err)
		return map[string]float64{
			"r": p[Pearson], "ρ": p[Spearman], "τ": p[Kendall], "held": held.P, "independence": independence,
			"line": pOf(t, line, 199, trial), "means": pOf(t, means, 199, trial),
		}
	}
	alarms, found := map[string]float64{}, map[string]int{}
	for trial := range trialCount() {
		for name, p := range pValues(trial, 0) {
			if p <= 0.05 {
				alarms[name] += 1 / float64(trialCount())
			}
		}
	}
	for trial := range 40 {
		for name, p := range pValues(trial, 0.85) {
			if p <= 0.05 {
				found[name]++
			}
		}
	}
	for name := range pValues(0, 0) {
		if wantRate(t, name, alarms[name], false); found[name] < 32 {
			t.Errorf("%s found a strong effect in %d of 40 trials", name, found[name])
		}
	}
}

func TestALineFindsAFalseEffectOnACurve(t *testing.T) {
	for trial := range 50 {
		x, y, rates, _ := simulated(trial, 4, 0)
		line, err := PartialByLine(x, y, rates)
		if check(t, err); !(pOf(t, line, 199, trial) <= 0.05 && line.Spearman >= 0.5) {
			t.Errorf("trial %d: got ρ = %v, want the false effect", trial, line.Spearman)
		}
	}
}

func TestIndependenceSeesWhatCorrelationMisses(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 0))
	x, y := make([]float64, 200), make([]float64, 200)
	for i := range x {
		x[i] = rng.NormFloat64()
		y[i] = x[i] * x[i]
	}
	if _, p, err := ConditionalInformation(t.Context(), x, y, make(Factor, 200), drawn(199, 0)); err != nil || p != 0.005 {
		t.Errorf("got p = %v, %v, want the least possible", p, err)
	}
}

func TestIntervalsCover(t *testing.T) {
	const effect = 0.5
	tau := 2 / math.Pi * math.Asin(effect)
	misses := func(i Interval, truth float64) bool { return truth < i[0] || i[1] < truth }
	normal := func(trial int) (x, y []float64, f Factor) {
		rng := rand.New(rand.NewPCG(uint64(trial), 7))
		for i := range 60 {
			shared := rng.NormFloat64()
			x, y, f = append(x, effect*shared+math.Sqrt(1-effect*effect)*rng.NormFloat64()), append(y, shared), append(f, i%6)
		}
		return x, y, f
	}
	wantRate(t, "the bootstrap misses τ", rate(func(trial int) bool {
		x, y, _ := normal(trial)
		intervals, err := Bootstrap(t.Context(), x, y, 299, random.New(uint64(trial), "test"))
		check(t, err)
		return misses(intervals[Kendall], tau)
	}), false)
	wantRate(t, "the jackknife misses τ", rate(func(trial int) bool {
		held, err := HoldFixed(normal(trial))
		check(t, err)
		return misses(held.Interval, tau)
	}), true)
	for k, truth := range []float64{3, 0.45, 0.05} {
		wantRate(t, "a scaling law misses "+"abc"[k:k+1], rate(func(trial int) bool {
			rng := rand.New(rand.NewPCG(uint64(trial), 8))
			var sizes, y []float64
			for i := range 30 {
				n := float64(int(100) << (i / 5))
				sizes, y = append(sizes, n), append(y, (3*math.Pow(n, -0.45)+0.05)*(1+0.03*rng.NormFloat64()))
			}
			law, err := FitLaw(sizes, y)
			check(t, err)
			return misses(law.Intervals[k], truth)
		}), false)
	}
}

func TestThePairedTestKeepsItsLevelAndFindsAnEffect(t *testing.T) {
	rejects := func(weight float64) func(int) bool {
		return func(trial int) bool {
			rng := rand.New(rand.NewPCG(uint64(trial), 9))
			a, b, y := make([]float64, 60), make([]float64, 60), make([]float64, 60)
			for i := range y {
				a[i], b[i] = rng.NormFloat64(), rng.NormFloat64()
				y[i] = weight*a[i] + b[i] + rng.NormFloat64()
			}
			halvings := Halve(Factor(Upto(len(y))).Groups(), random.New(uint64(trial), "test"))
			first, err := CrossValidate([][]float64{a}, y, halvings)
			check(t, err)
			second, err := CrossValidate([][]float64{b}, y, halvings)
			check(t, err)
			_, p, err := PairedT(first, second)
			check(t, err)
			return p <= 0.05
		}
	}
	wantRate(t, "5×2", rate(rejects(1)), false)
	if power := rate(rejects(5)); !(power >= 0.8) {
		t.Errorf("a far better set was found in %.2f of the trials", power)
	}
}
