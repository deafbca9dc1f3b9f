package optim_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/optim"
)

// Two steps of warm-up, and then half a cosine over the other four.
func ExampleWarmUp() {
	rate := func(_ context.Context, e hooks.Event) error {
		fmt.Printf("%.3f ", e.Optimizer().Rate)
		return nil
	}
	_, err := gengap.Train(context.Background(), gengap.Config{
		Data: data.Digits(), Optimizer: optim.SGD{LR: 0.1}, Schedule: optim.WarmUp{Steps: 2, Then: optim.Cosine{}}, Steps: 6,
	}, hooks.Func(hooks.EverySteps(1), rate))
	if err != nil {
		log.Fatal(err)
	}
	// Output: 0.050 0.100 0.100 0.085 0.050 0.015
}

// InverseRoot is a schedule of your own.
type InverseRoot struct{}

func (InverseRoot) Factor(done int, _ optim.Length) float64 { return 1 / math.Sqrt(float64(done+1)) }
func (InverseRoot) Check(optim.Length) error                { return nil }

func ExampleSchedule() {
	rate := func(_ context.Context, e hooks.Event) error {
		fmt.Printf("%.4f\n", e.Optimizer().Rate)
		return nil
	}
	_, err := gengap.Train(context.Background(), gengap.Config{
		Data: data.Digits(), Optimizer: optim.Adam{LR: 0.01}, Schedule: InverseRoot{}, Steps: 16,
	}, hooks.Func(hooks.AtEnd(), rate))
	if err != nil {
		log.Fatal(err)
	}
	// Output: 0.0025
}
