package flatness_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
)

// The top eigenvalue need not be the largest in size.
func ExampleTopEigenvalue() {
	diagonal := []float32{3, -7, 1, 0.5}
	times := func(_ context.Context, dst, x []float32) error {
		for i, d := range diagonal {
			dst[i] = d * x[i]
		}
		return nil
	}
	top, _, err := flatness.TopEigenvalue(context.Background(), times, len(diagonal), 1e-4, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", top)
	// Output: 3.00
}

// For least squares with inputs of ±2, the Hessian is diag(8, 2) by the weight and the bias.
func ExampleHessian() {
	set, err := data.FromSlices(data.Slices{
		TrainX: []float32{-2, 2}, TrainY: []float32{0, 1}, TestX: []float32{0}, TestY: []float32{0.5},
	}, data.Options{Unscaled: true})
	if err != nil {
		log.Fatal(err)
	}
	c := gengap.Config{Data: set, Model: models.Linear(), Steps: 1}
	res, err := gengap.Train(context.Background(), c, hooks.Measure(hooks.AtEnd(), flatness.Hessian{}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("top %.1f, trace %.1f\n", res.Value("hessian/top").Number, res.Value("hessian/trace").Number)
	// Output: top 8.0, trace 10.0
}
