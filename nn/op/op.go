// Package op holds the operations from which to make a layer or a loss of your own. Unlike gorgonia's stock
// ops, they run on gengap's kernels, allocate nothing in a step, have derivatives of any order, and work on a GPU.
//
// Call them only within a layer's Build or a loss's Rows. They return no error: if shapes do not fit, the
// build ends, and Train or Check returns the reason.
//
// Axes count from 0, and axis 0 is the rows of the batch; package nn gives the others. A layer must treat each
// row on its own, so it must not sum, slice or permute across that axis.
package op

import (
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// A Node is a tensor in a graph. Its method Shape gives its sides.
type Node = gorgonia.Node

// Add returns a + b. Here and in Sub, Mul and Div, b has the shape of a, or only its last axes, and is then
// repeated along the others.
func Add(a, b *Node) *Node { return ops.Add(a, b) }

// Sub returns a − b.
func Sub(a, b *Node) *Node { return ops.Sub(a, b) }

// Mul returns a·b, element by element.
func Mul(a, b *Node) *Node { return ops.Mul(a, b) }

// Div returns a/b.
func Div(a, b *Node) *Node { return ops.Div(a, b) }

// Affine returns scale·x + shift.
func Affine(x *Node, scale, shift float64) *Node { return ops.Affine(x, scale, shift) }

// Exp returns eˣ.
func Exp(x *Node) *Node { return ops.Exp(x) }

// Log returns ln x.
func Log(x *Node) *Node { return ops.Log(x) }

// Rsqrt returns 1/√x.
func Rsqrt(x *Node) *Node { return ops.Rsqrt(x) }

// Sin returns sin x.
func Sin(x *Node) *Node { return ops.Sin(x) }

// Cos returns cos x.
func Cos(x *Node) *Node { return ops.Cos(x) }

// Tanh returns tanh x.
func Tanh(x *Node) *Node { return ops.Tanh(x) }

// Sigmoid returns 1/(1 + e⁻ˣ).
func Sigmoid(x *Node) *Node { return ops.Sigmoid(x) }

// ReLU returns max(x, 0). Its derivative at 0 is 0.
func ReLU(x *Node) *Node { return ops.ReLU(x, 0) }

// GELU returns x·Φ(x).
func GELU(x *Node) *Node { return ops.GELU(x) }

// Softmax returns the softmax over the last axis.
func Softmax(x *Node) *Node { return ops.Softmax(x, 1) }

// LogSoftmax returns the logarithm of the softmax over the last axis.
func LogSoftmax(x *Node) *Node { return ops.LogSoftmax(x) }

// Standardise returns (x − mean)/√(variance + epsilon), with the mean and variance over the last axis.
func Standardise(x *Node, epsilon float64) *Node { return ops.Standardise(x, epsilon) }

// Linear multiplies the last axis of x by an [in, out] matrix, as Builder.Weight gives, and adds a bias, which may be nil.
func Linear(x, weight, bias *Node) *Node { return ops.Linear(x, weight, bias) }

// MatMul multiplies the matrices in the last two axes of a and b. Their other axes must agree.
func MatMul(a, b *Node) *Node { return ops.BatchMatMul(a, false, b, false) }

// Sum sums over an axis, which is dropped.
func Sum(x *Node, axis int) *Node { return ops.SumAxes(x, axis, axis+1) }

// Mean averages over an axis, which is dropped.
func Mean(x *Node, axis int) *Node { return ops.MeanAxes(x, axis, axis+1) }

// Broadcast inserts an axis of n copies, and so undoes the dropping of one.
func Broadcast(x *Node, axis, n int) *Node { return ops.Broadcast(x, axis, n) }

// Reshape gives the same elements, in row-major order, another shape. It costs nothing.
func Reshape(x *Node, shape ...int) *Node { return ops.Reshape(x, shape...) }

// Permute reorders the axes: axis i of the result is axis axes[i] of x.
func Permute(x *Node, axes ...int) *Node { return ops.Permute(x, axes...) }

// Slice returns indices from … to−1 of an axis.
func Slice(x *Node, axis, from, to int) *Node { return ops.Slice(x, axis, from, to) }

// Concat joins two tensors along an axis.
func Concat(axis int, a, b *Node) *Node { return ops.Concat(axis, a, b) }

// Constant returns a tensor of fixed values, in row-major order. like is any node of the graph.
func Constant(like *Node, values []float64, shape ...int) *Node {
	return ops.Constant(like, values, shape...)
}

// StopGradient returns x as a constant, through which no derivative passes.
func StopGradient(x *Node) *Node { return ops.StopGradient(x) }
