package layers

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// CheckDescribed declines a network with a ready layer that has no properties, such as attention or one for
// ODEs. Most of such a network's gain lies outside its linear layers, whose norms
// alone would mislead. A user's own ops are let through, and each measure decides about them.
func (g Graph) CheckDescribed() error {
	return g.Require(func(l Layer) bool { return l.Known() || l.Custom() },
		"it is for networks of dense layers and convolutions, and does not know the layer %s")
}

// Folded returns a copy of the graph in which each normalisation is folded into a linear layer, its Host.
// That is the layer whose output reaches it and nothing else. One that has no such layer, as after an
// activation or a sum, becomes a linear layer itself, with a diagonal matrix.
//
// A normalisation without a scale is also folded through max-pooling: its gain a is positive,
// so a·max(u, v) + c = max(a·u + c, a·v + c). One with a scale is not, since that may be negative.
func (g Graph) Folded() Graph {
	g = slices.Clone(g)
	readers := map[int]int{}
	behindPool := map[int]bool{} // the normalisations that have a max-pooling between them and their Host
	for _, l := range g {
		for _, from := range l.From {
			readers[from]++
		}
	}
	for i := range g {
		l := &g[i]
		if !l.IsNormalisation() {
			continue
		}
		from, pooled := l.From[0], false
		alone := func() bool { return from != Input && readers[from] == 1 }
		for alone() && (g[from].Identity || g[from].IsMaxPool() && !g[from].Pool.Global && l.FixedScale()) {
			from, pooled = g[from].From[0], pooled || g[from].IsMaxPool()
		}
		switch {
		case alone() && g[from].IsLinear():
			l.Host, behindPool[i] = from, pooled
		case alone() && g[from].IsNormalisation() && !pooled && (!behindPool[from] || l.FixedScale()):
			l.Host, behindPool[i] = g[from].Host, behindPool[from]
		default:
			l.Host, l.Properties = i, diagonal(l.Properties)
		}
		if !l.FixedScale() {
			g[l.Host].scaled = true
		}
	}
	return g
}

// Learnt reports whether a layer of a Folded graph is linear, and has trained weights: its own, or the scale of a normalisation.
func (l Layer) Learnt() bool { return l.Trained() || l.scaled }

// FixedScale reports whether the layer is a normalisation that has a shift and no scale.
func (l Layer) FixedScale() bool {
	n, _ := l.Options.(nn.BatchNorm)
	return n.NoScale
}

// diagonal describes a normalisation as a linear layer, with a group for each channel.
func diagonal(normalisation kind.Properties) kind.Properties {
	operator := func(s kind.Settings, input []int, p kind.Parameters) (linear.Operator, error) {
		in := linear.ImageOf(input)
		n, err := normalisation.Normalisation(s, in.Channels, p)
		if err != nil {
			return linear.Operator{}, err
		}
		if slices.ContainsFunc(n.StdDev, func(s float64) bool { return !(s > 0) }) {
			return linear.Operator{}, measures.Undefined("a normalisation holds a negative variance")
		}
		o := linear.Grouped(in, in.Channels, in.Channels, ops.Square(1, 1, 0), slices.Repeat([]float64{1}, in.Channels))
		fold(&o, n)
		return o, nil
	}
	return kind.Properties{Linear: &kind.Linear{Operator: operator}}
}

// OperatorNames returns the names of the linear layers of the Folded graph, in order. The error matches
// [measures.ErrNotApplicable] if none of them is trained, or as for CheckDescribed.
func (g Graph) OperatorNames() ([]string, error) {
	if err := g.CheckDescribed(); err != nil {
		return nil, err
	}
	if !g.Any(Layer.Trained) {
		return nil, measures.NotApplicable("the network has no dense or convolutional layer")
	}
	return g.Folded().Only(Layer.IsLinear).Names(), nil
}

// Operators returns the operator of each linear layer of the Folded graph, with the normalisations folded in.
// The errors are those of OperatorNames and Load.
func (g Graph) Operators(weights, statistics []measures.Tensor) ([]linear.Operator, error) {
	if _, err := g.OperatorNames(); err != nil {
		return nil, err
	}
	g, err := g.LoadFolded(weights, statistics)
	var operators []linear.Operator
	for _, l := range g.Only(Layer.IsLinear) {
		operators = append(operators, l.Operator)
	}
	return operators, err
}

// LoadFolded is Load for the Folded graph. Each Host's Operator then has its normalisations in it.
func (g Graph) LoadFolded(weights, statistics []measures.Tensor) (Graph, error) {
	g, err := g.Folded().Load(weights, statistics)
	for _, l := range g {
		if l.IsNormalisation() {
			fold(&g[l.Host].Operator, l.Norm)
		}
	}
	return g, err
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
