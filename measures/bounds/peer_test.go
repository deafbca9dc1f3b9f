package bounds

import (
	"context"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

// A recorded view has PyTorch's outputs on the training rows.
type recorded struct {
	fakeview.View
	start   []fakeview.Array
	outputs []float32
}

func (r recorded) Initial() measures.View { return fakeview.View{Trained: r.start} }

func (r recorded) Outputs(context.Context, measures.Rows) (*tensor.Dense, error) {
	return tensor.New(tensor.WithBacking(slices.Clone(r.outputs))), nil
}

func TestBoundsAgreeWithExplicitMatrices(t *testing.T) {
	peer := fakeview.Load[struct {
		Inputs []float32
		Labels []int
		Cases  map[string]struct {
			Layers         []measures.Layer
			Start, Weights []fakeview.Array
			Outputs        []float32
			Want           map[string]float64
		}
	}](t, "testdata/peer.json")
	rows := data.Slices{Shape: []int{1, 4, 4}, TrainX: peer.Inputs, TrainLabels: peer.Labels, TestX: peer.Inputs, TestLabels: peer.Labels}
	set := must(data.FromSlices(rows, data.Options{Unscaled: true}))
	for _, name := range []string{"linear", "mlp", "max", "average"} {
		c := peer.Cases[name]
		v, checked := recorded{fakeview.View{Data: set, Layers: c.Layers, Trained: c.Weights}, c.Start, c.Outputs}, 0
		for _, m := range []measures.Measure{FiniteClass{}, Rademacher{}, SpectralMargin{}} {
			for key, got := range fakeview.Take(t, m, v) {
				if want, ok := c.Want[key]; ok {
					testutil.WantNearRelative(t, name+": "+key, got.Number, want, 2e-6)
					checked++
				}
			}
		}
		if checked != len(c.Want) {
			t.Errorf("%s: %d of %d values were given", name, checked, len(c.Want))
		}
	}
}
