package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gengap/gengap/internal/run/store/migrate"
)

// SeriesName names the values of a key that share their options, among runs that took the key
// with the given number of different options. The run's own keys keep their plain names where they have no options, so that
// gap stands beside gap[definition=1].
func SeriesName(key, options string, ways int) string {
	if ways < 2 || options == "" && IsOwn(key) {
		return key
	}
	return fmt.Sprintf("%s[%s]", key, options)
}

// A Scale is what decides the unit of a run's losses. The zero value is a classifier's.
type Scale struct {
	regression bool
	unit       string // written as options; empty for standardised targets
}

// ScaleOf reads the scale from a run's header.
func ScaleOf(h Header) Scale {
	if h.Sizes.Classes != 0 {
		return Scale{}
	}
	var encoder struct {
		Version int
		Unit    float64
		Targets []struct{}
	}
	if json.Unmarshal([]byte(h.Encoder), &encoder) != nil || len(encoder.Targets) > 0 {
		return Scale{regression: true}
	}
	return Scale{true, cmp.Or(migrate.UnitOptions(encoder.Version), fmt.Sprintf("target-unit=%g", cmp.Or(encoder.Unit, 1)))}
}

// regressionLosses are the keys that a regression gives in the unit of its loss.
var regressionLosses = []string{"gap", "loss_gap", "train_loss", "test_loss", "validation_loss", "baseline_loss", "baseline_train_loss"}

// Reconcile rewrites the Options of some runs' own values, so that two values of a key may be
// pooled exactly if their Options are equal. runs[i] has the final values of a run whose scale is scales[i].
//
// A regression's losses are marked by their unit. A classifier's gap is marked as [migrate.Gaps] says.
func Reconcile(runs []map[string]Value, scales []Scale) {
	var classifiers bool
	var gaps migrate.Gaps
	for i, values := range runs {
		if gap, ok := values["gap"]; ok && !scales[i].regression {
			_, noisy := values["clean_train_error"]
			gaps.Add(gap.Options, noisy)
			classifiers = true
		}
	}
	for i, values := range runs {
		switch scale := scales[i]; {
		case scale.regression && scale.unit == "" && classifiers:
			markUnit(values, "regression")
		case scale.regression:
			markUnit(values, scale.unit)
		case gaps.CommonOptions() != "":
			setOptions(values, []string{"gap", "loss_gap"}, gaps.CommonOptions())
		}
	}
}

// markUnit marks a regression's losses. Those on further test rows keep the options that name the rows.
func markUnit(values map[string]Value, unit string) {
	setOptions(values, regressionLosses, unit)
	for key, v := range values {
		if unit != "" && strings.HasPrefix(key, "test_loss/") {
			v.Options += "," + unit
			values[key] = v
		}
	}
}

func setOptions(values map[string]Value, keys []string, options string) {
	for _, key := range keys {
		if v, ok := values[key]; ok {
			v.Options = options
			values[key] = v
		}
	}
}
