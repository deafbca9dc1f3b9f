package network

import (
	"context"
	"errors"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
)

// ErrTrainedLoss says that a loss has no value apart from the network's weights.
var ErrTrainedLoss = errors.New("the loss has parameters of its own")

// LossesOf applies the network's loss alone: each row's input is taken as the network's output.
func (n *Network) LossesOf(ctx context.Context, device Device, outputs backend.Source) ([]float32, error) {
	bare := &Network{Widest: n.Outputs, Spec: Spec{
		Model: func(_ *Trace, x *ops.Node) (*ops.Node, error) { return x, nil },
		Loss:  n.Loss, Input: []int{n.Outputs}, Outputs: n.Outputs, Classify: n.Classify, Rows: outputs.Len(),
	}}
	if _, err := bare.trace(1, &Trace{dtype: tensor.Float32, first: true}); err != nil {
		return nil, err
	}
	if len(bare.Params)+len(bare.Statistics) > 0 {
		return nil, ErrTrainedLoss
	}
	e, err := bare.NewEvaluator(device)
	if err != nil {
		return nil, err
	}
	values, err := e.Run(ctx, outputs, nil, e.graph.Losses)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}
