package measures

import (
	"fmt"
	"strings"

	"github.com/gengap/gengap/data"
)

// A Setup is what is known of a run before step 1.
type Setup struct {
	Data   *data.Set
	Layers []Layer // in the order they are applied
	Params int     // the number of trainable parameters
	Memory int64   // the run's budget, in bytes
	// Multiplications is a count of those in one row's forward pass.
	Multiplications float64
	// FirstOrderOnly says that the network has stock gorgonia ops, whose second
	// derivatives cannot be trusted.
	FirstOrderOnly bool

	// Steps is the step at which the run ends at the latest, or 0 if only a hook decides that.
	Steps int
	// Optimizer describes the first update.
	Optimizer Optimizer

	// Imported says that the weights were trained elsewhere: there is no θ₀, no
	// trajectory and no optimiser. What needs one fails with ErrImported.
	Imported bool
	// StartSawData says why θ₀ may depend on the data. It is empty if θ₀ was drawn
	// from the seed alone.
	StartSawData string
	// AdversarialStart says that θ₀ was pre-trained on the training inputs, with random labels.
	AdversarialStart bool
	// Watched lists the keys by which hooks decide when the run ends, or with which
	// weights. It holds "?" for a hook that does so and names no key.
	Watched []string
}

// ErrImported is the reason that an imported run gives for lacking a past. It matches ErrUndefined.
var ErrImported = Undefined("the weights were imported, so the run has no θ₀ and no trajectory")

// StoppedOn says why a split of the data may have had a say in when the run ended,
// or returns "" if it had none. A measure's key is taken to depend on every split.
func (s Setup) StoppedOn(split *data.Rows) string {
	for _, key := range s.Watched {
		depends := true
		switch of, _, _ := strings.Cut(strings.TrimPrefix(key, "clean_"), "_"); {
		case key == "?":
			return "a hook that names no key decided when the run ended"
		case key == "gap" || key == "loss_gap":
			depends = split != s.Data.Validation()
		case !strings.HasSuffix(key, "_loss") && !strings.HasSuffix(key, "_error") || strings.Contains(key, "/"):
		case of == "train" || of == "batch":
			depends = split == s.Data.Train()
		case of == "validation":
			depends = split != s.Data.Test()
		case of == "test":
			depends = split != s.Data.Validation()
		}
		if depends {
			return fmt.Sprintf("when the run ended was decided by %s", key)
		}
	}
	return ""
}

// Input stands for the network's input where a layer's name is expected.
const Input = "input"

// A Layer describes one stage of the network. Its input is the output of the
// layer before it, unless its kind is Add or Other.
type Layer struct {
	Name  string // fc1, conv2, relu1, …; its parameters are Name.weight and Name.bias
	Kind  LayerKind
	Shape []int   // of one row's output: [features], [steps, features] or [channels, height, width]
	Slope float64 // below zero, for LeakyReLU
	// Epsilon is what BatchNorm adds to the variance.
	Epsilon float64
	// Size, Stride and Pad describe the window of Conv, MaxPool and AvgPool.
	Size, Stride, Pad int
	// From names the earlier layer, or Input, whose output an Add adds to that of the
	// layer before it, or to which an Other returns. It is empty for a user's own ops.
	From string
	// Options is the value from package nn of a Dense layer, or of a layer for sequences or
	// ODEs, such as nn.LRU. Those are of kind Other and have no From, like a user's own ops,
	// so that nothing takes them for links in a chain of matrices.
	Options any
}

// A LayerKind names what a layer computes.
type LayerKind string

// The kinds of layer. A Dense layer flattens its input first.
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
	Other         LayerKind = "other" // a user's own ops, a layer named by its Options, or a return to an earlier output
)

// IsActivation reports whether the kind is an activation function.
func (k LayerKind) IsActivation() bool {
	return k == ReLU || k == LeakyReLU || k == Tanh || k == Sigmoid || k == GELU
}
