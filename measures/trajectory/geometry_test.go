package trajectory

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

var cloudMeasures = []CloudMeasure{PHDim{}, BoxDim{}, LifetimeSum{}, Magnitude{}, PositiveMagnitude{}, StepLength{}}

type fataler interface {
	Helper()
	Fatal(...any)
}

func headline(t fataler, m CloudMeasure, distances *mat.SymDense) measures.Value {
	t.Helper()
	values, err := m.OfCloud(context.Background(), Cloud{Distances: distances, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	return values[0]
}

func matrixOf(n int, distance func(i, j int) float64) *mat.SymDense {
	distances := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i {
			distances.SetSym(i, j, distance(i, j))
		}
	}
	return distances
}

func onLine(xs ...float64) *mat.SymDense {
	return matrixOf(len(xs), func(i, j int) float64 { return math.Abs(xs[i] - xs[j]) })
}

// On a line the tree joins neighbours, and the magnitude is 1 + Σ tanh(t·gap/2).
func TestClosedFormsOnALine(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var xs []float64
		for _, x := range rapid.SliceOfN(rapid.IntRange(0, 300), 2, 200).Draw(t, "points") {
			xs = append(xs, float64(x))
		}
		if slices.Min(xs) == slices.Max(xs) {
			t.Skip("a trajectory that did not move has no magnitude")
		}
		scale := rapid.SampledFrom([]float64{1e-8, 1e-3, 1, 1e3}).Draw(t, "scale")
		sorted, magnitude, squares, path := slices.Sorted(slices.Values(xs)), 1.0, 0.0, 0.0
		for i := range len(xs) - 1 {
			gap := sorted[i+1] - sorted[i]
			magnitude, squares, path = magnitude+math.Tanh(scale*gap/2), squares+gap*gap, path+math.Abs(xs[i+1]-xs[i])
		}
		for m, want := range map[CloudMeasure]float64{
			Magnitude{Scale: scale}: magnitude, LifetimeSum{Alpha: 2}: squares, StepLength{}: path / float64(len(xs)-1),
		} {
			if got := headline(t, m, onLine(xs...)); !testutil.NearRelative(got.Number, want, 1e-11) {
				t.Fatalf("got %+v, want %v", got, want)
			}
		}
	})
}

func TestMagnitudesAgreeWithAPivotedSolve(t *testing.T) {
	const n = tileHeight + 2*panelWidth + 7
	for _, metric := range []measures.Metric{measures.Euclidean, measures.Loss} {
		distances := distancesOf(t, metric, cube(3).points(n))
		for _, scale := range []float64{1e-3, 2, 0} {
			z := matrixOf(n, func(i, j int) float64 { return math.Exp(-Magnitude{Scale: scale}.scaleFor(n) * distances.At(i, j)) })
			ones := mat.NewVecDense(n, slices.Repeat([]float64{1}, n))
			for i := range n {
				z.SetSym(i, i, 1)
			}
			var weights mat.VecDense
			if err := weights.SolveVec(mat.DenseCopyOf(z), ones); err != nil {
				t.Fatal(err)
			}
			sum := mat.Sum(&weights)
			for m, want := range map[CloudMeasure]float64{Magnitude{Scale: scale}: sum, PositiveMagnitude{Scale: scale}: (sum + weights.Norm(1)) / 2} {
				if got := headline(t, m, distances); !testutil.NearRelative(got.Number, want, 1e-7) {
					t.Errorf("%s at scale %g: got %+v, want %v", metric, scale, got, want)
				}
			}
		}
	}
}

// The graph K₃,₂ has magnitude (5 − 7q)/((1 + q)(1 − 2q²)), with q = exp(−t).
func TestMagnitudeOfAnIndefiniteMatrix(t *testing.T) {
	graph := matrixOf(5, func(i, j int) float64 { return map[bool]float64{true: 2, false: 1}[(i < 3) == (j < 3)] })
	const q = 0.9
	if got, want := headline(t, Magnitude{Scale: -math.Log(q)}, graph), (5-7*q)/((1+q)*(1-2*q*q)); !testutil.NearRelative(got.Number, want, 1e-12) {
		t.Errorf("got %+v, want %v", got, want)
	}
	if _, err := (Magnitude{Scale: math.Ln2 / 2}).OfCloud(t.Context(), Cloud{Distances: graph}); !errors.Is(err, measures.ErrUndefined) {
		t.Errorf("at the pole: %v", err)
	}
}

