package spec_test

import (
	"fmt"

	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/optim"
)

// This is how a run's folder stores a setting, and reads it again.
func ExampleRebuild() {
	tree := spec.Typed(optim.SGD{LR: 0.1, WeightDecay: 0.01})
	fmt.Println(tree)

	var rule optim.Optimizer
	err := spec.Rebuild(tree, &rule, []any{optim.SGD{}, optim.Adam{}})
	fmt.Println(rule, err)
	// Output:
	// map[@type:optim.SGD lr:0.1 weight_decay:0.01]
	// {0.1 0 false 0.01} <nil>
}
