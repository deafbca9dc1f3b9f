package main

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/examples/internal/lessontest"
)

func TestInterpolators(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	for i, fractions := range r.fraction.Y {
		for seed, fraction := range fractions {
			if distance := r.distance.Y[i][seed]; (fraction == 1) != (distance < 1e-9) {
				t.Errorf("with a fraction %v of support vectors, the SVM is %v from the fit of least norm", fraction, distance)
			}
		}
	}
	if slices.Max(r.fraction.First()) == 1 || !(slices.Min(r.fraction.Last()) >= 1) {
		t.Errorf("the fractions of support vectors go from %v to %v", r.fraction.First(), r.fraction.Last())
	}
	if r.trainError != 0 {
		t.Errorf("an interpolator has a training error of %v", r.trainError)
	}
	if typical := stat.Mean(r.drawn, nil); !(typical <= 0.15 && slices.Max(r.svm) <= 0.05 && slices.Min(r.spoiled) >= 0.6) {
		t.Errorf("the test errors are %v at random, %v for the SVM, and %v when made to fail", typical, r.svm, r.spoiled)
	}
}
