package study

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/study/internal/stats"
)

// predict cross-validates each set of keys. All get the same runs and folds, so that they can be compared.
func (s *analyst) predict(a *Analysis) error {
	runs := s.everyRun()
	for _, patterns := range s.Predict {
		keys, err := s.predictors(a, patterns)
		if err != nil {
			return err
		}
		for _, key := range keys {
			runs = definedIn(runs, s.values[key])
		}
		a.Predictions = append(a.Predictions, Prediction{Set: strings.Join(patterns, ","), Keys: keys})
	}
	if len(runs) < a.Used {
		a.notef("Predictions use the %d of %d runs in which every key of every set is defined.", len(runs), a.Used)
	}
	halvings := stats.Halve(s.unitsOfHalving(a, runs), random.New(s.Seed, "halvings"))
	folds := make([]stats.Folds, len(a.Predictions))
	for k := range a.Predictions {
		p := &a.Predictions[k]
		var columns [][]float64
		for _, key := range p.Keys {
			columns = append(columns, stats.Pick(s.values[key], runs))
		}
		var err error
		p.Runs = len(runs)
		if folds[k], err = stats.CrossValidate(columns, stats.Pick(s.gap, runs), halvings); err != nil {
			p.Undefined = err.Error()
			continue
		}
		mean, sd := folds[k].Summary()
		p.R2, p.Deviation = &mean, &sd
		for _, two := range folds[k] {
			p.Folds = append(p.Folds, two[:]...)
		}
		for j, earlier := range a.Predictions[:k] {
			if earlier.R2 != nil {
				a.Comparisons = append(a.Comparisons, compare([2]string{earlier.Set, p.Set}, folds[j], folds[k]))
			}
		}
	}
	return nil
}

// fewestSettings is the smallest number of settings that can be halved: it leaves three to fit to.
const fewestSettings = 6

// unitsOfHalving returns the groups that cross-validation keeps together, as indices into runs. A group is the seeds
// of one setting. These are near copies of each other, so fitting to some and testing on the rest would overstate R².
// With too few settings, each run is a group of its own.
func (s *analyst) unitsOfHalving(a *Analysis, runs []int) [][]int {
	settings := stats.Pick(stats.Cross(len(s.gap), factorsOf(s.hyper)...), runs)
	if groups := settings.Groups(); len(groups) >= fewestSettings {
		return groups
	}
	if len(s.Predict) > 0 && len(s.hyper) > 0 {
		a.notef("With fewer than %d settings, each is in both halves of a fold, so R² is of predicting another seed, and not another setting.", fewestSettings)
	}
	return stats.Factor(stats.Upto(len(runs))).Groups()
}

// predictors returns the keys of a set. One that is set aside joins only if it is named in full.
func (s *analyst) predictors(a *Analysis, patterns []string) ([]string, error) {
	matched, err := s.match(patterns)
	if err != nil {
		return nil, err
	}
	var keys, passed []string
	for _, key := range matched {
		named := slices.ContainsFunc(patterns, func(pattern string) bool { return plain(pattern) == plain(key) })
		why := s.setAside(key)
		if !named && (why != "" || !slices.ContainsFunc(s.values[key], isDefined)) {
			passed = append(passed, key)
			continue
		}
		keys = append(keys, key)
		if why != "" {
			a.notef("%s %s, which flatters the prediction from it.", key, why)
		}
	}
	if set := strings.Join(patterns, ","); len(keys) == 0 {
		return nil, fault.Inputf("the set %q has no key that is defined and not set aside", set)
	} else if len(passed) > 0 {
		a.notef("The set %s is taken without what is set aside or never defined: %s.", set, listed(passed, 12))
	}
	return keys, nil
}

func compare(sets [2]string, first, second stats.Folds) Comparison {
	t, p, err := stats.PairedT(first, second)
	if err != nil {
		return Comparison{Sets: sets, Undefined: err.Error()}
	}
	return Comparison{Sets: sets, T: &t, Test: &Test{P: p}}
}

// fewestInLaw is the least number of runs that a scaling law is fitted to.
const fewestInLaw = 5

// fitLaws fits a scaling law at each setting of the other hyperparameters.
func (s *analyst) fitLaws(a *Analysis) error {
	if s.Scaling == "" {
		return nil
	}
	found, err := s.find(s.Scaling)
	if err != nil {
		return err
	}
	size := found[0]
	if size.numbers == nil {
		return fault.Inputf("a scaling law needs sizes that are numbers, and %s has other values", size.name)
	}
	key, err := find("key", cmp.Or(s.Error, "test_error"), s.keys)
	if err != nil && s.Error == "" && slices.Contains(s.keys, "test_loss") {
		key = "test_loss"
	} else if err != nil {
		return fault.Inputf("the scaling law's error: %w", err)
	}
	// Runs that differ in another hyperparameter follow different laws, so each setting gets its own fit.
	parts := s.split(where(s.hyper, func(h setting) bool { return h.name != size.name }))
	if fewestInLaw*len(parts) > len(s.gap) && len(parts) > len(s.parts) {
		parts = s.parts
		a.notef("The runs are too few for a scaling law at each setting, so it pools those of hyperparameters that it is not taken within.")
	}
	for _, part := range parts {
		runs := definedIn(part.runs, s.values[key])
		law := Law{Key: key, Size: size.name, Within: part.label, Runs: len(runs), Intervals: map[string][2]float64{}}
		if fit, err := stats.FitLaw(stats.Pick(size.values(), runs), stats.Pick(s.values[key], runs)); err != nil {
			law.Undefined = err.Error()
		} else {
			law.A, law.B, law.C, law.Residual = &fit.Values[0], &fit.Values[1], &fit.Values[2], &fit.Residual
			law.Intervals = map[string][2]float64{"a": fit.Intervals[0], "b": fit.Intervals[1], "c": fit.Intervals[2]}
		}
		a.Laws = append(a.Laws, law)
	}
	return nil
}
