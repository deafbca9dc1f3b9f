package trajectory

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/window"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(0, 0)) }

func distancesOf(t testing.TB, metric measures.Metric, points [][]float32) *mat.SymDense {
	t.Helper()
	ring := window.NewRing(len(points[0]), len(points), 1)
	for step, point := range points {
		if err := ring.Put(step, point); err != nil {
			t.Fatal(err)
		}
	}
	between := window.MeanAbsolute
	if metric == measures.Euclidean {
		between = window.Euclidean
	}
	distances, err := between(t.Context(), ring, 0, len(points)-1, 2)
	if err != nil {
		t.Fatal(err)
	}
	return distances
}

// A shape draws its next point, given the one before.
type shape func(rng *rand.Rand, last []float32) []float32

func (s shape) points(n int) [][]float32 { return s.draw(seeded(), n) }

func (s shape) draw(rng *rand.Rand, n int) [][]float32 {
	points := make([][]float32, n)
	var last []float32
	for i := range points {
		last = s(rng, last)
		points[i] = last
	}
	return points
}

func cube(dimension int) shape {
	return func(rng *rand.Rand, _ []float32) []float32 {
		point := make([]float32, dimension)
		for k := range point {
			point[k] = rng.Float32()
		}
		return point
	}
}

func sierpinski(rng *rand.Rand, _ []float32) []float32 {
	corners := [][2]float32{{0, 0}, {1, 0}, {0.5, 0.8660254}}
	var x, y float32
	for range 24 {
		corner := corners[rng.IntN(3)]
		x, y = (x+corner[0])/2, (y+corner[1])/2
	}
	return []float32{x, y}
}

// stable draws an α-stable number, by Chambers, Mallows and Stuck.
func stable(rng *rand.Rand, alpha float64) float64 {
	u, w := math.Pi*(rng.Float64()-0.5), rng.ExpFloat64()
	return math.Sin(alpha*u) / math.Pow(math.Cos(u), 1/alpha) * math.Pow(math.Cos((1-alpha)*u)/w, (1-alpha)/alpha)
}

// stableWalk has independent α-stable coordinates.
func stableWalk(alpha float64) shape {
	return func(rng *rand.Rand, last []float32) []float32 {
		point := make([]float32, 100)
		copy(point, last)
		for k := range point {
			point[k] += float32(stable(rng, alpha))
		}
		return point
	}
}

func TestFitAgreesWithSciPy(t *testing.T) {
	fixture := fakeview.Load[struct {
		Points  [][]float32
		Subsets [][]int
		Fits    map[measures.Metric]struct{ Alpha, Dimension, StdErr float64 }
	}](t, "testdata/dimension.json")
	for _, metric := range []measures.Metric{measures.Euclidean, measures.Loss} {
		want := fixture.Fits[metric]
		var f fit
		if err := f.add(t.Context(), distancesOf(t, metric, fixture.Points), fixture.Subsets, want.Alpha, 2); err != nil {
			t.Fatal(err)
		}
		dimension, stdErr, err := f.dimension(want.Alpha)
		if err != nil || !testutil.Near(dimension/want.Dimension, 1, 1e-6) || !testutil.Near(stdErr/want.StdErr, 1, 1e-6) {
			t.Errorf("%s: got %g ± %g, %v; want %+v", metric, dimension, stdErr, err, want)
		}
	}
}

func TestKnownDimensions(t *testing.T) {
	for seed := range uint64(testutil.Size(3, 1)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkKnownDimensions(t, seed) })
	}
}

func checkKnownDimensions(t *testing.T, seed uint64) {
	previousWalk := 0.0
	cases := []struct {
		name         string
		shape        shape
		want, within float64
	}{
		{"segment", cube(1), 1, 0.1},
		{"Sierpinski triangle", sierpinski, math.Log2(3), 0.1},
		{"square", cube(2), 2, 0.1},
		{"walk 1.2", stableWalk(1.2), 1.2, 0.3},
		{"walk 1.5", stableWalk(1.5), 1.5, 0.3},
		{"walk 1.8", stableWalk(1.8), 1.8, 0.3},
		{"walk 2", stableWalk(2), 2, 0.3},
	}
	for _, c := range testutil.Sample(6, cases) {
		rng := rand.New(rand.NewPCG(seed, 0))
		got, stdErr, err := Dimension(t.Context(), distancesOf(t, measures.Euclidean, c.shape.draw(rng, testutil.Size(5000, 2000))), PHDim{Draws: 1}, rng, 2)
		t.Logf("%s: %.3f ± %.3f", c.name, got, stdErr)
		if err != nil || !testutil.Near(got, c.want, c.within) {
			t.Errorf("%s: got %g, %v; want %g", c.name, got, err, c.want)
		}
		if strings.HasPrefix(c.name, "walk") {
			if !(got > previousWalk) {
				t.Errorf("%s: %g does not rise from %g", c.name, got, previousWalk)
			}
			previousWalk = got
		}
	}
}

func TestDefaultSizesAreThePapers(t *testing.T) {
	o, _ := PHDim{}.filled()
	var want []int
	for size := 1000; size <= 4800; size += 200 {
		want = append(want, size)
	}
	if got, err := subsetSizes(5000, o); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDimensionDependsNeitherOnThreadsNorOnScale(t *testing.T) {
	distances := distancesOf(t, measures.Euclidean, cube(3).points(200))
	estimate := func(threads int) float64 {
		dimension, _, err := Dimension(t.Context(), distances, PHDim{Alpha: 2}, seeded(), threads)
		if err != nil {
			t.Fatal(err)
		}
		return dimension
	}
	want := estimate(1)
	if got := estimate(3); got != want {
		t.Errorf("three threads give %v, and one %v", got, want)
	}
	distances.ScaleSym(1e200, distances)
	if got := estimate(1); !testutil.Near(got, want, 1e-9) {
		t.Errorf("scaled, %v becomes %v", want, got)
	}
}

func TestDimensionSaysWhyThereIsNone(t *testing.T) {
	constant := func(n int, d float64) *mat.SymDense { return mat.NewSymDense(n, slices.Repeat([]float64{d}, n*n)) }
	oneMove := distancesOf(t, measures.Euclidean, append(slices.Repeat([][]float32{{0}}, 99), []float32{1}))
	fourPlaces := distancesOf(t, measures.Euclidean, slices.Repeat([][]float32{{0}, {1}, {3}, {7}}, 75))
	for _, c := range []struct {
		distances *mat.SymDense
		kind      error
		reason    string
	}{
		{&mat.SymDense{}, measures.ErrUndefined, "too few points (0)"},
		{constant(1, 0), measures.ErrUndefined, "too few points (1)"},
		{constant(2, 1), measures.ErrUndefined, "too few points (2)"},
		{constant(50, 0), measures.ErrUndefined, "did not move"},
		{oneMove, measures.ErrUndefined, "too few points differ"},
		{fourPlaces, measures.ErrUndefined, "too few points differ: 4"},
		{constant(50, 1), measures.ErrUndefined, "not below 1"},
		{constant(50, math.NaN()), measures.ErrUndefined, "not finite"},
		{constant(50, math.Inf(1)), measures.ErrUndefined, "not finite"},
		{constant(50, -1), fault.ErrInput, "negative"},
	} {
		_, _, err := Dimension(t.Context(), c.distances, PHDim{}, seeded(), 1)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("got %v, want %q", err, c.reason)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Dimension(cancelled, constant(50, 1), PHDim{}, seeded(), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
