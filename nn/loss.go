package nn

import (
	"errors"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// A Loss gives each row's loss, [rows], from outputs and targets that are both
// [rows, outputs]. A class's target is one-hot.
type Loss interface {
	Rows(b *Builder, output, target *gorgonia.Node) (*gorgonia.Node, error)
}

var errNotClasses = errors.New("this loss is for classification; regression takes the squared error")

// CrossEntropy is −ln of the true class's softmax probability.
type CrossEntropy struct{}

// Rows implements Loss.
func (CrossEntropy) Rows(b *Builder, output, target *gorgonia.Node) (*gorgonia.Node, error) {
	if !b.trace().Classify() {
		return nil, errNotClasses
	}
	if !b.Training() {
		// This subtracts exactly 0. But then the derivatives hold the other classes' p, and not
		// 1 − p, which float32 loses in a confident network.
		truth := trueOutputs(b, output, target)
		output = ops.Sub(output, ops.Sub(truth, ops.StopGradient(truth)))
	}
	return ops.Scale(ops.SumAxes(ops.Mul(ops.LogSoftmax(output), target), 1, 2), -1), nil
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
