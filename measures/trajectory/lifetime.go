package trajectory

import (
	"cmp"
	"context"
	"math"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/numeric/homology/spanning"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// LifetimeSum is Σ (edge length)^α over the minimum spanning tree of a whole
// window (Andreeva et al. 2024). Its key carries the metric, as in
// lifetime_sum/euclidean. Zero values mean defaults.
type LifetimeSum struct {
	Window int             `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Metric measures.Metric `help:"the distance between iterates: euclidean (default), loss or error"`
	Rows   measures.Count  `help:"the training rows behind the loss and error metrics, or all (default 2000)"`
	Alpha  float64         `help:"the power of each edge length (default 1)"`
}

// Name returns lifetime_sum.
func (LifetimeSum) Name() string { return "lifetime_sum" }

// Plan checks the options, and asks for the window.
func (l LifetimeSum) Plan(s measures.Setup) (measures.Plan, error) {
	l.Window = sizeOf(l.Window, s)
	l.Window, l.Metric, l.Rows = withDefaults(l.window())
	l.Alpha = cmp.Or(l.Alpha, 1)
	if err := checkPositive("alpha", l.Alpha); err != nil {
		return measures.Plan{}, err
	}
	return planWindow(s, l)
}

// Measure returns the sum over the tree of the window that ends at the view's step.
func (l LifetimeSum) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, l, v)
}

// OfCloud returns the sum over the tree of any points.
func (l LifetimeSum) OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error) {
	return ofCloud(ctx, l, c)
}

func (l LifetimeSum) window() measures.Window {
	return measures.Window{Size: l.Window, Metric: l.Metric, Rows: l.Rows}
}

func (l LifetimeSum) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	alpha := cmp.Or(l.Alpha, 1)
	if err := cmp.Or(checkPositive("alpha", alpha), ctx.Err(), checkDistances(of.distances)); err != nil {
		return nil, err
	}
	edges := spanning.Minimum(of.distances, nil)
	sum := 0.0
	moved := false
	for _, edge := range edges {
		sum, moved = sum+math.Pow(edge, alpha), moved || edge > 0
	}
	if !moved {
		return nil, errFrozen
	}
	if !kernel.Finite(sum) || sum == 0 {
		return nil, measures.Undefined("the sum is beyond the range of float64 at alpha = %g", alpha)
	}
	return []measures.Value{{Key: of.key, Number: sum, Details: []measures.Detail{treeDetail(edges)}}}, nil
}

func treeDetail(edges []float64) measures.Detail { return detail.List(detail.Tree, "length", edges) }
