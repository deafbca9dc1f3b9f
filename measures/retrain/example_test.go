package retrain_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/retrain"
	"github.com/gengap/gengap/models"
)

// Two networks can differ on a row only if one of them is wrong.
func ExampleDisagreement() {
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(16), Epochs: 2}
	res, err := gengap.Train(context.Background(), c, hooks.Measure(hooks.AtEnd(), retrain.Disagreement{Runs: 2}))
	if err != nil {
		log.Fatal(err)
	}
	differ, wrong := res.Value("disagreement").Number, res.Value("disagreement/test_error").Number
	fmt.Println(0 < differ && differ <= 2*wrong)
	// Output: true
}
