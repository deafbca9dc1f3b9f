package trajectory

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/numeric/homology/spanning"
	"github.com/gengap/gengap/measures"
)

// Magnitude is Σβ, where Zβ = 1 and Z_ij = exp(−t·d_ij) over a window's distinct
// iterates: their effective number at the scale t (Andreeva et al. 2024). Its key
// carries the metric, as in magnitude/euclidean, and the part /residual is the
// largest entry of |Zβ − 1|. It is undefined if, at the default scale, it only
// counts the iterates. Zero values mean defaults.
type Magnitude struct {
	Window int             `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Metric measures.Metric `help:"the distance between iterates: euclidean (default), loss or error"`
	Rows   measures.Count  `help:"the training rows behind the loss and error metrics, or all (default 2000)"`
	Scale  float64         `help:"t, by which every distance is multiplied (default √n, for n training rows)"`
}

// PositiveMagnitude is Σ max(β, 0), for the β of [Magnitude].
type PositiveMagnitude Magnitude

// A magnitude tends to the number of distinct points as the scale grows. From the first of these fractions of that
// number it gets a note, and from the second, at the default scale, it is undefined.
const (
	saturatedFraction = 0.9
	countingFraction  = 0.99
)

// Name returns magnitude.
func (Magnitude) Name() string { return "magnitude" }

// Plan checks the options, and asks for the window.
func (m Magnitude) Plan(s measures.Setup) (measures.Plan, error) {
	m, err := m.filled(s)
	if err != nil {
		return measures.Plan{}, err
	}
	return planWindow(s, m, "residual")
}

// Measure returns the magnitude of the window that ends at the view's step.
func (m Magnitude) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, m, v)
}

// OfCloud returns the magnitude of any points.
func (m Magnitude) OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error) {
	return ofCloud(ctx, m, c)
}

func (m Magnitude) window() measures.Window {
	return measures.Window{Size: m.Window, Metric: m.Metric, Rows: m.Rows}
}

func (m Magnitude) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	return m.sum(ctx, of, math.Inf(-1))
}

// Name returns positive_magnitude.
func (PositiveMagnitude) Name() string { return "positive_magnitude" }

// Plan checks the options, and asks for the window.
func (p PositiveMagnitude) Plan(s measures.Setup) (measures.Plan, error) {
	m, err := Magnitude(p).filled(s)
	if err != nil {
		return measures.Plan{}, err
	}
	return planWindow(s, PositiveMagnitude(m), "residual")
}

// Measure returns the positive magnitude of the window that ends at the view's step.
func (p PositiveMagnitude) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, p, v)
}

// OfCloud returns the positive magnitude of any points.
func (p PositiveMagnitude) OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error) {
	return ofCloud(ctx, p, c)
}

func (p PositiveMagnitude) window() measures.Window { return Magnitude(p).window() }

func (p PositiveMagnitude) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	return Magnitude(p).sum(ctx, of, 0)
}

func (m Magnitude) filled(s measures.Setup) (Magnitude, error) {
	m.Window = sizeOf(m.Window, s)
	m.Window, m.Metric, m.Rows = withDefaults(m.window())
	if s.Data != nil {
		m.Scale = m.scaleFor(s.Data.Train().Len())
	}
	return m, checkPositive("scale", cmp.Or(m.Scale, 1))
}

func (m Magnitude) scaleFor(trainRows int) float64 {
	return cmp.Or(m.Scale, math.Sqrt(float64(trainRows)))
}

// sum returns Σ max(β, floor), and the residual.
func (m Magnitude) sum(ctx context.Context, of points, floor float64) ([]measures.Value, error) {
	if err := checkPositive("scale", cmp.Or(m.Scale, 1)); err != nil {
		return nil, err
	}
	scale := m.scaleFor(of.trainRows)
	weights, residual, err := weighting(ctx, of.distances, scale, of.threads)
	if err != nil {
		return nil, err
	}
	sum := 0.0
	for _, weight := range weights {
		sum += max(weight, floor)
	}
	if m.Scale == 0 && sum >= countingFraction*float64(len(weights)) {
		// Only the default scale is refused. The suggested scale is 1/(the mean edge of the spanning tree), at which
		// neighbours have a similarity of about 1/e.
		edge := stat.Mean(spanning.Minimum(of.distances, distinct(of.distances, 0)), nil)
		return nil, measures.Undefined("at the default scale of %.4g it is %.6g, and only counts the %d distinct points; try scale=%.1g",
			scale, sum, len(weights), 1/edge)
	}
	note := fmt.Sprintf("%d of %d points are distinct at scale %.4g", len(weights), of.distances.SymmetricDim(), scale)
	if len(weights) > 1 && sum >= saturatedFraction*float64(len(weights)) {
		note = "saturated, so take a smaller scale: " + note
	}
	return []measures.Value{{Key: of.key, Number: sum, Note: note}, {Key: of.key + "/residual", Number: residual}}, nil
}
