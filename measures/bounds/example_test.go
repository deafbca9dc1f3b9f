package bounds_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/bounds"
	"github.com/gengap/gengap/models"
)

// Rows that were held out prove a limit near the test error. The VC bound is above 1.
func ExampleTestSet() {
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(32), Epochs: 5}
	res, err := gengap.Train(context.Background(), c, hooks.Measure(hooks.AtEnd(), bounds.TestSet{}, bounds.VC{}))
	if err != nil {
		log.Fatal(err)
	}
	limit := res.Value("test_set_bound")
	fmt.Println(limit.Kind, limit.Number-res.Value("test_error").Number < 0.05)
	fmt.Println(res.Value("vc_bound").Number >= 1)
	// Output:
	// certificate true
	// true
}

func ExampleRamp() {
	margin := bounds.Margin([]float32{2, 0.5, 1.5}, 0)
	fmt.Println(margin, bounds.Ramp(margin, 2))
	// Output: 0.5 0.75
}
