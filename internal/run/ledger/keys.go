package ledger

import (
	"slices"

	"github.com/gengap/gengap/data"
)

// Keys that the run records itself.
const (
	BatchLoss = "batch_loss" // for every step
	Converged = "converged"
)

// OwnKeys lists every key that a run may record by itself, in the order of a table of results.
var OwnKeys = []string{
	Converged, "gap", "loss_gap", "train_error", "test_error", "validation_error", "clean_train_error", "noisy_test_error",
	"train_loss", "test_loss", "validation_loss", "noisy_test_loss", "test_rmse", "test_r2",
	"baseline_error", "baseline_loss", "baseline_rmse", "baseline_r2", "baseline_train_error", "baseline_train_loss",
	"adversarial_fitted", "adversarial_error", "adversarial_steps", BatchLoss,
}

// IsOwn reports whether a key is of the run itself, and not of a measure or a hook.
func IsOwn(key string) bool { return slices.Contains(OwnKeys, key) }

// BasicKeys returns the keys that every run on a set records each time it is evaluated.
func BasicKeys(set *data.Set) []string {
	keys, validated := []string{"train_loss", "test_loss"}, set.Validation().Len() > 0
	if validated {
		keys = append(keys, "validation_loss")
	}
	if set.Classes() == 0 {
		return append(keys, "test_rmse", "test_r2", "gap", "loss_gap")
	}
	if keys = append(keys, "train_error", "test_error"); validated {
		keys = append(keys, "validation_error")
	}
	if set.Recipe().Options.LabelNoise > 0 {
		keys = append(keys, "clean_train_error")
	}
	if gapIsNoisy(set) {
		keys = append(keys, "noisy_test_loss", "noisy_test_error")
	}
	return append(keys, "gap", "loss_gap")
}

// gapIsNoisy reports whether the gap is taken with the training labels' noise put on the test labels too.
// A run of format 1 goes on with the definition that it began with, so that its sweep has only one.
func gapIsNoisy(set *data.Set) bool {
	o := set.Recipe().Options
	return o.LabelNoise > 0 && o.Version != 1
}

// fittedBelow is the fraction of the best constant's error that a network must get below on its training rows.
const fittedBelow = 0.9

// Unfitted reports whether a run learnt nothing: its training error, or in regression its loss, is above 0.9
// times the best constant's. number gives the run's final value of a key, or NaN if it has none.
func Unfitted(number func(key string) float64) bool {
	// Under heavy label noise even the true classifier misses most training labels.
	if number("clean_train_error") <= fittedBelow*number("baseline_error") {
		return false
	}
	if train := number("train_error"); train >= 0 {
		return train > fittedBelow*number("baseline_train_error")
	}
	return number("train_loss") > fittedBelow*number("baseline_train_loss")
}
