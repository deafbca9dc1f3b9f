package main

import (
	"errors"
	"math"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestHeldWeightsAreFlatOrGrowAsTheRoot(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	for seed, first := range r.amplitude.trained.First() {
		for i, length := range r.energy.held.X {
			flat, growing, root := r.energy.held.Y[i][seed], r.amplitude.held.Y[i][seed], math.Sqrt(length/r.energy.held.X[0])
			if !testutil.Near(flat/first, 1, 1e-6) || !testutil.Near(growing/first/root, 1, 1e-6) {
				t.Errorf("seed %d: from %v, the bound at length %v is %v at a fixed energy, and %v at a fixed amplitude", seed, first, length, flat, growing)
			}
		}
		if apart := r.amplitude.trained.Exponents()[seed] - r.energy.trained.Exponents()[seed]; !testutil.Near(apart, 0.5, 0.1) {
			t.Errorf("seed %d: the exponents of trained networks are %v apart", seed, apart)
		}
	}
}

func TestASetOfOneLengthIsRefused(t *testing.T) {
	if _, err := run(t.Context(), &lesson.Lesson{Source: "digits", Seeds: 1}); !errors.Is(err, gengap.ErrInput) {
		t.Errorf("got %v", err)
	}
}
