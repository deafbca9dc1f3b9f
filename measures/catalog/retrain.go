package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/retrain"
)

var retrainEntries = []Entry{
	{
		Measure: retrain.Stability{},
		Family:  "retrain",
		Kind:    measures.BoundTerm,
		Summary: "a term of a bound on the gap, from how much one training row can change the network",
		Formula: "Twins are trained with the same randomness, each with one of the rows of highest loss replaced. /beta is the largest change β in a row's " +
			"ramp loss, and /distance the mean of ‖θ − θ′‖₂. The headline is β + (2nβ + 1)√(ln(1/δ)/2n).",
		Cost:  "A whole training for each twin.",
		Paper: "Bousquet and Elisseeff 2002; Hardt, Recht and Singer 2016",
		Caveat: "β underestimates a supremum over all data sets and rows, and is undefined if no twin changed a loss. The theorem is for deterministic " +
			"training; for SGD, β bounds the gap in expectation only.",
	},
	{
		Measure: retrain.RademacherFit{},
		Family:  "retrain",
		Kind:    measures.Plain,
		Summary: "how well the same training fits random signs: a lower estimate of the Rademacher complexity",
		Formula: "The mean over rows and fits of σ·h(x), where σ = ±1 is drawn at random and h = ±1 is the network trained on it.",
		Cost:    "A training for each fit, of 8 steps for each row up to 10,000, or the run's if that is longer.",
		Paper:   "Zhang, Bengio, Hardt, Recht and Vinyals 2017",
		Caveat: "It is a lower bound: on many thousands of rows, more steps may fit the signs better. " +
			"It does not depend on the run's labels or weights.",
	},
	{
		Measure: retrain.Disagreement{},
		Family:  "retrain",
		Kind:    measures.Plain,
		Summary: "the fraction of test inputs on which two seeds disagree: an estimate of the test error without labels",
		Formula: "The mean over pairs of networks and test inputs. /test_error is the networks' mean error, and " +
			"/calibration_error the class-aggregated calibration error of their votes, which bounds the difference.",
		Cost:  "A whole training for each run.",
		Paper: "Jiang, Nagarajan, Baek and Kolter 2021",
		Caveat: "It is too low when all seeds make the same mistakes, as small or briefly trained networks do. " +
			"The calibration error needs labels, and is too high with few networks.",
	},
}
