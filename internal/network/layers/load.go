package layers

import (
	"slices"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// Load returns a copy of the graph with the numbers of a view's weights and statistics. It also
// finds the shapes that a list written by hand leaves out. The error matches
// [measures.ErrUndefined] if a number is not finite.
func (g Graph) Load(weights, statistics []measures.Tensor) (Graph, error) {
	g = slices.Clone(g)
	tensors := slices.Concat(weights, statistics)
	for i := range g {
		l := &g[i]
		if l.InputShape == nil && l.From[0] != Input {
			l.InputShape = g[l.From[0]].Shape
		}
		shape, err := l.load(parameters{tensors, l.Name})
		if err != nil {
			return nil, err
		}
		if l.Shape == nil {
			l.Shape = shape
		}
	}
	return g, nil
}

// load reads the layer's numbers, and returns the shape of its output if that is known.
func (l *Layer) load(p parameters) (shape []int, err error) {
	if err := l.checkWindow(); err != nil {
		return nil, err
	}
	switch {
	case l.IsLinear():
		l.Operator, err = l.Linear.Operator(l.settings(), l.InputShape, p)
		l.Operator.Name = l.Name
		if out := l.Operator.Out; l.Operator.IsConv {
			return []int{out.Channels, out.Height, out.Width}, err
		}
		return []int{l.Operator.Out.Len()}, err
	case l.IsNormalisation():
		l.Norm, err = l.Normalisation(l.settings(), linear.ImageOf(l.InputShape).Channels, p)
		if slices.ContainsFunc(l.Norm.StdDev, func(s float64) bool { return !(s > 0) }) {
			err = measures.Undefined("%s holds a negative variance", l.Name)
		}
		return l.InputShape, err
	case l.Pool != nil && l.Pool.Global:
		return l.InputShape[:1], nil
	case l.Pool != nil:
		out := l.Window().Out()
		return []int{out.Channels, out.Height, out.Width}, nil
	case l.Identity, l.IsActivation(), l.Sum:
		return l.InputShape, nil
	}
	return nil, nil
}

// checkWindow refuses a convolution or a pooling that cannot slide over its input.
func (l *Layer) checkWindow() error {
	if !l.Convolution() && l.Pool == nil {
		return nil
	}
	if len(l.InputShape) != 3 {
		return fault.Inputf("%s takes images, and its input is a flat row of numbers", l.Name)
	}
	if l.Pool != nil && l.Pool.Global {
		return nil
	}
	var g ops.Geometry
	if l.Convolution() {
		g, _ = l.Filters()
	} else {
		g = l.Window().Geometry
	}
	if l.Pool != nil && g.Sensible() {
		g = l.Window().Covering(l.InputShape[1], l.InputShape[2])
	}
	if !g.Sensible() || !g.Fits(l.InputShape[1], l.InputShape[2]) || l.Pool != nil && g.Before[0] >= g.Size[0] {
		return fault.Inputf("the window of %s does not fit its input, of shape %v", l.Name, l.InputShape)
	}
	return nil
}
