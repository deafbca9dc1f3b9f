package cli_test

import (
	"context"
	"os"

	"github.com/gengap/gengap/cli"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// Sparsity is the fraction of parameters that are near zero.
type Sparsity struct {
	Below float32 `help:"the size under which a parameter counts as zero (default 0.01)"`
}

func (Sparsity) Name() string { return "sparsity" }

func (s Sparsity) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	small := 0
	for _, tensor := range v.Weights() {
		for _, w := range tensor.Floats() {
			if -s.Below < w && w < s.Below {
				small++
			}
		}
	}
	return []measures.Value{{Key: "sparsity", Number: float64(small) / float64(v.Setup().Params)}}, nil
}

// This program is the whole command, and can also be called as
//
//	mine train --model bottleneck --measure sparsity:below=0.05@epoch
func ExampleMain() {
	os.Args = []string{"mine", "measures", "sparsity"} // as the shell would set them

	cli.Main(
		cli.Measure(Sparsity{Below: 0.01}, "the fraction of parameters that are near zero"),
		cli.Model("bottleneck", nn.Sequential{nn.Dense{Out: 64}, nn.ReLU{}, nn.Dense{Out: 4}, nn.Tanh{}, nn.Dense{}}),
	)
	// Output:
	// sparsity: the fraction of parameters that are near zero
	//
	// Kind
	//   measure: a number to correlate with the gap
	//
	// Options
	//   below  the size under which a parameter counts as zero (default 0.01)
	//   on     take it on held-out rows: validation, test, or a name given to --also-test
	//   as     another name for its keys, so that it can be computed twice with different options
}
