package bounds

import (
	"math"
	"path"
	"sort"
	"strings"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// A stage is a layer that branches on the signs of polynomials in the parameters,
// once the branches of all earlier stages are fixed.
type stage struct {
	tests  float64 // the signs that it takes for one row
	params float64 // the variables of those polynomials
	degree float64
}

// A growth bounds the number of patterns of errors that an architecture can make,
// by the argument of Bartlett, Harvey, Liaw and Mehrabian.
type growth []stage

// checkPiecewiseLinear declines the architectures that a growth does not describe.
func checkPiecewiseLinear(g layers.Graph) error {
	return g.Require(layers.Layer.PiecewiseLinear, "it needs a piecewise-linear network, and %s is not known to be so")
}

func growthOf(s measures.Setup, weights []measures.Tensor) (g growth) {
	sizes := map[string]float64{}
	for _, t := range weights {
		sizes[strings.TrimSuffix(t.Name, path.Ext(t.Name))] += float64(len(t.Floats()))
	}
	graph := graphOf(s)
	for _, l := range graph {
		if l.FixedScale() && (l.IsLinear() || !graph[l.Host].Trained()) {
			sizes[l.Name] *= 2 // no weights can take up its gains, which come from the rows
		}
	}
	var params, degree float64
	for _, l := range graph {
		switch units := float64(l.Units() * max(1, s.Views)); {
		case sizes[l.Name] > 0:
			params += sizes[l.Name]
			degree++
		case l.IsActivation():
			g = append(g, stage{units * float64(len(l.Function.Kinks())), params, degree})
		case l.IsMaxPool():
			window := float64(l.Window().Len())
			g = append(g, stage{units * window * (window - 1) / 2, params, degree})
		}
	}
	return append(g, stage{float64(s.Data.Classes() - 1), params, degree})
}

// logPatterns bounds the logarithm of the number of patterns on some rows. Of m
// polynomials of degree d in w ≤ m variables, there are at most 2(2emd/w)^w sign patterns.
func (g growth) logPatterns(rows float64) (sum float64) {
	for _, s := range g {
		if m := s.tests * rows; m < s.params {
			sum += m * math.Ln2
		} else if s.params > 0 {
			sum += min(m*math.Ln2, math.Ln2+s.params*math.Log(2*math.E*m*s.degree/s.params))
		}
	}
	return sum
}

// dimension bounds the VC dimension: one row more cannot be shattered.
func (g growth) dimension() int {
	tooMany := func(rows int) bool { return g.logPatterns(float64(rows)) < float64(rows)*math.Ln2*(1-1e-12) }
	limit := 1
	for !tooMany(limit) {
		limit *= 2
	}
	return sort.Search(limit, tooMany) - 1
}

// massart bounds the Rademacher complexity of vectors of n signs, given the logarithm of their number.
func massart(logCount, n float64) float64 { return math.Sqrt(2 * min(logCount, n*math.Ln2) / n) }
