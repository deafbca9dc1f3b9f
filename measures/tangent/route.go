package tangent

import (
	"cmp"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/network/sensitivity"
	"github.com/gengap/gengap/measures"
)

// A Route is a way to the tangent sensitivity.
type Route string

// The routes, in order of preference.
const (
	Closed Route = "closed" // the closed form, for the networks that [Norms] covers
	Exact  Route = "exact"  // a second derivative for each row, feature and output
	Probed Route = "probes" // second derivatives along a few random directions
)

const (
	fewestProbes = 4 // below this, the jackknife leaves a bias that matters
	mostProbes   = 1 << 16

	// exactBudget is the most work, in multiplications, for which the exact route
	// is chosen: a second or two.
	exactBudget = 2e10
)

// filled checks the options, and returns them with the defaults and the route.
func (s Sensitivity) filled(setup measures.Setup) (_ Sensitivity, err error) {
	if err = s.Rows.Fill(measures.DefaultRows); err != nil {
		return s, err
	}
	if s.Probes != 0 {
		s.Route = cmp.Or(s.Route, Probed)
	}
	notClosed := sensitivity.Check(layers.Of(setup))
	switch {
	case s.Route != "" && s.Route != Closed && s.Route != Exact && s.Route != Probed:
		return s, fault.Inputf("route must be closed, exact or probes, not %q", s.Route)
	case s.Probes != 0 && s.Route != Probed:
		return s, fault.Inputf("probes has no effect with route=%s", s.Route)
	case s.Probes != 0 && (s.Probes < fewestProbes || s.Probes > mostProbes):
		return s, fault.Inputf("probes must lie from %d to %d, not %d", fewestProbes, mostProbes, s.Probes)
	case setup.Data.Tokens() > 0:
		return s, measures.NotApplicable("it differentiates by the inputs, and they are tokens")
	case setup.FirstOrderOnly:
		return s, measures.NotApplicable("the network has stock gorgonia ops, which give first derivatives only")
	case s.Route == Closed, s.Route == "" && notClosed == nil:
		s.Route = Closed
		return s, notClosed
	case setup.Params == 0:
		return s, measures.NotApplicable("the network has no parameters")
	case s.Route == "":
		s.Route = routeByCost(setup, s.Rows.Of(setup.Data.Train().Len()))
	}
	if s.Route == Probed {
		s.Probes = cmp.Or(s.Probes, fewestProbes)
	}
	return s, nil
}

// work is a rough count of the multiplications on a route that has been chosen.
func (s Sensitivity) work(setup measures.Setup) float64 {
	rows, features, outputs := s.Rows.Of(setup.Data.Train().Len()), setup.Data.Features(), setup.Data.Outputs()
	products := float64(rows) * float64(features) * float64(outputs)
	switch s.Route {
	case Closed:
		// Each feature and each output is carried through the layers. About a quarter of the weights
		// join two active neurons, and a product in float64 counts twice.
		return float64(rows) * float64(features+outputs) * afterFirstDense(setup) / 2
	case Probed:
		products = float64(probedProducts(rows, outputs, s.Probes))
	}
	return productsWork(setup, products)
}

// productsWork counts the multiplications of some second derivatives, as if at a batch's speed. Each is five passes
// of a single row. Those run at half that speed, and at a fifth through convolutions, whose filters each pass prepares anew.
func productsWork(setup measures.Setup, products float64) float64 {
	slowness := 2.0
	if layers.Of(setup).Any(layers.Layer.Convolution) {
		slowness = 5
	}
	return products * (5*slowness*setup.Multiplications + 30*float64(setup.Params))
}

// afterFirstDense counts the weights of the dense layers but the first, whose Jacobian needs no product.
func afterFirstDense(setup measures.Setup) (weights float64) {
	in := 0
	for _, l := range layers.Of(setup).Only(layers.Layer.Dense) {
		weights += float64(in) * float64(l.Units())
		in = l.Units()
	}
	return weights
}

// routeByCost prefers the exact route where it is quick, or no dearer than probes.
func routeByCost(setup measures.Setup, rows int) Route {
	exact := rows * setup.Data.Features() * setup.Data.Outputs()
	if exact <= probedProducts(rows, setup.Data.Outputs(), fewestProbes) || float64(exact)*productWork(setup) <= exactBudget {
		return Exact
	}
	return Probed
}

// productWork is a rough cost of one second derivative, in multiplications: five
// passes through the network, the handling of the result, and a fixed part.
func productWork(setup measures.Setup) float64 {
	return 5*forwardWork(setup) + 30*float64(setup.Params) + 1e5
}

// forwardWork is the number of multiplications that take one row through the
// network, with a few more for each number that a layer puts out.
func forwardWork(setup measures.Setup) (work float64) {
	for _, l := range layers.Of(setup) {
		each := 8
		switch {
		case l.Dense():
			each += ops.Size(l.InputShape)
		case l.Convolution():
			g, groups := l.Filters()
			each += l.InputShape[0] / groups * g.Taps()
		}
		work += float64(each) * float64(l.Units())
	}
	return work
}
