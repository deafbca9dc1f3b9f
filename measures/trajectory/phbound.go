package trajectory

import (
	"cmp"
	"context"
	"math"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// PHBound is the bound term √((dim + ln(1/δ))/n), where dim is what [PHDim] gives
// for the same options and n counts the training rows. The theorems' mutual
// information, constant and logarithms of n are missing, so it bounds nothing. Its
// key carries the metric, as in ph_bound/euclidean. Zero values mean defaults.
type PHBound struct {
	Window int             `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Metric measures.Metric `help:"the distance between iterates: euclidean (default), loss or error"`
	Rows   measures.Count  `help:"the training rows behind the loss and error metrics, or all (default 2000)"`
	Delta  float64         `help:"the probability δ that the theorem may fail (default 0.05)"`
	Alpha  float64         `help:"as for ph_dim (default 1)"`
	Draws  int             `help:"as for ph_dim (default 5)"`
	Sizes  int             `help:"as for ph_dim (default 20)"`
	From   float64         `help:"as for ph_dim (default 0.2)"`
	To     float64         `help:"as for ph_dim (default 1)"`
}

const defaultDelta = 0.05

// Name returns ph_bound.
func (PHBound) Name() string { return "ph_bound" }

// Plan checks the options, and asks for the window.
func (b PHBound) Plan(s measures.Setup) (measures.Plan, error) {
	b.Window = sizeOf(b.Window, s)
	p, err := b.dimension().filled()
	if err != nil {
		return measures.Plan{}, err
	}
	if delta := cmp.Or(b.Delta, defaultDelta); 0 < delta && delta < 1 {
		return planWindow(s, PHBound{p.Window, p.Metric, p.Rows, delta, p.Alpha, p.Draws, p.Sizes, p.From, p.To})
	}
	return measures.Plan{}, fault.Inputf("delta must lie between 0 and 1, not %g", b.Delta)
}

// Measure returns the term for the window that ends at the view's step.
func (b PHBound) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, b, v)
}

func (b PHBound) dimension() PHDim {
	return PHDim{b.Window, b.Metric, b.Rows, b.Alpha, b.Draws, b.Sizes, b.From, b.To}
}

func (b PHBound) window() measures.Window { return b.dimension().window() }

func (b PHBound) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	dimension, err := b.dimension().ofPoints(ctx, of)
	if err != nil {
		return nil, err
	}
	n := float64(of.trainRows)
	delta := cmp.Or(b.Delta, defaultDelta)
	term := math.Sqrt((dimension[0].Number - math.Log(delta)) / n)
	return []measures.Value{{
		Key: of.key, Number: term, StdErr: dimension[0].StdErr / (2 * n * term),
		Kind: measures.BoundTerm, On: measures.OnGap, Delta: delta,
		Note: "missing: the mutual information between the trajectory and the data, the constant, and logarithms of n",
	}}, nil
}
