package trajectory

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

func detailOf(t fataler, v measures.Value, name string) measures.Detail {
	t.Helper()
	d, ok := v.Detail(name)
	if !ok || len(d.Columns) == 0 {
		t.Fatal(v.Key, " has no ", name, ". ", d.Note)
	}
	return d
}

func logs(numbers []float64) []float64 {
	images := make([]float64, len(numbers))
	for i, x := range numbers {
		images[i] = math.Log(x)
	}
	return images
}

func TestTheKeptPointsGiveTheDimension(t *testing.T) {
	distances := distancesOf(t, measures.Euclidean, cube(2).points(150))
	for _, m := range []PHDim{{}, {Alpha: 0.5}, {Draws: 25}} {
		v := headline(t, m, distances)
		d := detailOf(t, v, detail.TreeGrowth)
		intercept, slope := stat.LinearRegression(logs(d.Column("points").Numbers), d.Column("log_sum").Numbers, nil, false)
		if got := d.Facts["alpha"] / (1 - slope); !testutil.NearRelative(got, v.Number, 1e-10) || !testutil.NearRelative(slope, d.Facts["slope"], 1e-10) ||
			!testutil.NearRelative(intercept, d.Facts["intercept"], 1e-9) || d.Columns[0].Len() > mostFitPoints {
			t.Errorf("%+v: %d points give %v, with %v; want %v", m, d.Columns[0].Len(), got, d.Facts, v.Number)
		}
	}

	v := headline(t, BoxDim{}, distances)
	d := detailOf(t, v, detail.Cover)
	fitted := d.Column("fitted").Numbers
	intercept, slope := stat.LinearRegression(logs(d.Column("radius").Numbers), logs(d.Column("balls").Numbers), fitted, false)
	if !testutil.NearRelative(-slope, v.Number, 1e-10) || !testutil.NearRelative(intercept, d.Facts["intercept"], 1e-9) || !slices.Contains(fitted, 0) {
		t.Errorf("the cover gives the line %v %+v·x, with %v; want a slope of −%v", intercept, slope, d.Facts, v.Number)
	}

	sum := headline(t, LifetimeSum{}, distances)
	for _, v := range []measures.Value{sum, headline(t, PHDim{}, distances)} {
		if got := floats.Sum(detailOf(t, v, detail.Tree).Column("length").Numbers); !testutil.NearRelative(got, sum.Number, 1e-6) {
			t.Errorf("the bars of %s sum to %v, want %v", v.Key, got, sum.Number)
		}
	}
}

func TestAFitThatGivesNoDimensionIsKept(t *testing.T) {
	simplex := matrixOf(40, func(int, int) float64 { return 1 })
	values, err := PHDim{}.ofPoints(t.Context(), points{simplex, "ph_dim", 40, func(string) *rand.Rand { return seeded() }, 1, pairOfPoints})
	if !errors.Is(err, measures.ErrUndefined) || !(detailOf(t, values[0], detail.TreeGrowth).Facts["slope"] >= 1) {
		t.Errorf("got %+v and %v", values, err)
	}
}

func TestThePlaneIsThePCAOfTheIterates(t *testing.T) {
	for _, window := range []int{120, 640} {
		res := must(gengap.Train(t.Context(), gengap.Config{Data: regression(), Model: models.MLP(8), Steps: 650, Batch: 8},
			hooks.Measure(hooks.AtEnd(), StepLength{Window: window}, StepLength{Window: 120, Metric: measures.Loss})))
		d := detailOf(t, res.Value("step_length/euclidean").Value, detail.Plane)
		steps := d.Column("step").Numbers
		if len(steps) != min(window, planePoints) || steps[0] != float64(651-window) || steps[len(steps)-1] != 650 {
			t.Fatalf("a window of %d has the steps %v", window, steps)
		}
		const coordinates = 3*8 + 8 + 8 + 1
		iterates := mat.NewDense(len(steps), coordinates, nil)
		if err := res.Inspect(func(v measures.View) error {
			return v.Iterates(t.Context(), window, func(step int, theta *tensor.Dense) error {
				if i, kept := slices.BinarySearch(steps, float64(step)); kept {
					for j, x := range theta.Float32s() {
						iterates.Set(i, j, float64(x))
					}
				}
				return nil
			})
		}); err != nil {
			t.Fatal(err)
		}
		checkPCA(t, d, iterates)
		if d := detailOf(t, res.Value("step_length/loss").Value, detail.Plane); len(d.Facts) != 2 || !(d.Facts["stress"] > 0) {
			t.Errorf("the loss metric has the facts %v", d.Facts)
		}
	}
}

