package topology

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// DeepGraphPersistence is the neural persistence of an MLP's [PathStrengths]
// (Girrbach et al. 2023). It needs no data, and biases and batch normalisation
// take no part. deep_graph_persistence/rescaled first divides the strengths by the
// greatest of them.
type DeepGraphPersistence struct{}

// Name returns deep_graph_persistence.
func (DeepGraphPersistence) Name() string { return "deep_graph_persistence" }

// Plan declines all but a chain of dense layers.
func (d DeepGraphPersistence) Plan(s measures.Setup) (measures.Plan, error) {
	g := layers.Of(s)
	if err := g.Require(func(l layers.Layer) bool { return l.Chained() && l.Known() && (l.Dense() || !l.IsLinear()) },
		"it is for a chain of dense layers, and this network has %s"); err != nil {
		return measures.Plan{}, err
	}
	if !g.Any(layers.Layer.Dense) {
		return measures.Plan{}, measures.NotApplicable("the network has no dense layer")
	}
	return measures.Plan{Keys: []string{d.Name(), d.Name() + "/rescaled"}, Options: d, Memory: s.Copies(8)}, nil
}

// Measure returns the values in the order of the plan's keys.
func (d DeepGraphPersistence) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := d.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	dense, err := layers.Of(v.Setup()).Only(layers.Layer.Dense).Load(v.Weights(), nil)
	if err != nil {
		return nil, err
	}
	chain := make([]mat.Matrix, len(dense))
	for i, l := range dense {
		chain[i] = weightMatrix(l.Operator)
	}
	strengths, err := PathStrengths(ctx, chain...)
	if err != nil {
		return nil, err
	}
	values := make([]measures.Value, len(plan.Keys))
	for i, largest := range []float64{1, greatest(strengths)} {
		values[i].Key = plan.Keys[i]
		if values[i].Number, err = DensePersistence(strengths, largest); errors.Is(err, measures.ErrUndefined) {
			values[i].Undefined = "every path has a strength of 0"
		} else if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// PathStrengths returns S, [outputs, inputs], for a chain of weight matrices that
// are each [out, in]. Each layer is standardised, and its absolute values are
// divided by the greatest in any layer. S(o, i) is then the greatest, over the
// paths from input i to output o, of the smallest weight on the path.
//
// It is undefined if all weights of a layer are equal.
func PathStrengths(ctx context.Context, chain ...mat.Matrix) (*mat.Dense, error) {
	if len(chain) == 0 {
		return nil, fault.Inputf("there is no layer")
	}
	var strengths *mat.Dense
	largest := 0.0
	for i, weights := range slices.Backward(chain) { // the outputs are usually the fewer
		sizes, err := standardised(weights)
		if err == nil {
			largest = max(largest, mat.Max(sizes))
			strengths, err = extended(ctx, strengths, sizes)
		}
		if err != nil {
			return nil, fmt.Errorf("dense layer %d: %w", i+1, err)
		}
	}
	strengths.Apply(func(_, _ int, s float64) float64 { return s / largest }, strengths)
	return strengths, nil
}

// standardised returns |w − mean|/(the standard deviation).
func standardised(weights mat.Matrix) (*mat.Dense, error) {
	if rows, cols := weights.Dims(); rows == 0 || cols == 0 {
		return nil, fault.Inputf("it has no weights")
	}
	sizes := mat.DenseCopyOf(weights)
	all := sizes.RawMatrix().Data
	if floats.Min(all) == floats.Max(all) {
		return nil, measures.Undefined("its weights are all equal, and cannot be standardised")
	}
	mean, sd := stat.PopMeanStdDev(all, nil)
	if !(sd > 0) || math.IsInf(sd, 1) {
		return nil, measures.Undefined("the standard deviation of its weights is %g", sd)
	}
	for i, w := range all {
		all[i] = math.Abs(w-mean) / sd
	}
	return sizes, nil
}

// extended extends the paths' strengths back through one more layer. It is their matrix product in the (max, min)
// semiring: the sum is replaced by max, and the product by min.
func extended(ctx context.Context, paths, layer *mat.Dense) (*mat.Dense, error) {
	if paths == nil {
		return layer, nil
	}
	outputs, between := paths.Dims()
	neurons, inputs := layer.Dims()
	if neurons != between {
		return nil, fault.Inputf("it has %d outputs, and the next has %d inputs", neurons, between)
	}
	longer := mat.NewDense(outputs, inputs, nil)
	for o := range outputs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		best := longer.RawRowView(o)
		for h, onward := range paths.RawRowView(o) {
			for i, w := range layer.RawRowView(h) {
				best[i] = max(best[i], min(w, onward))
			}
		}
	}
	return longer, nil
}
