package store

import (
	"slices"
	"strings"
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
	"weighted_train_error", "weighted_test_error", "baseline_weighted_error", "baseline_weighted_train_error",
	"adversarial_fitted", "adversarial_error", "adversarial_steps", BatchLoss,
}

// IsOwn reports whether a key is of the run itself, and not of a measure or a hook.
func IsOwn(key string) bool { return slices.Contains(OwnKeys, key) || AlsoTestOf(key) != "" }

// AlsoTestOf returns the name of the further test rows that a key is a score on, or "".
func AlsoTestOf(key string) string {
	if score, name, _ := strings.Cut(key, "/"); strings.HasPrefix(score, "test_") && slices.Contains(OwnKeys, score) {
		return name
	}
	return ""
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
	// Class weights trade errors on common classes for those on rare ones.
	if number("weighted_train_error") <= fittedBelow*number("baseline_weighted_train_error") {
		return false
	}
	if train := number("train_error"); train >= 0 {
		return train > fittedBelow*number("baseline_train_error")
	}
	return number("train_loss") > fittedBelow*number("baseline_train_loss")
}
