package nn

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// A Loss gives each row's loss, [rows], from outputs and targets that are both
// [rows, outputs]. A class's target is one-hot.
type Loss interface {
	Rows(b *Builder, output, target *gorgonia.Node) (*gorgonia.Node, error)
}

var errNotClasses = errors.New("this loss is for classification; regression takes the squared error")

// CrossEntropy is −ln of the true class's softmax probability. With smoothing it is −Σ q·ln p over
// the classes, as in PyTorch.
type CrossEntropy struct {
	// Smoothing is the fraction of the target q that is spread evenly over all classes, the true one included.
	Smoothing float64
}

// Rows implements Loss.
func (c CrossEntropy) Rows(b *Builder, output, target *gorgonia.Node) (*gorgonia.Node, error) {
	if !b.trace().Classify() {
		return nil, errNotClasses
	}
	if !(c.Smoothing >= 0 && c.Smoothing < 1) {
		return nil, fmt.Errorf("label smoothing must be at least 0 and below 1, not %v", c.Smoothing)
	}
	if !b.Training() {
		// This subtracts exactly 0. But then the derivatives hold the other classes' p, and not
		// 1 − p, which float32 loses in a confident network.
		truth := trueOutputs(b, output, target)
		output = ops.Sub(output, ops.Sub(truth, ops.StopGradient(truth)))
	}
	return ops.Scale(ops.SumAxes(ops.Mul(ops.LogSoftmax(output), c.smoothed(b, target)), 1, 2), -1), nil
}

// smoothed returns q. Under class weights, PyTorch weighs each class's part of the smoothing by that class's
// own weight. A row's loss will be multiplied by the weight of its true class, so that is divided out here.
func (c CrossEntropy) smoothed(b *Builder, target *gorgonia.Node) *gorgonia.Node {
	each, weights := c.Smoothing/float64(b.Outputs()), b.trace().ClassWeights()
	if c.Smoothing == 0 || weights == nil {
		return ops.Affine(target, 1-c.Smoothing, each)
	}
	spread := ops.ScaleColumns(ops.Filled(target, each), weights)
	own := ops.Broadcast(ops.SumAxes(ops.ScaleColumns(target, weights), 1, 2), 1, b.Outputs())
	return ops.Add(ops.Scale(target, 1-c.Smoothing), ops.Div(spread, own))
}

// SquaredError is the mean over outputs of (output − target)².
type SquaredError struct{}

// Rows implements Loss.
func (SquaredError) Rows(_ *Builder, output, target *gorgonia.Node) (*gorgonia.Node, error) {
	difference := ops.Sub(output, target)
	return ops.MeanAxes(ops.Mul(difference, difference), 1, 2), nil
}

// Hinge is Σ max(0, 1 − true output + other output) over the other classes,
// divided by the number of classes: PyTorch's MultiMarginLoss.
type Hinge struct{}

// Rows implements Loss.
func (Hinge) Rows(b *Builder, output, target *gorgonia.Node) (*gorgonia.Node, error) {
	if !b.trace().Classify() {
		return nil, errNotClasses
	}
	truth := trueOutputs(b, output, target)
	margins := ops.Affine(target, -1, 1) // 0 for the true class, whose term then vanishes
	return ops.MeanAxes(ops.ReLU(ops.Add(ops.Sub(output, truth), margins), 0), 1, 2), nil
}

// trueOutputs repeats each row's output for its true class across the row.
func trueOutputs(b *Builder, output, target *gorgonia.Node) *gorgonia.Node {
	return ops.Broadcast(ops.SumAxes(ops.Mul(output, target), 1, 2), 1, b.Outputs())
}
