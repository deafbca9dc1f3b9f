package trajectory

import (
	"cmp"
	"context"

	"github.com/gengap/gengap/measures"
)

// StepLength is the mean distance from one iterate of a window to the next: the
// baseline that a dimension has to beat. Its key carries the metric, as in
// step_length/euclidean. Zero values mean defaults.
type StepLength struct {
	Window int             `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Metric measures.Metric `help:"the distance between iterates: euclidean (default), loss or error"`
	Rows   measures.Count  `help:"the training rows behind the loss and error metrics, or all (default 2000)"`
}

// Name returns step_length.
func (StepLength) Name() string { return "step_length" }

// Plan checks the options, and asks for the window.
func (l StepLength) Plan(s measures.Setup) (measures.Plan, error) {
	l.Window = sizeOf(l.Window, s)
	l.Window, l.Metric, l.Rows = withDefaults(l.window())
	return planWindow(s, l)
}

// Measure returns the mean step of the window that ends at the view's step.
func (l StepLength) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, l, v)
}

// OfCloud returns the mean step of points in their given order.
func (l StepLength) OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error) {
	return ofCloud(ctx, l, c)
}

func (l StepLength) window() measures.Window {
	return measures.Window{Size: l.Window, Metric: l.Metric, Rows: l.Rows}
}

func (StepLength) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	if err := cmp.Or(ctx.Err(), checkDistances(of.distances)); err != nil {
		return nil, err
	}
	steps := of.distances.SymmetricDim() - 1
	if steps == 0 {
		return nil, measures.Undefined("one point makes no step")
	}
	mean := 0.0
	for i := range steps {
		mean += of.distances.At(i, i+1) / float64(steps)
	}
	return []measures.Value{{Key: of.key, Number: mean}}, nil
}
