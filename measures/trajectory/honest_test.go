package trajectory

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

func TestStatedErrorsCoverTheBias(t *testing.T) {
	const seeds = 8
	for _, c := range []struct {
		shape shape
		truth float64
	}{{cube(1), 1}, {sierpinski, math.Log2(3)}, {cube(2), 2}, {cube(5), 5}, {cube(10), 10}, {stableWalk(1.5), 1.5}, {stableWalk(2), 2}} {
		for _, points := range testutil.Sample(2, []int{100, 300}) {
			for _, m := range []CloudMeasure{PHDim{}, PHDim{Alpha: 0.5}, BoxDim{}} {
				bias, stated := 0.0, 0.0
				for seed := range uint64(seeds) {
					v := headline(t, m, distancesOf(t, measures.Euclidean, c.shape.draw(rand.New(rand.NewPCG(seed, 1)), points)))
					bias, stated = bias+(v.Number-c.truth)/seeds, stated+v.StdErr/seeds
				}
				if !testutil.Near(bias, 0, stated) {
					t.Errorf("%s %+v of %d points in %.3g dimensions is off by %.3g, and states %.3g", m.Name(), m, points, c.truth, bias, stated)
				}
			}
		}
	}
	walk := headline(t, PHDim{}, distancesOf(t, measures.Euclidean, stableWalk(2).points(300)))
	if bias := walk.Number - 2; !(walk.StdErr >= bias && walk.StdErr <= 1.5*bias) {
		t.Errorf("a Gaussian walk gives %g ± %g", walk.Number, walk.StdErr)
	}
}

func TestTheGaussianWalksEstimateIsThatOfItsDistances(t *testing.T) {
	const n = 300
	distances := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i + 1; j < n; j++ {
			distances.SetSym(i, j, math.Sqrt(float64(j-i)))
		}
	}
	for _, o := range []PHDim{{Draws: 20}, {Draws: 20, Alpha: 0.5, From: 0.5}} {
		filled, _ := o.filled()
		sizes, _ := subsetSizes(n, filled)
		if got, want := gaussianWalkEstimate(n, sizes, filled.Alpha), headline(t, o, distances).Number; !testutil.Near(got, want, 0.02) {
			t.Errorf("%+v: the closed form gives %g, and the trees %g", o, got, want)
		}
	}
}

func TestAnEdgeThatDecidesTheFitIsNamed(t *testing.T) {
	square := cube(2).points(400)
	jumped := stableWalk(2).points(300)
	for _, point := range jumped[200:] {
		point[0] += 1e4
	}
	for want, cloud := range map[string][][]float32{
		"and 401 (counted from 1), is": append(slices.Clone(square), []float32{300, 0}),
		"2 edges stand out":            append(slices.Clone(square), []float32{300, 0}, []float32{0, -500}),
		"one edge, between points":     jumped,
	} {
		distances := distancesOf(t, measures.Euclidean, cloud)
		for seed := range uint64(testutil.Size(10, 2)) {
			// By chance the subsets may give a slope near the right one, but then with a wide error.
			values, err := PHDim{}.OfCloud(t.Context(), Cloud{Distances: distances, Seed: seed})
			if err == nil && testutil.Near(values[0].Number, 2, values[0].StdErr) {
				continue
			}
			if !errors.Is(err, measures.ErrUndefined) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "decides the fit") {
				t.Errorf("seed %d: got %+v, %v; want %q", seed, values, err, want)
			}
		}
	}

	segment := make([][]float32, 100)
	for i := range segment {
		segment[i] = []float32{float32(i), float32(i * i % 7), float32(1e4 * (i / 60))}
	}
	segment[59][2] = 1 // of its stretch, this point is nearest to the other
	segment[60][2]--
	view := windowView{fakeview.View{Data: data.Digits()}, map[measures.Window]*mat.SymDense{
		{Size: 100, Metric: measures.Euclidean}: distancesOf(t, measures.Euclidean, segment),
	}}
	if _, err := (PHDim{Window: 100}).Measure(t.Context(), atStep{view, 1099}); err == nil || !strings.Contains(err.Error(), "between steps 1059 and 1060") {
		t.Errorf("a window with a jump: %v", err)
	}
}

type atStep struct {
	windowView
	step int
}

func (v atStep) Step() int { return v.step }

func TestRepeatedPointsChangeNoDimension(t *testing.T) {
	square := cube(2).points(200)
	once := headline(t, PHDim{}, distancesOf(t, measures.Euclidean, square))
	thrice := headline(t, PHDim{}, distancesOf(t, measures.Euclidean, slices.Repeat(square, 3)))
	if once.Number != thrice.Number || once.StdErr != thrice.StdErr || !testutil.Near(once.Number, 2, 0.2) {
		t.Errorf("a square gives %g ± %g, and with each point thrice %g ± %g", once.Number, once.StdErr, thrice.Number, thrice.StdErr)
	}
}
