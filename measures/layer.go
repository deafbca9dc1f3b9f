package measures

import (
	"github.com/gengap/gengap/internal/network/kind"
	_ "github.com/gengap/gengap/nn" // defines the kinds of layer
)

// Input stands for the network's input where a layer's name is expected.
const Input = "input"

// A Layer is one node in the graph of a network in evaluation mode.
type Layer struct {
	Name string // fc1, conv2, relu1, …; its parameters are Name.weight and Name.bias
	Kind LayerKind
	// Inputs names the earlier layers that it reads, or Input. An Add has two: the body's
	// output and the shortcut's. In a list written by hand, nil means the layer before it.
	Inputs []string
	Shape  []int   // of one row's output: [features], [steps, features] or [channels, height, width]
	Slope  float64 // below zero, for LeakyReLU
	// Epsilon is what BatchNorm adds to the variance.
	Epsilon float64
	// FrozenStatistics says that a BatchNorm uses its running statistics in training too.
	FrozenStatistics bool
	// Size, Stride and Pad describe the window of Conv, MaxPool and AvgPool. They are 0 where that takes more, as when
	// it is uneven or dilated, and Options then describes it.
	Size, Stride, Pad int
	// Options is the layer's value from package nn, such as an nn.LRU. It is nil for a user's own ops.
	Options any
}

// A LayerKind names what a layer computes. Later versions may add kinds, so a measure should
// decline one that it does not know.
type LayerKind string

// Public names for the kinds that package nn defines. A new kind works without a constant here.
// A Dense layer flattens its input first.
const (
	Dense         LayerKind = "fc"
	Conv          LayerKind = "conv"
	MaxPool       LayerKind = "maxpool"
	AvgPool       LayerKind = "avgpool"
	GlobalAvgPool LayerKind = "globalpool"
	ReLU          LayerKind = "relu"
	LeakyReLU     LayerKind = "leakyrelu"
	Tanh          LayerKind = "tanh"
	Sigmoid       LayerKind = "sigmoid"
	GELU          LayerKind = "gelu"
	Dropout       LayerKind = "dropout"
	BatchNorm     LayerKind = "bn"
	Add           LayerKind = "add"   // the join of a residual block
	Other         LayerKind = "other" // a user's own ops, or a layer for sequences or ODEs, which its Options name
)

// IsActivation reports whether the kind is an activation function.
func (k LayerKind) IsActivation() bool { return kind.Of(string(k)).Activation != nil }
