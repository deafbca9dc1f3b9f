package norms_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/models"
)

// Orthogonal weights have every singular value at 1, and a rate of 0 keeps them so.
func ExampleSpectral() {
	c := gengap.Config{
		Data: data.Digits(), Model: models.MLP(16), Init: gengap.Init{Scheme: "orthogonal"}, Frozen: true, Steps: 1,
	}
	res, err := gengap.Train(context.Background(), c, hooks.Measure(hooks.AtEnd(), norms.Spectral{}, norms.Frobenius{}, norms.StableRank{}))
	if err != nil {
		log.Fatal(err)
	}
	for _, key := range []string{"spectral_norm", "frobenius_norm/fc1", "stable_rank"} {
		fmt.Printf("%s %.1f\n", key, res.Value(key).Number)
	}
	// Output:
	// spectral_norm 1.0
	// frobenius_norm/fc1 4.0
	// stable_rank 26.0
}
