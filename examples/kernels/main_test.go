package main

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/models/classical"
)

func TestBothInterpolateAndTheGaussianPaysMore(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	for name, c := range map[string]curves{"Laplacian": r.laplacian, "Gaussian": r.gaussian} {
		if worst := slices.Max(slices.Concat(c.trainLoss.Y...)); !(worst <= 1e-20) {
			t.Errorf("%s: a training loss is %v", name, worst)
		}
		if !(slices.Max(c.testError.First()) <= 0.2 && slices.Min(c.testError.Last()) >= 0.7) {
			t.Errorf("%s: the test errors are %v with true labels, and %v with random ones", name, c.testError.First(), c.testError.Last())
		}
		if !(slices.Min(c.norm.Last()) >= 1.3*slices.Max(c.norm.First())) {
			t.Errorf("%s: random labels take the norms from %v to %v", name, c.norm.First(), c.norm.Last())
		}
	}
	if slices.Max(r.wrong.First()) != 0 || !(slices.Min(r.wrong.Last()) >= 0.8) {
		t.Errorf("the fractions of wrong labels are %v", r.wrong.Y)
	}
	if a, b := r.laplacian.epochs.Last(), r.gaussian.epochs.Last(); !(slices.Max(a) < slices.Min(b)) {
		t.Errorf("random labels take %v epochs with the Laplacian, and %v with the Gaussian", a, b)
	}
}

func TestEpochsToFit(t *testing.T) {
	y := mat.NewDense(2, 2, []float64{1, 0, 0, 1})
	// Rows far apart are each fitted by their own step, and one input with two labels never is.
	for distance, want := range map[float64]int{100: 1, 0: mostEpochs} {
		got, err := epochsToFit(t.Context(), classical.Laplacian{Bandwidth: 1}, mat.NewDense(2, 1, []float64{0, distance}), y, 0)
		if err != nil || got != want {
			t.Errorf("at a distance of %v: got %d, %v; want %d", distance, got, err, want)
		}
	}
}
