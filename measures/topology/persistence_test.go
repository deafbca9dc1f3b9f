package topology

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

func TestAgreesWithGUDHI(t *testing.T) {
	fixture := fakeview.Load[struct {
		fakeview.View
		Values map[string]float64
	}](t, "testdata/persistence.json")
	// Batch normalisation must take no part, however large its scale.
	fixture.Layers = append(fixture.Layers, measures.Layer{Name: "bn1", Kind: measures.BatchNorm})
	fixture.Trained = append(fixture.Trained, fakeview.Array{Name: "bn1.weight", Shape: []int{1}, Data: []float32{99}})
	got := fakeview.Take(t, NeuralPersistence{}, fixture.View)
	if len(got) != len(fixture.Values) {
		t.Errorf("got %v, want %v", got, fixture.Values)
	}
	for key, want := range fixture.Values {
		if !testutil.Near(got[key].Number, want, 1e-12) {
			t.Errorf("%s is %v, want %v", key, got[key].Number, want)
		}
	}
}

func TestDensePersistenceByHand(t *testing.T) {
	// The tree is 1, 0.75, 0.5 and 0.2.
	got, err := DensePersistence(mat.NewDense(3, 2, []float64{1, .5, .25, .75, .1, .2}), 1)
	if want := math.Sqrt(1+0.25*0.25+0.5*0.5+0.8*0.8) / 2; err != nil || !testutil.Near(got, want, 1e-12) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := DensePersistence(mat.NewDense(1, 1, []float64{-2}), 1); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a weight above the largest gives %v", err)
	}
}

// unrolled is the plain twin of FilterPersistence. It lists every edge between a
// square input and output; those that are an input corner's only one come first.
func unrolled(filter *mat.Dense, side int) float64 {
	size, _ := filter.Dims()
	last := side + size - 2
	var corners, others []float64
	for out := range side * side {
		for k := range size * size {
			life := 1 - math.Abs(filter.At(k/size, k%size))/greatest(filter)
			if y, x := out/side+k/size, out%side+k%size; y%last == 0 && x%last == 0 {
				corners = append(corners, life)
			} else {
				others = append(others, life)
			}
		}
	}
	slices.Sort(others)
	edges := (last+1)*(last+1) + side*side - 1
	lives := slices.Concat([]float64{1}, corners, others)[:1+edges]
	return mat.Norm(mat.NewVecDense(len(lives), lives), 2) / math.Sqrt(float64(edges))
}

func TestFilterPersistenceAgreesWithTheUnrolledFilter(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		size, side := rapid.IntRange(2, 5).Draw(t, "size"), rapid.IntRange(1, 7).Draw(t, "side")
		filter := mat.NewDense(size, size, nil)
		filter.Apply(func(int, int, float64) float64 { return float64(rapid.IntRange(-9, 8).Draw(t, "weight")) + 0.5 }, filter)
		got, err := FilterPersistence(filter, (side+size-1)*(side+size-1), side*side)
		if want := unrolled(filter, side); err != nil || !testutil.Near(got, want, 1e-12) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		if side == 1 { // a star, whose every edge is in the tree
			exact, _ := DensePersistence(mat.NewDense(1, size*size, filter.RawMatrix().Data), greatest(filter))
			if !testutil.Near(got, exact, 1e-12) {
				t.Fatalf("got %v for a star, want %v", got, exact)
			}
		}
	})
}

func TestOneByOneFilterLeavesAComponentForEachPixel(t *testing.T) {
	if got, err := FilterPersistence(mat.NewDense(1, 1, []float64{-3}), 9, 9); err != nil || !testutil.Near(got, math.Sqrt(9.0/17), 1e-12) {
		t.Errorf("got %v, %v", got, err)
	}
}

// cnn has two 2×2 filters with a 3×3 output, and one dense weight.
func cnn(filters []float32, dense float32) fakeview.View {
	return fakeview.View{
		Layers: []measures.Layer{
			{Name: "dropout1", Kind: measures.Dropout, Shape: []int{1, 4, 4}},
			{Name: "conv1", Kind: measures.Conv, Shape: []int{2, 3, 3}, Size: 2, Stride: 1},
			{Name: "other1", Kind: measures.Other, Shape: []int{1}},
			{Name: "fc1", Kind: measures.Dense},
		},
		Trained: []fakeview.Array{
			{Name: "conv1.weight", Shape: []int{2, 1, 2, 2}, Data: filters},
			{Name: "fc1.weight", Shape: []int{1, 1}, Data: []float32{dense}},
		},
	}
}

func TestConvolutionsAverageTheirFilters(t *testing.T) {
	first, second := unrolled(mat.NewDense(2, 2, []float64{1, -2, 3, 4}), 3), unrolled(mat.NewDense(2, 2, []float64{8, 1, 0, 2}), 3)
	got := fakeview.Take(t, NeuralPersistence{}, cnn([]float32{1, -2, 3, 4, 8, 1, 0, 2}, 4))
	if want := ((first+second)/2 + math.Sqrt(1.25)) / 2; !testutil.Near(got["neural_persistence"].Number, want, 1e-12) {
		t.Errorf("got %v, want a headline of %v", got, want)
	}
	part := fakeview.Take(t, NeuralPersistence{}, cnn([]float32{1, -2, 3, 4, 0, 0, 0, 0}, 4))["neural_persistence/conv1"]
	if !testutil.Near(part.Number, first, 1e-12) || !strings.Contains(part.Note, "1 of 2 filters") {
		t.Errorf("with an empty filter, got %+v, want %v", part, first)
	}
}

func TestDegenerateNetworks(t *testing.T) {
	got := fakeview.Take(t, NeuralPersistence{}, cnn(make([]float32, 8), 4))
	if got["neural_persistence"].Undefined == "" || got["neural_persistence/conv1"].Undefined == "" || got["neural_persistence/fc1"].Number != 1 {
		t.Errorf("a dead convolution gives %v", got)
	}
	for _, weight := range []float64{0, math.NaN(), math.Inf(-1)} {
		if _, err := (NeuralPersistence{}).Measure(t.Context(), cnn(make([]float32, 8), float32(weight))); !errors.Is(err, measures.ErrUndefined) {
			t.Errorf("a lone weight of %g gives %v", weight, err)
		}
	}
	if _, err := (NeuralPersistence{}).Plan(measures.Setup{}); !errors.Is(err, measures.ErrNotApplicable) {
		t.Errorf("no layers give %v", err)
	}
}
