package rips_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/numeric/homology/rips"
)

// The corners of a square join at the length of a side, and its loop is filled at that of a diagonal.
func ExamplePersistence() {
	square := mat.NewSymDense(4, []float64{
		0, 1, 1.4, 1,
		1, 0, 1, 1.4,
		1.4, 1, 0, 1,
		1, 1.4, 1, 0,
	})
	diagrams, err := rips.Persistence(context.Background(), square, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(diagrams.H0, diagrams.H1)
	// Output: [{0 1} {0 1} {0 1}] [{1 1.4}]
}
