package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/sensitivity"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/measures"
)

func (v View) Sample(n measures.Count) measures.Rows {
	set := v.data()
	return measures.Rows{From: set.Train(), Index: replay.Sample(set, cmp.Or(n, measures.DefaultRows))}
}

// checkRows refuses rows that the network cannot take.
func (v View) checkRows(rows measures.Rows) error {
	if !v.snapshot.admit(rows.From) {
		return errors.New("the rows are not from the run's data")
	}
	if rows.Len() == 0 {
		return measures.Undefined("there are no rows to evaluate")
	}
	for _, row := range rows.Index {
		if row < 0 || row >= rows.From.Len() {
			return fmt.Errorf("there is no row %d among %d", row, rows.From.Len())
		}
	}
	return nil
}

// evaluate returns the values of the nodes that pick chooses.
func (v View) evaluate(ctx context.Context, rows measures.Rows, pick func(*network.Graph) []*ops.Node) ([]*tensor.Dense, error) {
	evaluator, err := v.snapshot.Evaluator()
	if err = cmp.Or(err, v.checkRows(rows)); err != nil {
		return nil, err
	}
	nodes := pick(evaluator.Graph())
	values, err := evaluator.Run(ctx, rows.From, rows.Index, nodes...)
	tensors := make([]*tensor.Dense, len(values))
	for i := range values {
		tensors[i] = dense(values[i], append([]int{rows.Len()}, network.RowShape(nodes[i])...)...)
	}
	return tensors, err
}

func only(tensors []*tensor.Dense, err error) (*tensor.Dense, error) {
	if err != nil {
		return nil, err
	}
	return tensors[0], nil
}

func (v View) Outputs(ctx context.Context, rows measures.Rows) (*tensor.Dense, error) {
	return only(v.evaluate(ctx, rows, func(g *network.Graph) []*ops.Node { return []*ops.Node{g.Output} }))
}

func (v View) Losses(ctx context.Context, rows measures.Rows) (*tensor.Dense, error) {
	return only(v.evaluate(ctx, rows, func(g *network.Graph) []*ops.Node { return []*ops.Node{g.Losses} }))
}

func (v View) Activations(ctx context.Context, rows measures.Rows, layers ...string) ([]measures.Tensor, error) {
	evaluator, err := v.snapshot.Evaluator()
	if err != nil {
		return nil, err
	}
	byName, all := map[string]*ops.Node{measures.Input: evaluator.Graph().X}, len(layers) == 0
	for _, layer := range evaluator.Graph().Layers {
		if byName[layer.Name] = layer.Node; all && layer.Is().Activation != nil {
			layers = append(layers[:len(layers):len(layers)], layer.Name)
		}
	}
	nodes := make([]*ops.Node, len(layers))
	for i, name := range layers {
		if nodes[i] = byName[name]; nodes[i] == nil {
			return nil, fmt.Errorf("the network has no layer %q", name)
		}
	}
	values, err := v.evaluate(ctx, rows, func(*network.Graph) []*ops.Node { return nodes })
	tensors := make([]measures.Tensor, len(values))
	for i := range values {
		tensors[i] = measures.Tensor{Name: layers[i], Value: values[i]}
	}
	return tensors, err
}

func (v View) Tangent(ctx context.Context, from *data.Rows, row int) ([]measures.TangentFactor, error) {
	if err := cmp.Or(ctx.Err(), v.snapshot.noWeights, v.checkRows(measures.Rows{From: from, Index: []int{row}})); err != nil {
		return nil, err
	}
	x := make([]float32, v.snapshot.Recorder.Data.Features())
	from.Input(row, x)
	return sensitivity.Factors(v.Setup().Layers, v.Weights(), v.Statistics(), x)
}

func (v View) TangentNorms(ctx context.Context, rows measures.Rows) (summed, perOutput []float64, err error) {
	if err := cmp.Or(v.snapshot.noWeights, v.checkRows(rows)); err != nil {
		return nil, nil, err
	}
	evaluator, err := sensitivity.NewEvaluator(v.Setup().Layers, v.Weights(), v.Statistics())
	if err != nil {
		return nil, nil, err
	}
	if device, ok := v.snapshot.Recorder.Device.(backend.Accelerator); ok {
		return evaluator.NormsOn(ctx, device, rows, v.Threads())
	}
	return evaluator.Norms(ctx, rows.Len(), sensitivity.Inputs(rows), v.Threads())
}