func TestMagnitudeSaysWhenItOnlyCounts(t *testing.T) {
	distances := onLine(0, 1, 1, 2, 0.1+0.2, 0.3+1e-16)
	if got := headline(t, Magnitude{Scale: 1e4}, distances); got.Number != 4 || !strings.Contains(got.Note, "saturated") || !strings.Contains(got.Note, "4 of 6") {
		t.Errorf("at a large scale: %+v", got)
	}
	if got := headline(t, Magnitude{Scale: 1}, distances); strings.Contains(got.Note, "saturated") {
		t.Errorf("at a small scale: %+v", got)
	}
}

// These shapes have no edge, which would lower the slope as the docs tabulate.
func TestBoxDimensionOfKnownShapes(t *testing.T) {
	around := func(i, j, length int) float64 { return math.Abs(math.Remainder(float64(i-j), float64(length))) }
	cantor := make([]float64, 1024)
	for i := 1; i < len(cantor); i++ {
		cantor[i] = cantor[i/2]/3 + float64(2*(i%2))
	}
	const side = 47
	for want, distances := range map[float64]*mat.SymDense{
		1 / math.Log2(3): onLine(cantor...),
		1:                matrixOf(1000, func(i, j int) float64 { return around(i, j, 1000) }),
		2:                matrixOf(side*side, func(i, j int) float64 { return math.Hypot(around(i, j, side), around(i/side, j/side, side)) }),
	} {
		if got := headline(t, BoxDim{}, distances); !testutil.NearRelative(got.Number, want, 0.1) {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
}

// On a line, a sweep from the left finds the least cover whose centres are points.
func TestCoversLieBetweenTheLeastAtTwoRadii(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		xs := append(rapid.SliceOfN(rapid.Float64Range(0, 100), 1, 60).Draw(t, "points"), 101)
		radii, err := coverRadii(context.Background(), onLine(xs...))
		if err != nil {
			t.Fatal(err)
		}
		slices.Sort(xs)
		least := func(radius float64) (balls int) {
			for i := 0; i < len(xs); balls++ {
				for range 2 { // on to the centre, then to the last point that it covers
					for from := xs[i]; i+1 < len(xs) && xs[i+1]-from <= radius; {
						i++
					}
				}
				i++
			}
			return balls
		}
		radius := rapid.Float64Range(0, 110).Draw(t, "radius")
		if got := ballsAt(radii, radius); got < least(radius) || got > least(radius/2*(1-1e-12)) {
			t.Fatalf("%d balls, not from %d to %d", got, least(radius), least(radius/2))
		}
	})
}

func TestCloudValuesHaveBareKeysAndIgnoreThreads(t *testing.T) {
	distances := distancesOf(t, measures.Euclidean, cube(2).points(3*tileHeight))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, m := range cloudMeasures {
		one, err := m.OfCloud(t.Context(), Cloud{Distances: distances})
		three, failure := m.OfCloud(t.Context(), Cloud{Distances: distances, Threads: 3})
		if err := errors.Join(err, failure); err != nil || one[0].Key != m.Name() || !cmp.Equal(one, three) {
			t.Errorf("%s: %v on one thread, %v on three, %v", m.Name(), one, three, err)
		}
		if _, err := m.OfCloud(cancelled, Cloud{Distances: distances}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", m.Name(), err)
		}
	}
}

func TestCloudsSayWhatIsWrong(t *testing.T) {
	for _, m := range cloudMeasures {
		for distances, want := range map[*mat.SymDense]error{
			nil: fault.ErrInput, {}: measures.ErrUndefined,
			matrixOf(200, func(int, int) float64 { return -1 }):         fault.ErrInput,
			matrixOf(200, func(int, int) float64 { return math.NaN() }): measures.ErrUndefined,
		} {
			if _, err := m.OfCloud(t.Context(), Cloud{Distances: distances}); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", m.Name(), err, want)
			}
		}
	}
	for m, want := range map[CloudMeasure]string{
		PHDim{Window: 5}: "mean nothing", BoxDim{Metric: measures.Euclidean}: "mean nothing", PositiveMagnitude{Rows: 5}: "mean nothing",
		LifetimeSum{Alpha: -1}: "alpha", LifetimeSum{Alpha: 1e4}: "range of float64",
		Magnitude{Scale: -1}: "scale must", Magnitude{Scale: 1e-20}: "told apart",
		BoxDim{}: "100 distinct", BoxDim{From: 2, To: 1}: "from < to", BoxDim{From: 10, To: 20}: "no range",
	} {
		if _, err := m.OfCloud(t.Context(), Cloud{Distances: onLine(0, 2, 5)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%#v: got %v, want %q", m, err, want)
		}
	}
}

func BenchmarkMagnitude(b *testing.B) {
	distances := distancesOf(b, measures.Loss, stableWalk(2).points(5000))
	for b.Loop() {
		headline(b, Magnitude{Scale: 0.01}, distances)
	}
}
