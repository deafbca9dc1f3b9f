// Package layers is the float64 model of a network in evaluation mode, on which measures do
// their mathematics.
//
// A Graph joins the list of layers that a measure is shown with the properties of their kinds.
// A measure's Plan calls Require for the properties that it needs. Load then adds the numbers.
package layers

import (
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// A Graph is a network's layers, each after those that it reads. The last gives the output.
type Graph []Layer

// A Layer is one node of a Graph.
type Layer struct {
	measures.Layer
	kind.Properties

	Index      int             // in the graph
	From       []int           // the indices of the layers that it reads, or Input
	InputShape []int           // of the first of those
	Function   kind.Activation // of an activation
	Host       int             // of a normalisation in a Folded graph: the index of the layer that it is folded into
	scaled     bool            // of a linear layer in a Folded graph: it holds the trained scale of a normalisation

	// Load sets the next two.
	Operator linear.Operator    // of a linear layer
	Norm     kind.Normalisation // of a normalisation
}

// Input is the index that stands for the network's input.
const Input = -1

// Of returns the graph of a run's network.
func Of(s measures.Setup) Graph {
	if s.Data == nil {
		return New(nil, s.Layers)
	}
	return New(s.Data.Shape(), s.Layers)
}

// OneView is Of without the mean over a run's test views: the network that each view goes through.
func OneView(s measures.Setup) Graph {
	g := Of(s)
	if s.Views > 1 {
		return g[:len(g)-1]
	}
	return g
}

// New returns the graph of some layers, for inputs of a shape, which is nil if it is unknown.
// A layer whose inputs do not suit its kind gets no properties, so that it is declined.
func New(input []int, described []measures.Layer) Graph {
	g := make(Graph, len(described))
	indices := map[string]int{measures.Input: Input}
	for i, d := range described {
		l := Layer{Layer: d, Properties: kind.Of(string(d.Kind)), Index: i, InputShape: input}
		for _, name := range d.Inputs {
			if from, ok := indices[name]; ok {
				l.From = append(l.From, from)
			}
		}
		if len(l.From) < len(d.Inputs) || (l.Join() || l.Product) != (len(l.From) > 1) || l.Concat && l.Shape == nil {
			l.Properties = kind.Properties{}
		}
		if l.From == nil {
			l.From = []int{i - 1}
		}
		if l.From[0] != Input {
			l.InputShape = g[l.From[0]].Shape
		}
		if l.Activation != nil {
			l.Function = l.Activation(l.settings())
		}
		g[i] = l
		indices[d.Name] = i
	}
	return g
}

// Require returns an error that matches [measures.ErrNotApplicable] unless every layer has a
// property. The format has one %s, for the name of the first layer that lacks it.
func (g Graph) Require(property func(Layer) bool, format string) error {
	for _, l := range g {
		if !property(l) {
			return measures.NotApplicable(format, l.Name)
		}
	}
	return nil
}

// Any reports whether some layer has a property.
func (g Graph) Any(property func(Layer) bool) bool { return slices.ContainsFunc(g, property) }

// Chain reports whether each layer reads the one before it, and no other.
func (g Graph) Chain() bool { return !g.Any(func(l Layer) bool { return !l.Chained() }) }

// Only returns the graph of the layers that have a property. What read one of the others now
// reads that layer's first input.
func (g Graph) Only(property func(Layer) bool) (kept Graph) {
	moved := map[int]int{Input: Input}
	for i, l := range g {
		if !property(l) {
			moved[i] = moved[l.From[0]]
			continue
		}
		l.From = slices.Clone(l.From)
		for k, from := range l.From {
			l.From[k] = moved[from]
		}
		l.Index = len(kept)
		moved[i] = l.Index
		kept = append(kept, l)
	}
	return kept
}

// Without is Only for the layers that lack a property.
func (g Graph) Without(property func(Layer) bool) Graph {
	return g.Only(func(l Layer) bool { return !property(l) })
}

// Names returns the layers' names in order.
func (g Graph) Names() (names []string) {
	for _, l := range g {
		names = append(names, l.Name)
	}
	return names
}

// InputName returns the name of the first layer that l reads, or [measures.Input].
func (g Graph) InputName(l Layer) string {
	if l.From[0] == Input {
		return measures.Input
	}
	return g[l.From[0]].Name
}

// IsIdentity reports whether the layer returns its input, as dropout does.
func (l Layer) IsIdentity() bool { return l.Identity }

// IsLinear reports whether the layer has an Operator.
func (l Layer) IsLinear() bool { return l.Linear != nil }

// IsNormalisation reports whether the layer has a Norm.
func (l Layer) IsNormalisation() bool { return l.Normalisation != nil }

// IsActivation reports whether the layer has a Function.
func (l Layer) IsActivation() bool { return l.Activation != nil }

// IsMaxPool reports whether the layer keeps the largest value of each window.
func (l Layer) IsMaxPool() bool { return l.Pool != nil && l.Pool.Max }

// Custom reports whether the layer stands for a user's own ops.
func (l Layer) Custom() bool { return l.Kind == measures.Other && l.Options == nil }

// Chained reports whether the layer reads the one before it, and no other.
func (l Layer) Chained() bool { return len(l.From) == 1 && l.From[0] == l.Index-1 }

// Join reports whether the layer combines several inputs linearly, with no weights.
func (l Layer) Join() bool { return l.Sum || l.Concat }

// Affine reports whether the layer's output is known to be an affine function of its inputs.
func (l Layer) Affine() bool {
	return l.Identity || l.IsLinear() || l.IsNormalisation() || l.Join() || l.Pool != nil && !l.Pool.Max
}

// PiecewiseLinear reports whether the layer is known to be affine on each of finitely many pieces.
func (l Layer) PiecewiseLinear() bool {
	return l.Affine() || l.IsMaxPool() || l.Function.Pieces != nil
}

// Lipschitz limits how far a layer without an Operator or a Norm can stretch a Euclidean
// distance. It reports whether a limit is known. For a join, see [Graph.LogGains].
func (l Layer) Lipschitz() (limit float64, known bool) {
	switch {
	case l.Identity, l.Join():
		return 1, true
	case l.Function.Pieces != nil:
		return l.Function.MaxSlope, true
	case l.Function.MaxSlope > 0:
		// A smooth function's steepest slope is found numerically, so it is rounded up.
		return math.Ceil(1000*l.Function.MaxSlope) / 1000, true
	case l.Pool != nil:
		// A pixel is in at most this many windows, and a mean divides by at least its number of pixels.
		w := l.Window()
		windows := math.Ceil(float64(w.Size[0])/float64(w.Stride[0])) * math.Ceil(float64(w.Size[1])/float64(w.Stride[1]))
		if l.Pool.Max {
			return math.Sqrt(windows), true
		}
		return math.Sqrt(windows) / math.Sqrt(slices.Min(l.Divisors())), true
	}
	return math.NaN(), false
}

// Units returns how many numbers the layer puts out for one row.
func (l Layer) Units() int { return ops.Size(l.Shape) }

func (l Layer) settings() kind.Settings {
	return kind.Settings{Slope: l.Slope, Epsilon: l.Epsilon, Size: l.Size, Stride: l.Stride, Pad: l.Pad, Options: l.Options}
}
