// Package sensitivity gives the tangent sensitivity S(x) = ∂²f/∂θ∂x of a
// piecewise-linear MLP in closed form, in float64, and that of any other network
// from its products with directions.
//
// With δ = ∂f/∂(a dense layer's output) and J = ∂(its input)/∂x, the layer's
// share of S is δ[o]·J[i,j], of squared norm ‖δ‖²‖J‖². Biases have no share. At a
// kink the derivative is the one from below, as in PyTorch.
package sensitivity

import (
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/params"
	"github.com/gengap/gengap/measures"
)

type matrix = kernel.Matrix[float64]

// A network is a chain of blocks in evaluation mode.
type network []block

// A block is a dense layer, and the stages that follow it neuron by neuron.
type block struct {
	name   string
	weight matrix    // [out, in]
	bias   []float64 // nil if there is none
	stages []stage
}

// A stage is a rectifier, or else a batch normalisation: scale·(z − mean)/deviation + shift.
type stage struct {
	slope                         float64 // of a rectifier, below zero
	scale, shift, mean, deviation []float64
}

// Check returns an error that matches [measures.ErrNotApplicable] unless the
// closed form holds: the layers are dense ones, each followed by any rectifiers
// and batch normalisations, with dropout anywhere.
func Check(layers []measures.Layer) error {
	dense := false
	for _, l := range layers {
		switch l.Kind {
		case measures.Dropout:
		case measures.Dense:
			dense = true
		case measures.ReLU, measures.LeakyReLU, measures.BatchNorm:
			if !dense {
				return measures.NotApplicable("the closed form needs a dense layer first, not %s", l.Name)
			}
		default:
			return measures.NotApplicable("the closed form is for piecewise-linear MLPs, and %s rules it out", l.Name)
		}
	}
	if !dense {
		return measures.NotApplicable("the network has no dense layer")
	}
	return nil
}

func newNetwork(layers []measures.Layer, weights, statistics []measures.Tensor) (network, error) {
	if err := Check(layers); err != nil {
		return nil, err
	}
	if err := checkOwners(layers, weights); err != nil {
		return nil, err
	}
	var n network
	width := 0 // of the latest block; any before the first
	for _, l := range layers {
		var next stage
		switch l.Kind {
		case measures.Dropout:
			continue
		case measures.Dense:
			w, bias, err := params.Layer(weights, l.Name, 0, width)
			if err != nil {
				return nil, err
			}
			width = w.Shape[0]
			n = append(n, block{name: l.Name, weight: kernel.RowMajor(w.Data, width, w.Shape[1]), bias: bias})
			continue
		case measures.LeakyReLU:
			next.slope = l.Slope
		case measures.BatchNorm:
			var err error
			if next, err = newNormalisation(l, weights, statistics, width); err != nil {
				return nil, err
			}
		}
		n[len(n)-1].stages = append(n[len(n)-1].stages, next)
	}
	return n, nil
}

// checkOwners refuses a parameter that no layer accounts for, as its share would be missed.
func checkOwners(layers []measures.Layer, weights []measures.Tensor) error {
	for _, t := range weights {
		owns := func(l measures.Layer) bool {
			part, mine := strings.CutPrefix(t.Name, l.Name+".")
			return mine && (part == "weight" || part == "bias") && (l.Kind == measures.Dense || l.Kind == measures.BatchNorm)
		}
		if !slices.ContainsFunc(layers, owns) {
			return measures.NotApplicable("the closed form does not cover the parameter %s", t.Name)
		}
	}
	return nil
}

func newNormalisation(l measures.Layer, weights, statistics []measures.Tensor, width int) (stage, error) {
	tensors := slices.Concat(weights, statistics)
	var vectors [4][]float64
	for i, part := range []string{".weight", ".bias", ".running_mean", ".running_var"} {
		a, err := params.Get(tensors, l.Name+part, width)
		if err != nil {
			return stage{}, err
		}
		vectors[i] = a.Data
	}
	s := stage{scale: vectors[0], shift: vectors[1], mean: vectors[2], deviation: vectors[3]}
	for i, variance := range s.deviation {
		if variance+l.Epsilon <= 0 {
			return stage{}, measures.Undefined("%s has a variance that is not positive", l.Name)
		}
		s.deviation[i] = math.Sqrt(variance + l.Epsilon)
	}
	return s, nil
}

func (n network) features() int { return n[0].weight.Cols }
func (n network) outputs() int  { return n[len(n)-1].weight.Rows }

// appendInput checks a row, and appends it to dst.
func (n network) appendInput(dst []float64, x []float32) ([]float64, error) {
	if len(x) != n.features() {
		return nil, fault.Inputf("a row of %d numbers does not fit %s, which takes %d", len(x), n[0].name, n.features())
	}
	dst, finite := params.Widen(dst, x)
	if !finite {
		return nil, fault.Inputf("a row holds a number that is not finite")
	}
	return dst, nil
}
