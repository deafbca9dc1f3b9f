// Package models holds ready architectures. Their inputs and outputs take their
// sizes from the data.
package models

import (
	"fmt"
	"maps"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/nn"
)

// A Model is an architecture with its sizes and options. It is an nn.Layer.
type Model struct {
	Family   string // "mlp", "cnn", "lenet", "vgg", "nin" or "resnet"
	Channels []int  // of the convolutional stages
	Widths   []int  // of the hidden dense layers
	Options
}

// Options vary any model. They apply to each hidden layer, in this order.
type Options struct {
	BatchNorm  bool
	Activation nn.Layer // default nn.ReLU{}
	Dropout    float64
	NoBias     bool // in any dense or convolutional layer
}

// With returns the model with other options.
func (m Model) With(o Options) Model {
	m.Options = o
	return m
}

// families gives each family's layers, up to its hidden dense ones.
var families = map[string]func(m Model) nn.Sequential{
	"mlp":    func(Model) nn.Sequential { return nil },
	"cnn":    Model.cnn,
	"lenet":  Model.lenet,
	"vgg":    Model.vgg,
	"nin":    Model.nin,
	"resnet": Model.resnet,
}

// Build implements nn.Layer.
func (m Model) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	body, ok := families[m.Family]
	if !ok {
		return nil, fmt.Errorf("unknown family of models %q%s", m.Family, fault.Suggest(m.Family, slices.Sorted(maps.Keys(families))))
	}
	if slices.ContainsFunc(slices.Concat(m.Channels, m.Widths), func(n int) bool { return n < 1 }) {
		return nil, fmt.Errorf("a layer's size must be at least 1")
	}
	if (m.Family == "mlp") != (len(m.Channels) == 0) {
		return nil, fmt.Errorf("an mlp has no channels, and every other family needs some")
	}
	layers := body(m)
	for _, width := range m.Widths {
		layers = append(layers, m.hidden(nn.Dense{Out: width, NoBias: m.NoBias}))
	}
	return append(layers, nn.Dense{NoBias: m.NoBias}).Build(b, x)
}

// Linear is one dense layer: logistic or linear regression.
func Linear() Model { return MLP() }

// MLP has hidden dense layers of the given widths.
func MLP(widths ...int) Model { return Model{Family: "mlp", Widths: widths} }

// FCN5 is the MLP of the papers on trajectory dimensions with five weight layers, 200 wide.
func FCN5() Model { return MLP(200, 200, 200, 200) }

// FCN7 is FCN5 with seven weight layers.
func FCN7() Model { return MLP(200, 200, 200, 200, 200, 200) }

func (m Model) normalised(layer nn.Layer) nn.Sequential {
	if m.BatchNorm {
		return nn.Sequential{layer, nn.BatchNorm{}}
	}
	return nn.Sequential{layer}
}

func (m Model) activation() nn.Sequential {
	layers := nn.Sequential{m.Activation}
	if m.Activation == nil {
		layers[0] = nn.ReLU{}
	}
	if m.Dropout != 0 {
		layers = append(layers, nn.Dropout{P: m.Dropout})
	}
	return layers
}

func (m Model) hidden(layer nn.Layer) nn.Sequential {
	return append(m.normalised(layer), m.activation())
}
