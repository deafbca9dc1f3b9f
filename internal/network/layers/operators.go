package layers

import (
	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// CheckDescribed declines a network with a ready layer that has no properties, such as one for
// sequences or ODEs. Most of such a network's gain lies outside its linear layers, whose norms
// alone would mislead. A user's own ops are let through, and each measure decides about them.
func (g Graph) CheckDescribed() error {
	return g.Require(func(l Layer) bool { return l.Known() || l.Custom() },
		"it is for dense and convolutional networks, not for sequence models or neural ODEs, and it does not know the layer %s")
}

// Folded returns the set of layers that are merged with a normalisation after them. The error
// matches [measures.ErrNotApplicable] if one cannot be folded, or as for CheckDescribed.
func (g Graph) Folded() (map[string]bool, error) {
	if err := g.CheckDescribed(); err != nil {
		return nil, err
	}
	g = g.Without(Layer.IsIdentity)
	readers := map[int]int{}
	for _, l := range g {
		for _, from := range l.From {
			readers[from]++
		}
	}
	folded := map[string]bool{}
	for _, l := range g {
		if !l.IsNormalisation() {
			continue
		}
		from := l.From[0]
		if from == Input || readers[from] > 1 || !g[from].IsLinear() && !g[from].IsNormalisation() {
			return nil, measures.NotApplicable("%s cannot be folded: no dense or convolutional layer feeds it alone", l.Name)
		}
		folded[g[from].Name] = true
	}
	return folded, nil
}

// OperatorNames returns the names of the linear layers in order. The error matches
// [measures.ErrNotApplicable] if none of them is trained, or as for Folded.
func (g Graph) OperatorNames() ([]string, error) {
	if _, err := g.Folded(); err != nil {
		return nil, err
	}
	if !g.Any(Layer.Trained) {
		return nil, measures.NotApplicable("the network has no dense or convolutional layer")
	}
	return g.Only(Layer.IsLinear).Names(), nil
}

// Operators returns the operator of each linear layer, with the normalisations folded in.
// The errors are those of OperatorNames and Load.
func (g Graph) Operators(weights, statistics []measures.Tensor) ([]linear.Operator, error) {
	if _, err := g.OperatorNames(); err != nil {
		return nil, err
	}
	g, err := g.Load(weights, statistics)
	if err != nil {
		return nil, err
	}
	var operators []linear.Operator
	source := make([]int, len(g)) // the operator whose output a layer gives, if it can take a fold
	for i, l := range g {
		switch {
		case l.IsLinear():
			source[i] = len(operators)
			operators = append(operators, l.Operator)
		case l.IsNormalisation():
			source[i] = source[l.From[0]]
			fold(&operators[source[i]], l.Norm)
		case l.Identity && l.From[0] != Input:
			source[i] = source[l.From[0]]
		}
	}
	return operators, nil
}

// fold composes an operator with the normalisation of its output, in place.
func fold(o *linear.Operator, n kind.Normalisation) {
	if o.Bias == nil {
		o.Bias = make([]float64, o.Out.Channels)
	}
	depth := len(o.Weight) / o.Out.Channels
	for c := range o.Bias {
		gain := n.Scale[c] / n.StdDev[c]
		floats.Scale(gain, o.Weight[c*depth:][:depth])
		o.Bias[c] = gain*(o.Bias[c]-n.Mean[c]) + n.Shift[c]
	}
}
