package run_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// atStart shows visit the θ₀ of a run on some digits, and then the run's end.
func atStart(t *testing.T, model nn.Layer, init gengap.Init, visit func(start, end measures.View)) {
	t.Helper()
	set, err := data.Digits().With(data.Options{TrainRows: 300, TestRows: 4})
	plantest.Must(t, err)
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: model, Init: init, Steps: 1, Threads: 1})
	plantest.Must(t, err)
	plantest.Must(t, res.Inspect(func(v measures.View) error {
		visit(v.Initial(), v)
		return nil
	}))
}

// The second moments of the filters' outputs must be λ/(λ + ε) on the diagonal and 0 off it, with the second
// half of the filters the negatives of the first.
func TestAWhiteningStartWhitens(t *testing.T) {
	for name, c := range map[string]struct {
		first nn.Layer
		pairs int
	}{
		"conv1": {nn.Conv{Out: 8, Size: 2, NoBias: true}, 4},
		"fc1":   {nn.Dense{Out: 12, NoBias: true}, 6}, // too few for all 64 directions
	} {
		atStart(t, nn.Sequential{c.first, nn.ReLU{}, nn.Dense{}}, gengap.Init{Whiten: true}, func(v, _ measures.View) {
			rows := v.Sample(measures.All)
			outputs, err := v.Activations(t.Context(), rows, name)
			plantest.Must(t, err)
			values, _ := kernel.Widen(nil, outputs[0].Floats())
			filters, each := 2*c.pairs, len(values)/rows.Len()
			sum := mat.NewDense(filters, filters, nil)
			for row := range slices.Chunk(values, each) {
				var product mat.Dense
				y := mat.NewDense(filters, each/filters, row)
				product.Mul(y, y.T())
				sum.Add(sum, &product)
			}
			for i := range filters {
				for j := range filters {
					want := map[int]float64{0: 1, c.pairs: -1}[max(i-j, j-i)]
					if got := sum.At(i, j) * float64(filters) / float64(len(values)); !testutil.Near(got, want, 0.01) {
						t.Errorf("filters %d and %d of %s have the moment %v, want %v", i, j, name, got, want)
					}
				}
			}
		})
	}
}

func TestAnIdentityStartCopiesItsInput(t *testing.T) {
	model := nn.Sequential{
		nn.Conv{Out: 2, Size: 2}, nn.Conv{Out: 3, Pad: 1, NoBias: true}, nn.Dense{Out: 4}, nn.Dense{Out: 5, NoBias: true}, nn.Dense{},
	}
	atStart(t, model, gengap.Init{Identity: true}, func(v, _ measures.View) {
		got, err := v.Activations(t.Context(), v.Sample(measures.Count(1)), "conv1", "conv2", "fc1", "fc2")
		plantest.Must(t, err)
		for i := 0; i < len(got); i += 2 {
			for k, want := range got[i].Floats() {
				testutil.WantNear(t, got[i+1].Name, float64(got[i+1].Floats()[k]), float64(want), 1e-5)
			}
		}
		if v.Setup().StartSawData != "" {
			t.Error("an identity start is said to depend on the data")
		}
		atStart(t, model, gengap.Init{}, func(plain, _ measures.View) {
			for i, w := range plain.Weights() {
				copied := map[string]int{"conv2.weight": 2 * 2 * 9, "fc2.weight": 4 * 4}[w.Name]
				if !slices.Equal(w.Floats()[copied:], v.Weights()[i].Floats()[copied:]) {
					t.Errorf("the rest of %s is not as it was drawn", w.Name)
				}
			}
		})
	})
}

func TestAWhiteningStartSawTheDataAndFollowsOtherRows(t *testing.T) {
	model := nn.Sequential{nn.Conv{Out: 8, Size: 2}, nn.ReLU{}, nn.Dense{}}
	atStart(t, model, gengap.Init{Whiten: true}, func(start, v measures.View) {
		if s := v.Setup(); s.StartSawData == "" || !s.WhitenedStart {
			t.Errorf("the start is described as %q, %v", s.StartSawData, s.WhitenedStart)
		}
		other, err := v.Retrain(t.Context(), measures.Retraining{Rows: v.Setup().Data.Test()})
		plantest.Must(t, err)
		for i, w := range other.Initial().Weights() {
			if same := slices.Equal(w.Floats(), start.Weights()[i].Floats()); same == (w.Name == "conv1.weight") {
				t.Errorf("on other rows, %s starts as before: %v", w.Name, same)
			}
		}
	})
}

func TestAStartWithNoLayerIsRefused(t *testing.T) {
	for want, c := range map[string]gengap.Config{
		"begins with a hidden": {Model: nn.Dense{}, Init: gengap.Init{Whiten: true}},
		"at least 2 outputs":   {Model: nn.Sequential{nn.Dense{Out: 1}, nn.Dense{}}, Init: gengap.Init{Whiten: true}},
		"as large as":          {Model: nn.Sequential{nn.Conv{Out: 2, Size: 9, Pad: 1}, nn.Dense{}}, Init: gengap.Init{Whiten: true}},
		"an identity start":    {Model: nn.Sequential{nn.Dense{Out: 8}, nn.Dense{}}, Init: gengap.Init{Identity: true}},
		"from a file take no":  {Init: gengap.Init{Identity: true, File: "a.safetensors"}},
	} {
		c.Data = data.Digits()
		if _, err := gengap.Check(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
