package topology

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

func TestCorrelationsAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	series := mat.NewDense(2*stripWidth+5, 333, nil)
	series.Apply(func(i, _ int, _ float64) float64 { return 100*float64(i%3) + random.NormFloat64() }, series)
	got := must(correlationDistances(t.Context(), mat.DenseCopyOf(series), 1))
	for i := range got.SymmetricDim() {
		for j := range i + 1 {
			if want := 1 - math.Abs(stat.Correlation(series.RawRowView(i), series.RawRowView(j), nil)); !testutil.Near(got.At(i, j), want, 1e-12) {
				t.Fatalf("d(%d, %d) is %v, want %v", i, j, got.At(i, j), want)
			}
		}
	}
	if !mat.Equal(got, must(correlationDistances(t.Context(), series, 3))) {
		t.Error("the threads change the bits")
	}
}

func TestPairsAreDrawnAsByTwoDrawsWithoutReplacement(t *testing.T) {
	const trials = 40_000
	p := []float64{3. / 5, 1. / 10, 1. / 5, 1. / 10} // of 4 rows; two neurons share the rest
	random, counts := rand.New(rand.NewPCG(1, 0)), map[[2]int]float64{}
	for range trials {
		counts[[2]int(drawByImportance([]int{0, 1, 2, 3}, []int{3, 0, 1, 0}, 2, random))]++
	}
	for b := range p {
		for a := range b {
			want := p[a]*p[b]/(1-p[a]) + p[b]*p[a]/(1-p[b])
			if got := counts[[2]int{a, b}] / trials; !testutil.Near(got, want, 4*math.Sqrt(want*(1-want)/trials)) {
				t.Errorf("%d and %d are drawn in %v of trials, want %v", a, b, got, want)
			}
		}
	}
}

func TestMeansOfDrawsLeaveOutEmptyDiagrams(t *testing.T) {
	none := measures.Value{Undefined: "no bars"}
	got := meanOfDraws([][]measures.Value{{none, none, none}, {{Number: 1}, {Number: 7}, none}, {{Number: 5}, none, none}})
	if got[0].Number != 3 || !testutil.Near(got[0].StdErr, 2, 1e-12) || got[0].Undefined != "" || !strings.Contains(got[0].Note, "1 of 3") ||
		got[1].Number != 7 || got[1].StdErr != 0 || !reflect.DeepEqual(got[2], none) {
		t.Errorf("got %+v", got)
	}
}

func TestActivationOptionsAreChecked(t *testing.T) {
	setup := measures.Setup{Data: data.Digits(), Layers: []measures.Layer{{Kind: measures.Dense, Shape: []int{1e6}}}}
	for _, a := range []ActivationPH{{Rows: 2}, {Rows: -2}, {Neurons: 1}, {Neurons: 1e5}, {Repeats: -1}, {Repeats: 1e6}} {
		if _, err := a.Plan(setup); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%+v gives %v", a, err)
		}
	}
}

func TestPathStrengthsIgnoreEachLayersScaleAndOffset(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		widths := rapid.SliceOfN(rapid.IntRange(2, 5), 2, 5).Draw(t, "widths")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var plain, changed []mat.Matrix
		for i := range len(widths) - 1 {
			a, b, scale := mat.NewDense(widths[i+1], widths[i], nil), new(mat.Dense), -math.Exp(random.NormFloat64())
			a.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, a)
			b.Apply(func(_, _ int, w float64) float64 { return scale*w + 1 }, a)
			plain, changed = append(plain, a), append(changed, b)
		}
		if a, b := must(PathStrengths(t.Context(), plain...)), must(PathStrengths(t.Context(), changed...)); !mat.EqualApprox(a, b, 1e-10) {
			t.Fatalf("%v became %v", a, b)
		}
	})
}

func TestPathStrengthsOfBadChains(t *testing.T) {
	square := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	if _, err := PathStrengths(t.Context(), mat.NewDense(3, 1, []float64{1, 2, 3}), square); !errors.Is(err, fault.ErrInput) {
		t.Errorf("layers that do not fit give %v", err)
	}
	for _, w := range []float64{0.1, math.NaN(), math.Inf(1)} {
		if _, err := PathStrengths(t.Context(), square, mat.NewDense(1, 2, []float64{0.1, w})); !errors.Is(err, measures.ErrUndefined) {
			t.Errorf("weights 0.1 and %v give %v", w, err)
		}
	}
}
