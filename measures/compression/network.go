package compression

import (
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/compression/internal/compress"
)

// A Network is what a code decodes to.
type Network struct {
	Weights, Statistics []measures.Tensor

	message compress.Message
}

// Decode returns the network that a code stands for. It takes only the architecture
// from the view: the shapes of its input and of its tensors.
func Decode(code []byte, architecture measures.View) (*Network, error) {
	n := &Network{Weights: architecture.Weights(), Statistics: architecture.Statistics()}
	frame := compress.Frame{
		Channels: architecture.Setup().Data.Shape()[0], Shapes: shapesOf(n.Weights), Statistics: len(measures.Flatten(n.Statistics)),
	}
	var err error
	if n.message, err = compress.Decode(code, frame); err != nil {
		return nil, fault.Inputf("%w", err)
	}
	overwrite(n.Weights, n.message.Weights())
	if n.message.Statistics != nil {
		overwrite(n.Statistics, n.message.Statistics)
	} else {
		overwrite(n.Statistics, neutral(n.Statistics))
	}
	return n, nil
}

// Prepare turns one row of unscaled data into the network's input, in place. That is
// the code's own standardisation, or nothing if the run had none.
func (n *Network) Prepare(row []float32) {
	for c, scaling := range n.message.Scalings {
		plane := len(row) / len(n.message.Scalings)
		scaling.Apply(row[c*plane:][:plane])
	}
}

func shapesOf(tensors []measures.Tensor) (shapes []compress.Shape) {
	for _, t := range tensors {
		shapes = append(shapes, compress.ShapeOf(t.Value.Shape()))
	}
	return shapes
}

func overwrite(tensors []measures.Tensor, flat []float32) {
	for _, t := range tensors {
		flat = flat[copy(t.Floats(), flat):]
	}
}

// neutral returns the statistics that need no code: means of 0 and variances of 1.
func neutral(statistics []measures.Tensor) (flat []float32) {
	for _, t := range statistics {
		value := []float32{0}
		if strings.HasSuffix(t.Name, ".running_var") {
			value[0] = 1
		}
		flat = append(flat, slices.Repeat(value, len(t.Floats()))...)
	}
	return flat
}
