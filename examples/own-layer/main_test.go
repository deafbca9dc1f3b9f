package main

import (
	"math"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

func TestTheNetworkLearns(t *testing.T) {
	if res, _ := lessontest.Run(t, run); !(res.Value("test_error").Number < 0.15) {
		t.Errorf("the test error is %v", res.Value("test_error").Number)
	}
}

func TestTheLayerAgainstItsFormula(t *testing.T) {
	x, y, beta := []float32{1, -2, 0.5, 3, -1, 0.25}, []float32{0, 1, 2, -1, 1, 0}, []float32{0.5, 2}
	loss := func(shift ...float64) (mean float64) {
		for i := range x {
			out := float64(x[i]) / (1 + math.Exp(-(float64(beta[i%2])+shift[i%2])*float64(x[i])))
			mean += math.Pow(out-float64(y[i]), 2) / 6
		}
		return mean
	}
	set, err := data.FromSlices(data.Slices{Shape: []int{2}, TrainX: x, TrainY: y, TestX: x, TestY: y}, data.Options{Unscaled: true})
	if err != nil {
		t.Fatal(err)
	}
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: swish{}, Optimizer: optim.SGD{}, Steps: 1})
	if err != nil {
		t.Fatal(err)
	}
	gradient := make([]float32, 2)
	if err := res.Inspect(func(v measures.View) error {
		if v, err = v.With(beta); err != nil {
			return err
		}
		return v.LossGradient(t.Context(), v.Sample(measures.All), gradient)
	}); err != nil {
		t.Fatal(err)
	}
	const h = 1e-6
	for i, want := range []float64{(loss(h, 0) - loss(-h, 0)) / (2 * h), (loss(0, h) - loss(0, -h)) / (2 * h)} {
		if !testutil.Near(float64(gradient[i])/want, 1, 1e-3) {
			t.Errorf("the derivative by β%d is %v, want %v", i+1, gradient[i], want)
		}
	}
}
