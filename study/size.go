package study

import (
	"math"
	"slices"
	"strings"
)

// A Form is how a measure of complexity enters a bound on the gap of a network with n training rows.
// Such a measure grows with n while the gap shrinks, so where n varies it is scored in this form.
type Form string

// The forms, each of which is √(complexity/n), its logarithm or its inverse.
const (
	RootOverRows     Form = "√(value/n)"       // of a count or a squared norm
	OverRootOfRows   Form = "value/√n"         // of a norm
	TimesRootOfRows  Form = "value·√n"         // of a margin, whose inverse is a complexity
	LogOfSquaredNorm Form = "(value − ln n)/2" // the logarithm of √(value/n)
	LogOfNorm        Form = "value − (ln n)/2" // the logarithm of value/√n
)

// Of returns a value in the form, for a run with n training rows. The empty Form changes nothing.
func (f Form) Of(value, n float64) float64 {
	switch f {
	case RootOverRows:
		return math.Sqrt(value / n)
	case OverRootOfRows:
		return value / math.Sqrt(n)
	case TimesRootOfRows:
		return value * math.Sqrt(n)
	case LogOfSquaredNorm:
		return (value - math.Log(n)) / 2
	case LogOfNorm:
		return value - math.Log(n)/2
	}
	return value
}

// jiangAsTheyAre lists the keys of jiang that are not terms of a bound, and so are scored unscaled.
var jiangAsTheyAre = []string{"cross_entropy", "neg_entropy", "steps_to_fit", "steps_to_refine", "grad_noise_epoch1", "grad_noise_final"}

// formOf returns the form of a key as its built-in measure names it. For jiang it follows the code of
// Dziugaite et al. 2020. Bounds and their terms have n in them already, and get none.
func formOf(key string) Form {
	key, _, _ = strings.Cut(key, "[")
	measure, part, _ := strings.Cut(key, "/")
	switch measure {
	case "jiang":
		if strings.HasPrefix(part, "log_") {
			return LogOfSquaredNorm
		}
		if !slices.Contains(jiangAsTheyAre, part) {
			return RootOverRows
		}
	case "params", "stable_rank":
		return RootOverRows
	case "param_norm", "init_distance", "frobenius_norm", "spectral_norm", "inf_norm", "path_norm", "fisher_rao":
		if part == "log" {
			return LogOfNorm
		}
		return OverRootOfRows
	case "margin", "all_layer_margin", "flatness":
		return TimesRootOfRows
	}
	return ""
}

// leastSpread is the ratio of the most training rows to the fewest from which n counts as varying.
// Two splits of one source may differ by a few rows, where copies of a row stay together.
const leastSpread = 1.05

// applyForms puts each measure of complexity into its form, if the number of training rows varies.
// It returns the forms by key.
func (f *frame) applyForms(a *Analysis) map[string]Form {
	fewest := slices.Min(f.trainRows)
	most := slices.Max(f.trainRows)
	if !(fewest > 0 && most >= leastSpread*fewest) {
		return nil
	}
	forms := map[string]Form{}
	for _, key := range f.keys {
		form := formOf(f.origin(key))
		if form == "" || key == f.gapKey {
			continue
		}
		forms[key] = form
		for i, value := range f.values[key] {
			f.values[key][i] = form.Of(value, f.trainRows[i])
			if !isDefined(f.values[key][i]) {
				f.values[key][i] = math.NaN()
			}
		}
	}
	if len(forms) > 0 {
		a.notef("The runs have from %.0f to %.0f training rows, n, so norms, margins and counts are scored as they enter a bound, such as %s. "+
			"A constant in that form follows n too: compare each with the baselines, and with n held fixed.", fewest, most, RootOverRows)
	}
	return forms
}
