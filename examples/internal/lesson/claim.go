package lesson

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// Interval returns the mean over seeds, and its 95% interval by Student's t.
// With one seed the ends are NaN.
func Interval(bySeed []float64) (mean, low, high float64) {
	n := float64(len(bySeed))
	if n < 2 {
		return stat.Mean(bySeed, nil), math.NaN(), math.NaN()
	}
	mean, deviation := stat.MeanStdDev(bySeed, nil)
	half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
	return mean, mean - half, mean + half
}

// A Verdict is what the seeds say of a claim.
type Verdict string

// The verdicts.
const (
	Seen     Verdict = "Seen"     // the effect's interval lies above 0
	Reversed Verdict = "Reversed" // below 0
	NotSeen  Verdict = "Not seen" // it holds 0
	Untested Verdict = "Untested" // there is one seed, or one of them gave no number
)

// Claim prints and returns the verdict on a statement. Each seed gives an effect that is positive
// if the statement holds, and what says in a few words what that number is.
func (l *Lesson) Claim(statement, what string, effects []float64) Verdict {
	if slices.ContainsFunc(effects, func(x float64) bool { return !kernel.Finite(x) }) {
		l.Say("%s: %s\n  %s: undefined for some seeds", Untested, statement, what)
		return Untested
	}
	mean, low, high := Interval(effects)
	if len(effects) < 2 {
		l.Say("%s: %s\n  %s: %.3g, from one seed only", Untested, statement, what, mean)
		return Untested
	}
	verdict := NotSeen
	if low > 0 {
		verdict = Seen
	} else if high < 0 {
		verdict = Reversed
	}
	l.Say("%s: %s\n  %s: %.3g [%.3g, %.3g] over %d seeds", verdict, statement, what, mean, low, high, len(effects))
	return verdict
}
