package lesson

import (
	"fmt"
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
	mean, sd := stat.MeanStdDev(bySeed, nil)
	half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * sd / math.Sqrt(n)
	return mean, mean - half, mean + half
}

// A Verdict says whether an experiment supports a claim.
type Verdict string

// The verdicts.
const (
	Seen     Verdict = "it holds"                           // the effect's 95% interval lies above 0
	Reversed Verdict = "the opposite"                       // the interval lies below 0
	NotSeen  Verdict = "no clear effect"                    // the interval contains 0
	Untested Verdict = "nothing, as it could not be tested" // there is only one seed, or a seed gave no number
)

// Claim tests a statement, prints it with what was found, and returns the verdict. effects has one number for each
// seed, which is positive if the statement holds. what describes that number.
func (l *Lesson) Claim(statement, what string, effects []float64) Verdict {
	say := func(verdict Verdict, effect string) Verdict {
		l.Say("Claim: %s. Found: %s.\n  %s: %s", statement, verdict, what, effect)
		return verdict
	}
	if slices.ContainsFunc(effects, func(x float64) bool { return !kernel.Finite(x) }) {
		return say(Untested, "undefined for some seeds")
	}
	mean, low, high := Interval(effects)
	if len(effects) < 2 {
		return say(Untested, fmt.Sprintf("%.3g, from one seed only", mean))
	}
	verdict := NotSeen
	if low > 0 {
		verdict = Seen
	} else if high < 0 {
		verdict = Reversed
	}
	return say(verdict, fmt.Sprintf("%.3g [%.3g, %.3g] over %d seeds", mean, low, high, len(effects)))
}
