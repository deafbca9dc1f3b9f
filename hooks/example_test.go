package hooks_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/models"
)

// A hook of your own is a function and a schedule.
func ExampleFunc() {
	watch := func(_ context.Context, e hooks.Event) error {
		first := e.Batch().Gradients()[0]
		fmt.Println("step", e.Step(), "has a gradient of", first.Name, first.Value.Shape())
		return nil
	}
	c := gengap.Config{Data: data.Digits(), Model: models.Linear(), Steps: 25}
	_, err := gengap.Train(context.Background(), c, hooks.Func(hooks.EverySteps(10), watch))
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// step 10 has a gradient of fc1.weight (10, 64)
	// step 20 has a gradient of fc1.weight (10, 64)
}

// The run ends 5 steps after the first epoch, of 45 steps, that meets the level.
func ExampleUntil() {
	c := gengap.Config{Data: data.Digits(), Model: models.Linear(), ThenSteps: 5}
	res, err := gengap.Train(context.Background(), c, hooks.Until{Key: "train_error", Level: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Reason, "after", res.Steps, "steps")
	// Output: converged after 50 steps
}
