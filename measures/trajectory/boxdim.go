package trajectory

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// BoxDim is the box-counting dimension of a window: the least-squares slope of ln N(ε) on ln(1/ε), where N(ε) balls of
// radius ε cover the iterates. Its key includes the metric, as in box_dim/euclidean, and the keys /from and /to give
// the range of ε. Zero values mean defaults.
type BoxDim struct {
	Window int             `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Metric measures.Metric `help:"the distance between iterates: euclidean (default), loss or error"`
	Rows   measures.Count  `help:"the training rows behind the loss and error metrics, or all (default 2000)"`
	From   float64         `help:"the smallest radius (default: that of a cover with one ball for five distinct points)"`
	To     float64         `help:"the largest radius (default: that of a cover with ten balls)"`
}

const (
	fewestBalls   = 10 // a cover with fewer balls shows only the set's outline
	pointsPerBall = 5  // with fewer points to a ball, the count levels off at the number of points
	fittedRadii   = 32
)

// Name returns box_dim.
func (BoxDim) Name() string { return "box_dim" }

// Plan checks the options, and asks for the window.
func (b BoxDim) Plan(s measures.Setup) (measures.Plan, error) {
	b.Window = sizeOf(b.Window, s)
	b.Window, b.Metric, b.Rows = withDefaults(b.window())
	if err := b.check(); err != nil {
		return measures.Plan{}, err
	}
	return planWindow(s, b, "from", "to")
}

// Measure returns the dimension of the window that ends at the view's step.
func (b BoxDim) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return ofWindow(ctx, b, v)
}

// OfCloud returns the dimension of any points.
func (b BoxDim) OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error) {
	return ofCloud(ctx, b, c)
}

func (b BoxDim) window() measures.Window {
	return measures.Window{Size: b.Window, Metric: b.Metric, Rows: b.Rows}
}

func (b BoxDim) check() error {
	if b.To > 0 && b.From >= b.To {
		return fault.Inputf("the radii need from < to, not from=%g and to=%g", b.From, b.To)
	}
	return cmp.Or(checkPositive("from", cmp.Or(b.From, 1)), checkPositive("to", cmp.Or(b.To, 1)))
}

func (b BoxDim) ofPoints(ctx context.Context, of points) ([]measures.Value, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	radii, err := coverRadii(ctx, of.distances)
	if err != nil {
		return nil, err
	}
	from, to, err := b.fittedRange(radii)
	if err != nil {
		return nil, err
	}
	logScales, logBalls := make([]float64, fittedRadii), make([]float64, fittedRadii)
	epsilons := floats.LogSpan(make([]float64, fittedRadii), from, to)
	epsilons[0], epsilons[fittedRadii-1] = from, to // unrounded, as the count may jump just there
	for i, epsilon := range epsilons {
		logScales[i] = -math.Log(epsilon)
		logBalls[i] = math.Log(float64(ballsAt(radii, epsilon)))
	}
	slope, stdErr := fitSlope(logScales, logBalls)
	cover := coverDetail(radii, epsilons)
	cover.Facts = map[string]float64{"slope": slope, "intercept": stat.Mean(logBalls, nil) - slope*stat.Mean(logScales, nil)}
	stdErr = math.Hypot(stdErr, coverBias(slope, ballsAt(radii, to), ballsAt(radii, from)))
	note := "it reads low, and the ± covers the known bias over this range of radii"
	if most := ballsAt(radii, from); 2*most > len(radii) || to >= radii[0] {
		note = "the range reaches radii where one ball covers all, or most points have their own: the slope is too low"
	}
	return []measures.Value{
		{Key: of.key, Number: slope, StdErr: stdErr, Note: note, Details: []measures.Detail{cover}},
		{Key: of.key + "/from", Number: from},
		{Key: of.key + "/to", Number: to},
	}, nil
}

// coverDetail counts the balls at the fitted radii, and at some smaller and larger ones.
func coverDetail(radii, fitted []float64) measures.Detail {
	beyond := func(epsilon float64) bool { return epsilon < fitted[0] || epsilon > fitted[len(fitted)-1] }
	epsilons := slices.Clone(fitted)
	for _, epsilon := range floats.LogSpan(make([]float64, fittedRadii), radii[len(radii)-2], radii[0]) {
		if beyond(epsilon) {
			epsilons = append(epsilons, epsilon)
		}
	}
	slices.Sort(epsilons)
	return measures.Detail{Name: detail.Cover, Columns: []measures.Column{
		{Name: "radius", Numbers: epsilons},
		detail.Of("balls", epsilons, func(epsilon float64) int { return ballsAt(radii, epsilon) }),
		detail.Of("fitted", epsilons, func(epsilon float64) int {
			if beyond(epsilon) {
				return 0
			}
			return 1
		}),
	}}
}

// fittedRange returns the range of ε, with its defaults.
func (b BoxDim) fittedRange(radii []float64) (from, to float64, err error) {
	const fewestPoints = 2 * fewestBalls * pointsPerBall
	from, to = b.From, b.To
	if from == 0 || to == 0 {
		if len(radii) < fewestPoints {
			return 0, 0, measures.Undefined("the default range of radii needs %d distinct points, and there are %d", fewestPoints, len(radii))
		}
		from, to = cmp.Or(from, radii[len(radii)/pointsPerBall-1]), cmp.Or(to, radii[fewestBalls-1])
	}
	const narrowest = 1.001 // beyond the error of a distance
	if to < narrowest*from || ballsAt(radii, from) == ballsAt(radii, to) {
		return 0, 0, measures.Undefined("the covers from radius %.4g to %.4g give no range of scales to fit", from, to)
	}
	return from, to, nil
}

// coverRadii runs the farthest-point traversal (Gonzalez 1985), starting at one end of the diameter: each next centre
// is the point farthest from the centres so far. Balls of radius radii[k] about the first k + 1 centres cover all
// points. There is one radius for each distinct point, and the last is 0.
func coverRadii(ctx context.Context, distances *mat.SymDense) (radii []float64, err error) {
	longest, centre, err := diameter(distances)
	if longest == 0 {
		return nil, cmp.Or(err, errFrozen)
	}
	reach := slices.Repeat([]float64{longest}, distances.SymmetricDim())
	for radius := longest; radius > 0 && ctx.Err() == nil; {
		measures.ReportProgress(ctx, len(radii), len(reach))
		reach[centre] = 0
		for i, r := range reach {
			if r > 0 {
				reach[i] = min(r, distances.At(centre, i))
			}
		}
		centre = floats.MaxIdx(reach)
		radius = reach[centre]
		radii = append(radii, radius)
	}
	return radii, ctx.Err()
}

// ballsAt returns the size of the cover at a radius. In a metric space it lies
// between the least possible at that radius and the least at half of it.
func ballsAt(radii []float64, epsilon float64) int {
	return 1 + sort.Search(len(radii), func(k int) bool { return radii[k] <= epsilon })
}
