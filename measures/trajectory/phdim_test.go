package trajectory

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

type windowView struct {
	fakeview.View
	windows map[measures.Window]*mat.SymDense
}

func (windowView) Step() int { return 0 }

func (v windowView) Distances(_ context.Context, w measures.Window) (*mat.SymDense, error) {
	if v.windows[w] == nil {
		return nil, measures.Undefined("no such window")
	}
	return v.windows[w], nil
}

func TestPHDimReadsItsOwnWindow(t *testing.T) {
	view := windowView{fakeview.View{Data: data.Digits()}, map[measures.Window]*mat.SymDense{
		{Size: 1000, Metric: measures.Euclidean}:     distancesOf(t, measures.Euclidean, cube(1).points(1000)),
		{Size: 900, Metric: measures.Loss, Rows: 50}: distancesOf(t, measures.Loss, cube(2).points(900)),
	}}
	segment := fakeview.Take(t, PHDim{}, view)["ph_dim/euclidean"]
	square := fakeview.Take(t, PHDim{Window: 900, Metric: measures.Loss, Rows: 50}, view)["ph_dim/loss"]
	if !testutil.Near(segment.Number, 1, 0.1) || !testutil.Near(square.Number, 2, 0.2) || !(square.StdErr > 0) {
		t.Errorf("a segment gives %+v, and a square %+v", segment, square)
	}
	if _, err := (PHDim{Window: 77}).Measure(t.Context(), view); !errors.Is(err, measures.ErrUndefined) {
		t.Errorf("a missing window gives %v", err)
	}
}

func TestPlanFillsInDefaults(t *testing.T) {
	got, err := PHDim{Metric: measures.Error}.Plan(measures.Setup{Data: data.Digits()})
	want := measures.Plan{
		Keys:    []string{"ph_dim/error"},
		Windows: []measures.Window{{Size: 1000, Metric: measures.Error, Rows: 2000}},
		Options: PHDim{Window: 1000, Metric: measures.Error, Rows: 2000, Alpha: 1, Draws: 5, Sizes: 20, From: 0.2, To: 1},
		Memory:  8e6,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestPlanRefusesBadOptions(t *testing.T) {
	for mention, p := range map[string]PHDim{
		"window":              {Window: -1},
		`did you mean "loss"`: {Metric: "los"},
		"rows":                {Rows: -2},
		"alpha must":          {Alpha: -1},
		"NaN":                 {Alpha: math.NaN()},
		"draws":               {Draws: -1},
		"sizes must":          {Sizes: 2},
		"to=0.1":              {To: 0.1},
		"to=2":                {To: 2},
	} {
		if _, err := p.Plan(measures.Setup{}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), mention) {
			t.Errorf("%+v: %v", p, err)
		}
	}
}

func TestErrorMetricNeedsClasses(t *testing.T) {
	set, err := data.FromSlices(data.Slices{Shape: []int{1}, TrainX: []float32{1, 2, 3, 4, 5}, TrainY: []float32{1, 2, 3, 4, 5}}, data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (PHDim{Metric: measures.Error}).Plan(measures.Setup{Data: set}); !errors.Is(err, measures.ErrNotApplicable) {
		t.Errorf("got %v", err)
	}
}
