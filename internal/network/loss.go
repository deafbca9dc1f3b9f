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

// ClassWeights returns the weight of each class, or nil if the classes count alike.
func (t *Trace) ClassWeights() []float64 { return t.network.ClassWeights }

// MeanTarget returns the mean of the smoothed and weighted targets, over rows whose classes have some frequencies.
func (n *Network) MeanTarget(frequencies []float64) []float64 {
	target := make([]float64, len(frequencies))
	for k, f := range frequencies {
		target[k] = (1-n.Smoothing)*f + n.Smoothing/float64(len(target))
		if n.ClassWeights != nil {
			target[k] *= n.ClassWeights[k]
		}
	}
	return target
}

// MixupGraph is the training graph for inputs that backend.Mixup has mixed. A row's loss is λ times that
// against its own target, plus 1 − λ times that against the target of the row before it.
func (n *Network) MixupGraph(rows int) (*Graph, error) {
	return n.trace(rows, &Trace{training: true, mixup: true, dtype: tensor.Float32})
}

// losses returns each row's loss, once the graph has its output.
func (t *Trace) losses() (*ops.Node, error) {
	g, again := t.graph, t.fork()
	own, err := t.lossesAgainst(g.Target)
	if err != nil || !t.mixup {
		return own, err
	}
	partners := g.Target
	if rows := partners.Shape()[0]; rows > 1 {
		partners = ops.Concat(0, ops.Slice(partners, 0, rows-1, rows), ops.Slice(partners, 0, 0, rows-1))
	}
	again.graph.Output = g.Output
	other, err := again.lossesAgainst(partners)
	if err != nil {
		return nil, err
	}
	g.Shares = ops.InputLike(own, "shares")
	return ops.Add(ops.Mul(own, g.Shares), ops.Mul(other, ops.Affine(g.Shares, -1, 1))), nil
}

// lossesAgainst applies the loss, and multiplies each row's by the weight w of its class.
//
// The mean of these is to be PyTorch's weighted mean Σ wℓ/Σ w. So in a training batch, w is divided by its
// mean over the batch. In evaluation no row may depend on another, and w has mean 1 over the training rows.
func (t *Trace) lossesAgainst(target *ops.Node) (*ops.Node, error) {
	rows := target.Shape()[0]
	losses, err := t.network.Loss(t, t.graph.Output, target)
	switch {
	case err != nil:
		return nil, err
	case losses == nil || ops.Size(losses.Shape()) != rows:
		return nil, errors.New("the loss must give one number for each row")
	case t.ClassWeights() == nil:
		return losses, nil
	}
	weights := ops.SumAxes(ops.ScaleColumns(target, t.ClassWeights()), 1, 2)
	if t.training || t.batched {
		mean := ops.MeanAxes(ops.Reshape(weights, 1, rows), 1, 2)
		weights = ops.Div(weights, ops.Reshape(ops.Broadcast(mean, 1, rows), rows))
	}
	return ops.Mul(ops.Reshape(losses, rows), weights), nil
}

// LossesOf applies the network's loss alone: each row's input is taken as the network's output.
func (n *Network) LossesOf(ctx context.Context, device Device, outputs backend.Source) ([]float32, error) {
	bare := &Network{Widest: n.Outputs, Spec: Spec{
		Model: func(_ *Trace, x *ops.Node) (*ops.Node, error) { return x, nil },
		Loss:  n.Loss, Input: []int{n.Outputs}, Outputs: n.Outputs, Classify: n.Classify, Rows: outputs.Len(),
		ClassWeights: n.ClassWeights,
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
