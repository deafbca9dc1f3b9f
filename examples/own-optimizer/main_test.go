package main

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/optim"
	"github.com/gengap/gengap/optim/optimtest"
)

func TestBothKeepTheContract(t *testing.T) {
	for _, o := range own {
		if err := optimtest.Check(t.Context(), o); err != nil {
			t.Error(err)
		}
	}
}

// descend takes 20 steps on Σₖ cosh(θ₁ + … + θₖ − 1), where θ is three weights and a bias.
func descend(t *testing.T, o optim.Optimizer) []float32 {
	theta, gradient := []float32{0.5, -1, 2, 0.25}, make([]float32, 4)
	s := optim.Step{Factor: 1, Params: []optim.Param{
		{Name: "fc1.weight", Weights: theta[:3], Gradient: gradient[:3]}, {Name: "fc1.bias", Weights: theta[3:], Gradient: gradient[3:]},
	}}
	s.Recompute = func() (loss float64, err error) {
		clear(gradient)
		sum := -1.0
		for k, w := range theta {
			sum += float64(w)
			loss += math.Cosh(sum)
			for i := range k + 1 {
				gradient[i] += float32(math.Sinh(sum))
			}
		}
		return loss, nil
	}
	for s.Number = 1; s.Number <= 20; s.Number++ {
		s.Loss, _ = s.Recompute()
		if err := o.Update(&s); err != nil {
			t.Fatal(err)
		}
	}
	return theta
}

// The values are those of lion_pytorch.py in google/automl, and of asam.py in SamsungLabs/ASAM, in float64.
func TestTwentyStepsAgreeWithTheAuthorsCode(t *testing.T) {
	for o, want := range map[optim.Optimizer][]float64{
		Lion{LR: 0.06, Beta1: 0.7, Beta2: 0.9, WeightDecay: 0.3}: {1.247337, -0.2987254, 0.3754246, -0.6036716},
		ASAM{LR: 0.02, Momentum: 0.9, Rho: 0.5, Eta: 0.01}:       {1.278065, -0.1335331, -0.1516384, -0.3754769},
	} {
		for i, w := range descend(t, o) {
			if !testutil.Near(float64(w), want[i], 1e-5) {
				t.Errorf("%T leaves weight %d at %v, want %v", o, i, w, want[i])
			}
		}
	}
}

func TestEveryOptimiserLearnsAndASAMIsFlatterThanSGD(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	if wrong := r["test_error"].Means(); len(wrong) != len(names) || !(slices.Max(wrong) < 0.15) {
		t.Errorf("the test errors are %v", wrong)
	}
	if top := r["hessian/top"].Means(); !(top[0] > max(top[1], top[2])) {
		t.Errorf("the top eigenvalues are %v", top)
	}
}
