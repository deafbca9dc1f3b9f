package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/network/params"
	"github.com/gengap/gengap/measures"
)

// Names returns those of the dense and convolutional layers, in order. The error
// matches [measures.ErrNotApplicable] if there is none, if a batch normalisation
// has no such layer before it to be folded into, or as for CheckStatic.
func Names(s measures.Setup) (names []string, err error) {
	if _, err := Folded(s); err != nil {
		return nil, err
	}
	for _, layer := range s.Layers {
		if IsWeighted(layer) {
			names = append(names, layer.Name)
		}
	}
	if names == nil {
		return nil, measures.NotApplicable("the network has no dense or convolutional layer")
	}
	return names, nil
}

// CheckStatic declines a network with a layer for sequences or ODEs. Most of such a
// network's gain lies outside its dense layers, whose norms alone would mislead.
func CheckStatic(s measures.Setup) error {
	for _, layer := range s.Layers {
		if layer.Kind == measures.Other && layer.Options != nil {
			return measures.NotApplicable("it is for dense and convolutional networks, not for sequence models or neural ODEs")
		}
	}
	return nil
}

// IsWeighted reports whether a layer is dense or convolutional.
func IsWeighted(l measures.Layer) bool { return l.Kind == measures.Dense || l.Kind == measures.Conv }

// Folded returns the set of layers that are merged with a batch normalisation after
// them. The error matches [measures.ErrNotApplicable] if one cannot be folded, or as for CheckStatic.
func Folded(s measures.Setup) (map[string]bool, error) {
	if err := CheckStatic(s); err != nil {
		return nil, err
	}
	skips, folded := map[string]bool{}, map[string]bool{}
	for _, layer := range s.Layers {
		skips[layer.From] = layer.From != ""
	}
	open := "" // the layer whose output only dropout has read so far, if it can take a fold
	for _, layer := range s.Layers {
		switch {
		case layer.Kind == measures.BatchNorm && open == "":
			return nil, measures.NotApplicable("%s cannot be folded: no dense or convolutional layer feeds it alone", layer.Name)
		case layer.Kind == measures.BatchNorm:
			folded[open], open = true, layer.Name
		case IsWeighted(layer):
			open = layer.Name
		case layer.Kind != measures.Dropout:
			open = ""
		}
		if skips[layer.Name] {
			open = ""
		}
	}
	return folded, nil
}

// Layers returns the operator of each layer that Names lists, given a view's weights
// and statistics. With nil statistics, batch normalisation is left out and not folded.
// The error matches [measures.ErrUndefined] if a number is not finite.
func Layers(s measures.Setup, weights, statistics []measures.Tensor) (operators []Operator, err error) {
	if _, err := Names(s); err != nil {
		return nil, err
	}
	input := s.Data.Shape()
	for _, layer := range s.Layers {
		switch {
		case IsWeighted(layer):
			var o Operator
			o, err = operatorOf(layer, input, weights)
			operators = append(operators, o)
		case layer.Kind == measures.BatchNorm && statistics != nil:
			err = operators[len(operators)-1].fold(layer, slices.Concat(weights, statistics))
		}
		if err != nil {
			return nil, err
		}
		input = layer.Shape
	}
	return operators, nil
}

// ImageOf returns the image of a layer's shape. A flat row has one pixel.
func ImageOf(shape []int) Image {
	if len(shape) == 3 {
		return Image{shape[0], shape[1], shape[2]}
	}
	image := Image{1, 1, 1}
	for _, side := range shape {
		image.Channels *= side
	}
	return image
}

func operatorOf(layer measures.Layer, input []int, weights []measures.Tensor) (Operator, error) {
	in, out := ImageOf(input), layer.Shape[0]
	o, shape := Dense(out, in.Len(), nil), []int{out, in.Len()}
	if layer.Kind == measures.Conv {
		o, shape = Conv(in, out, layer.Size, layer.Stride, layer.Pad, nil), []int{out, in.Channels, layer.Size, layer.Size}
	}
	weight, bias, err := params.Layer(weights, layer.Name, shape...)
	o.Name, o.Weight, o.Bias = layer.Name, weight.Data, bias
	return o, err
}

// fold composes the operator with y ↦ scale·(y − mean)/√(variance + ε) + shift.
func (o *Operator) fold(norm measures.Layer, tensors []measures.Tensor) error {
	var parts [4][]float64
	for i, part := range []string{".weight", ".bias", ".running_mean", ".running_var"} {
		array, err := params.Get(tensors, norm.Name+part, o.Out.Channels)
		if err != nil {
			return err
		}
		parts[i] = array.Data
	}
	scale, shift, mean, variance := parts[0], parts[1], parts[2], parts[3]
	if o.Bias == nil {
		o.Bias = make([]float64, o.Out.Channels)
	}
	depth := len(o.Weight) / o.Out.Channels
	for c := range o.Bias {
		if !(variance[c]+norm.Epsilon > 0) {
			return measures.Undefined("%s holds a negative variance", norm.Name)
		}
		gain := scale[c] / math.Sqrt(variance[c]+norm.Epsilon)
		floats.Scale(gain, o.Weight[c*depth:][:depth])
		o.Bias[c] = gain*(o.Bias[c]-mean[c]) + shift[c]
	}
	return nil
}