func checkPCA(t *testing.T, plane measures.Detail, iterates *mat.Dense) {
	t.Helper()
	rows, cols := iterates.Dims()
	for j := range cols {
		column := mat.Col(nil, j, iterates)
		floats.AddConst(-stat.Mean(column, nil), column)
		iterates.SetCol(j, column)
	}
	var svd mat.SVD
	var left mat.Dense
	if !svd.Factorize(iterates, mat.SVDThinU) {
		t.Fatal("no SVD")
	}
	svd.UTo(&left)
	values := svd.Values(nil)
	for k, name := range []string{"x", "y"} {
		got, want := plane.Column(name).Numbers, mat.Col(make([]float64, rows), k, &left)
		floats.Scale(math.Copysign(values[k], floats.Dot(got, want)), want)
		share := values[k] * values[k] / floats.Dot(values, values)
		if miss := floats.Distance(got, want, 2) / values[k]; !(miss <= 1e-3) || !testutil.NearRelative(plane.Facts["share_"+name], share, 1e-4) {
			t.Errorf("%s misses its component by %v, with the facts %v; want a share of %v", name, miss, plane.Facts, share)
		}
	}
}

// A line, a circle with its two equal eigenvalues and an oscillation are all among these.
func TestFlatPointsKeepTheirDistancesInThePlane(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n, turn := rapid.IntRange(2, 30).Draw(t, "points"), rapid.IntRange(1, 30).Draw(t, "turn")
		height := rapid.SampledFrom([]float64{0, 0.01, 1}).Draw(t, "height")
		scale := rapid.SampledFrom([]float64{1e-200, 1, 1e200}).Draw(t, "scale")
		angle := func(i int) float64 { return 2 * math.Pi * float64(i) / float64(turn+1) }
		distances := matrixOf(n, func(i, j int) float64 {
			return scale * math.Hypot(math.Cos(angle(i))-math.Cos(angle(j)), height*(math.Sin(angle(i))-math.Sin(angle(j))))
		})
		d, ok := planeOf(distances, measures.Euclidean, n)
		if !ok || !(d.Facts["stress"] <= 1e-6) || !testutil.NearRelative(d.Facts["share_x"]+d.Facts["share_y"], 1, 1e-9) {
			t.Fatalf("the facts are %v", d.Facts)
		}
		x, y := d.Column("x").Numbers, d.Column("y").Numbers
		if got := math.Hypot(x[0]-x[1], y[0]-y[1]); !testutil.Near(got, distances.At(0, 1), 1e-6*scale) {
			t.Fatalf("a distance of %v became %v", distances.At(0, 1), got)
		}
	})
}

// Round a ring of four, neighbours are at 1 and the others at 2. B has the eigenvalues 2, 2,
// 0 and −1, so the plane's square has sides of √2 and the right diagonals.
func TestThePlaneOwnsUpToAMetricThatIsNotEuclidean(t *testing.T) {
	d, _ := planeOf(matrixOf(4, func(i, j int) float64 { return float64(2 - (i+j)%2) }), measures.Loss, 4)
	if want := (math.Sqrt2 - 1) * math.Sqrt(4.0/12); !testutil.NearRelative(d.Facts["stress"], want, 1e-9) {
		t.Errorf("the facts are %v, want a stress of %v", d.Facts, want)
	}
	if _, ok := planeOf(onLine(1, 1, 1), measures.Euclidean, 3); ok {
		t.Error("points that coincide have a plane")
	}
}

func BenchmarkPlane(b *testing.B) {
	for _, n := range []int{300, 1000} {
		distances := distancesOf(b, measures.Euclidean, stableWalk(1.8).points(n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				planeOf(distances, measures.Euclidean, n)
			}
		})
	}
}
