package trajectory

import (
	"cmp"
	"context"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// PHDim is the persistent-homology dimension of a window (Birdal et al. 2021;
// Dupuis et al. 2023 for the loss metric), as estimated by [Dimension]. Its key
// is ph_dim/euclidean, ph_dim/loss or ph_dim/error. Zero values mean defaults.
type PHDim struct {
	Window int             `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Metric measures.Metric `help:"the distance between iterates: euclidean (default), loss or error"`
	Rows   measures.Count  `help:"the training rows behind the loss and error metrics, or all (default 2000)"`
	Alpha  float64         `help:"the power of each edge length; no dimension below it can be resolved (default 1)"`
	Draws  int             `help:"how many subsets to draw for each size (default 5; the papers draw 1)"`
	Sizes  int             `help:"how many evenly spaced subset sizes to fit (default 20)"`
	From   float64         `help:"the smallest subset size, as a fraction of the window (default 0.2)"`
	To     float64         `help:"the exclusive upper end of the subset sizes, as a fraction of the window (default 1)"`
}

// mostRepeats bounds Draws and Sizes, far beyond any gain in precision.
const mostRepeats = 1000

// Name returns ph_dim.
func (PHDim) Name() string { return "ph_dim" }

// Plan checks the options, and asks for the window.
func (p PHDim) Plan(s measures.Setup) (measures.Plan, error) {
	p.Window = sizeOf(p.Window, s)
	p, err := p.filled()
	if err != nil {
		return measures.Plan{}, err
	}
	return planWindow(s, p)
}

// Measure returns the dimension of the window that ends at the view's step.
func (p PHDim) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, p, v)
}

// OfCloud returns the dimension of any points.
func (p PHDim) OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error) {
	return ofCloud(ctx, p, c)
}

func (p PHDim) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	p, err := p.filled()
	if err != nil {
		return nil, err
	}
	f, err := growTrees(ctx, of.distances, p, of.random(p.Name()), of.threads)
	if err != nil {
		return nil, err
	}
	details := []measures.Detail{f.detail(p), treeDetail(f.tree)}
	v, err := f.value(of, p.Alpha)
	if err != nil {
		return []measures.Value{{Key: of.key, Undefined: err.Error(), Details: details}}, err
	}
	v.Key, v.Details = of.key, details
	return []measures.Value{v}, nil
}

func (p PHDim) window() measures.Window {
	return measures.Window{Size: p.Window, Metric: p.Metric, Rows: p.Rows}
}

// filled returns the options with their defaults, and checks those of the fit.
func (p PHDim) filled() (PHDim, error) {
	p.Window, p.Metric, p.Rows = withDefaults(p.window())
	p.Alpha, p.Draws, p.Sizes = cmp.Or(p.Alpha, 1), cmp.Or(p.Draws, 5), cmp.Or(p.Sizes, 20)
	p.From, p.To = cmp.Or(p.From, 0.2), cmp.Or(p.To, 1)
	switch {
	case p.Draws < 1 || p.Draws > mostRepeats:
		return p, fault.Inputf("draws must be from 1 to %d, not %d", mostRepeats, p.Draws)
	case p.Sizes < fewestSizes || p.Sizes > mostRepeats:
		return p, fault.Inputf("sizes must be from %d to %d, not %d", fewestSizes, mostRepeats, p.Sizes)
	case 0 < p.From && p.From < p.To && p.To <= 1:
		return p, checkPositive("alpha", p.Alpha)
	}
	return p, fault.Inputf("the subset sizes need 0 < from < to ≤ 1, not from=%g and to=%g", p.From, p.To)
}
