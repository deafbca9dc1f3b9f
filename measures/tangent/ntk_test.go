package tangent

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

// A linear model's kernel is ⟨x, x′⟩ + 1, whatever its weights.
func TestTheKernelOfALinearRegression(t *testing.T) {
	set := curve(30)
	x, row := mat.NewDense(30, 4, nil), make([]float32, 3)
	for i := range 30 {
		set.Train().Input(i, row)
		x.SetRow(i, []float64{float64(row[0]), float64(row[1]), float64(row[2]), 1})
	}
	var svd mat.SVD
	svd.Factorize(x, mat.SVDNone)
	got := take(t, trained(t, set, models.Linear()), NTK{})
	testutil.WantNearRelative(t, "the trace", got["ntk"].Number, math.Pow(x.Norm(2), 2), 1e-12)
	testutil.WantNearRelative(t, "the top", got["ntk/top"].Number, math.Pow(svd.Values(nil)[0], 2), 1e-12)
	if got["ntk/drift"].Number != 0 || !strings.Contains(got["ntk/bottom"].Undefined, "singular") || !strings.Contains(got["ntk/margin"].Undefined, "regression") {
		t.Errorf("got %+v", got)
	}
}

func TestBatchNormHasNoKernelAtTheStart(t *testing.T) {
	got := take(t, trained(t, digits(24), models.MLP(5).With(models.Options{BatchNorm: true})), NTK{})
	if got["ntk"].Undefined != "" || got["ntk/drift"].Undefined == "" || got["ntk/initial_margin"].Undefined == "" {
		t.Errorf("got %+v", got)
	}
}

func TestKernelsDoNotDependOnPanelsOrThreads(t *testing.T) {
	run := trained(t, digits(53), models.MLP(9))
	var all []kernels
	for threads, panel := range []int{53, 52, 14} {
		run.Config.Threads = threads + 1
		inspect(t, run, func(v measures.View) {
			f := newFeatures(t.Context(), v.Setup(), v.Sample(measures.All), panel*v.Setup().Params)
			all = append(all, must(f.kernels(t.Context(), v)))
		})
	}
	for _, k := range all[1:] {
		if !mat.Equal(k.mean, all[0].mean) || !mat.Equal(k.signed, all[0].signed) {
			t.Error("the kernels differ")
		}
	}
}

func gramOf(points *mat.Dense) *mat.SymDense {
	var gram mat.SymDense
	gram.SymOuterK(1, points)
	return &gram
}

// In the plane, the hull's nearest point lies on a segment between two of the points.
func TestMarginsInThePlane(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		n := rapid.IntRange(1, 9).Draw(rt, "points")
		points, nearest := mat.NewDense(n, 2, nil), math.Inf(1)
		for i := range n {
			points.SetRow(i, []float64{float64(rapid.IntRange(1, 6).Draw(rt, "x")), float64(rapid.IntRange(-6, 6).Draw(rt, "y"))})
			for j := range i + 1 {
				a, step := points.RawRowView(i), floats.SubTo(make([]float64, 2), points.RawRowView(j), points.RawRowView(i))
				share := min(1, max(0, -floats.Dot(a, step)/max(1, floats.Dot(step, step))))
				nearest = min(nearest, math.Hypot(a[0]+share*step[0], a[1]+share*step[1]))
			}
		}
		margin, gap, err := SeparationMargin(t.Context(), gramOf(points))
		if err != nil || !testutil.Near(margin, nearest, 1e-9) || !(gap >= 0 && gap <= 1e-9) {
			rt.Errorf("got %v and %v (%v), want %v", margin, gap, err, nearest)
		}
	})
}

// By Wendel's theorem, 150 Gaussian points all but surely lie in a half-space of 140
// dimensions, and in none of 20.
func TestMarginsOfManyPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(0, 0))
	gaussian := func(dimensions int) *mat.SymDense {
		points := mat.NewDense(150, dimensions, nil)
		points.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, points)
		return gramOf(points)
	}
	if margin, gap, err := SeparationMargin(t.Context(), gaussian(140)); err != nil || !(gap < 1e-9*margin) {
		t.Errorf("got %v, with a gap of %v: %v", margin, gap, err)
	}
	for name, gram := range map[string]*mat.SymDense{
		"crowded": gaussian(20), "opposite": mat.NewSymDense(2, []float64{1, -1, -1, 1}), "zero": mat.NewSymDense(2, nil),
		"not finite": mat.NewSymDense(1, []float64{math.NaN()}),
	} {
		if _, _, err := SeparationMargin(t.Context(), gram); !errors.Is(err, measures.ErrUndefined) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAlignment(t *testing.T) {
	y, across := mat.NewDense(4, 1, []float64{1, 1, 0, 0}), mat.NewDense(4, 1, []float64{5, 3, 5, 3})
	got := []float64{must(Alignment(gramOf(y), y)), must(Alignment(gramOf(across), y))}
	if diff := cmp.Diff([]float64{1, 0}, got, cmpopts.EquateApprox(0, 1e-15)); diff != "" {
		t.Error(diff)
	}
	if _, err := Alignment(gramOf(y), mat.NewDense(4, 1, []float64{2, 2, 2, 2})); !errors.Is(err, measures.ErrUndefined) {
		t.Errorf("one label gives %v", err)
	}
}

func TestKernelSizesAreRefused(t *testing.T) {
	setup := measures.Setup{Data: curve(2001), Params: 4}
	for _, rows := range []measures.Count{-2, 1, measures.All} {
		if _, err := (NTK{Rows: rows}).Plan(setup); !errors.Is(err, fault.ErrInput) {
			t.Errorf("rows=%d gives %v", rows, err)
		}
	}
}
