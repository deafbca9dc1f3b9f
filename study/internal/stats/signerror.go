package stats

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	mostEnvironments = 5_000_000
	fewestEffective  = 12 // the pairs that a weighted environment must be worth
)

// SignErrors summarises the sign errors of the environments.
type SignErrors struct {
	Mean, P90, Max float64
	Used, LeftOut  int
}

// RobustSignError returns the sign errors of Dziugaite 2020. An environment is two settings
// that differ in one hyperparameter, and its error the mean of (1 − sign Δx·sign Δy)/2 over
// a run of each. If testRows is not 0, pairs are weighted by how sure the sign of Δy is, and
// environments worth fewer than 12 pairs are left out.
func RobustSignError(x, y []float64, hyper []Factor, testRows int) (s SignErrors, err error) {
	var lines [][][]int // the runs of each of some settings that differ in one hyperparameter
	var environments int64
	for h, f := range hyper {
		for _, runs := range Cross(len(x), others(hyper, h)...).shared() {
			settings := Pick(f, runs).Groups()
			for k, places := range settings {
				settings[k] = Pick(runs, places)
			}
			lines = append(lines, settings)
			environments = environments + pairsAmong(len(settings))
		}
	}
	switch {
	case environments == 0:
		return s, errors.New("no two runs differ in one hyperparameter alone")
	case environments > mostEnvironments:
		return s, fmt.Errorf("there are %d environments, and at most %d are compared", environments, mostEnvironments)
	}
	found := make([]float64, 0, environments)
	for _, settings := range lines {
		for k, a := range settings {
			for _, b := range settings[:k] {
				if agreement, ok := agree(x, y, a, b, testRows); ok {
					found = append(found, (1-agreement)/2)
				}
			}
		}
	}
	if len(found) == 0 {
		return s, fmt.Errorf("no environment is worth %d pairs whose gaps surely differ; it takes more seeds or test rows", fewestEffective)
	}
	slices.Sort(found)
	return SignErrors{Mean(found), quantile(found, 0.9), found[len(found)-1], len(found), int(environments) - len(found)}, nil
}

// agree returns the mean of sign Δx·sign Δy over the pairs of a run of a and a run of b.
func agree(x, y []float64, a, b []int, testRows int) (agreement float64, ok bool) {
	if testRows == 0 && min(len(a), len(b)) > 8*fewRuns {
		score := countPairs(x, y, slices.Concat(a, b)).score - countPairs(x, y, a).score - countPairs(x, y, b).score
		return float64(score) / (float64(len(a)) * float64(len(b))), true
	}
	var sum, squares float64
	for _, i := range a {
		for _, j := range b {
			weight := 1.0
			if testRows > 0 {
				weight = pairWeight(y[i]-y[j], testRows)
			}
			agreement += weight * float64(cmp.Compare(x[i], x[j])*cmp.Compare(y[i], y[j]))
			sum, squares = sum+weight, squares+weight*weight
		}
	}
	return agreement / sum, testRows == 0 || sum > 0 && sum*sum >= (fewestEffective-1e-9)*squares
}

// pairWeight returns the weight max(0, w² − ½) of a pair whose gaps differ by Δ, where w = max(0, 1 −
// 2·exp(−rows·Δ²/2)). By Hoeffding's inequality, w is a lower bound on the probability that an error rate measured on
// so many rows is within Δ/2 of its true value.
func pairWeight(difference float64, rows int) float64 {
	one := max(0, 1-2*math.Exp(-float64(rows)*difference*difference/2))
	return max(0, one*one-0.5)
}
