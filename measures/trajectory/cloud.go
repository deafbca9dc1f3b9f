package trajectory

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// A Cloud is any set of points, known by the distances between them.
type Cloud struct {
	Distances *mat.SymDense // the diagonal is not read
	Seed      uint64        // for whatever a measure draws at random
	Threads   int           // how many goroutines may be kept busy; no value depends on it
}

// A CloudMeasure needs only the distances between points.
type CloudMeasure interface {
	measures.Measure
	// OfCloud gives values whose keys are the bare name, and name/part. It is an
	// error to set Window, Metric or Rows. Where a default depends on the number
	// of training rows, the number of points stands in for it. The error matches
	// [measures.ErrUndefined] if no number exists.
	OfCloud(ctx context.Context, c Cloud) ([]measures.Value, error)
}

// A geometric measure is computed from distances alone, and so in the same way for a window and a cloud.
type geometric interface {
	measures.Planner
	window() measures.Window
	ofPoints(ctx context.Context, p points) ([]measures.Value, error)
}

// points is the input of a geometric measure.
type points struct {
	distances *mat.SymDense
	key       string // of the headline
	trainRows int
	random    func(purpose string) *rand.Rand
	threads   int
	pair      func(i, j int) string // names two points for the user
}

func pairOfPoints(i, j int) string { return fmt.Sprintf("points %d and %d (counted from 1)", i+1, j+1) }

// ofWindow applies m to the window that ends at the view's step, and attaches the window's projection on a plane as a
// detail.
func ofWindow(ctx context.Context, m geometric, v measures.View) ([]measures.Value, error) {
	plan, err := m.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	distances, err := v.Distances(ctx, plan.Windows[0])
	if err != nil {
		return nil, err
	}
	last, unit := lastIterate(v)
	first := last - distances.SymmetricDim() + 1
	pair := func(i, j int) string { return fmt.Sprintf("%ss %d and %d", unit, first+i, first+j) }
	values, err := m.ofPoints(ctx, points{distances, plan.Keys[0], v.Setup().Data.Train().Len(), v.Random, v.Threads(), pair})
	if err != nil && !errors.Is(err, measures.ErrUndefined) {
		return nil, err
	}
	if plane, ok := planeOf(distances, plan.Windows[0].Metric, last); ok {
		if len(values) == 0 {
			values = []measures.Value{{Key: plan.Keys[0], Undefined: err.Error()}}
		}
		values[0].Details = append(values[0].Details, plane)
	}
	return noteSpacing(values, v.Setup(), distances.SymmetricDim()), err
}

// ofCloud applies m to a cloud.
func ofCloud(ctx context.Context, m geometric, c Cloud) ([]measures.Value, error) {
	switch {
	case m.window() != measures.Window{}:
		return nil, fault.Inputf("window, metric and rows mean nothing for a cloud of points")
	case c.Distances == nil:
		return nil, fault.Inputf("the cloud has no distance matrix")
	}
	random := func(string) *rand.Rand { return rand.New(rand.NewPCG(c.Seed, 0)) }
	values, err := m.ofPoints(ctx, points{c.Distances, m.Name(), c.Distances.SymmetricDim(), random, max(c.Threads, 1), pairOfPoints})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// diameter returns the largest distance and a point at one end of it. It requires
// a point, and distances that are finite and not negative.
func diameter(distances *mat.SymDense) (longest float64, end int, err error) {
	upper := distances.RawSymmetric()
	if upper.N == 0 {
		return 0, 0, measures.Undefined("there are no points")
	}
	for i := range upper.N {
		for _, d := range upper.Data[i*upper.Stride+i+1 : i*upper.Stride+upper.N] {
			switch {
			case d < 0:
				return 0, 0, fault.Inputf("point %d has a negative distance, %g", i, d)
			case !kernel.Finite(d):
				return 0, 0, measures.Undefined("point %d has a distance that is not finite", i)
			case d > longest:
				longest, end = d, i
			}
		}
	}
	return longest, end, nil
}

func checkDistances(distances *mat.SymDense) error {
	_, _, err := diameter(distances)
	return err
}

var errFrozen = measures.Undefined("the trajectory did not move: every distance is 0")
