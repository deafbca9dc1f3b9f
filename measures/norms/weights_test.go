package norms

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/measuretest"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// rescaled multiplies a layer's weights and bias by c, and divides the next one's weights by c.
func rescaled(v measures.View, layer, next string, c float32) measures.View {
	weights := v.Weights()
	for _, w := range weights {
		for i := range w.Floats() {
			if strings.HasPrefix(w.Name, layer+".") {
				w.Floats()[i] *= c
			} else if w.Name == next+".weight" {
				w.Floats()[i] /= c
			}
		}
	}
	return must(v.With(measures.Flatten(weights)))
}

func TestRescalingLayersLeavesInvariantMeasuresAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		model  nn.Layer
		layers []string
	}{
		{models.MLP(12, 9, 7), []string{"fc1", "fc2", "fc3", "fc4"}},
		{models.CNN([]int{3, 4}, 8), []string{"conv1", "conv2", "fc1", "fc2"}},
	} {
		viewOf(t, briefly(digits(100), c.model, 60), func(v measures.View) {
			for i := range len(c.layers) - 1 {
				other := rescaled(v, c.layers[i], c.layers[i+1], float32(3+50*random.Float64()))
				for _, m := range []measures.Measure{Path{}, FisherRao{}, Spectral{}, Frobenius{}, Inf{}, StableRank{}, Margin{}} {
					near(t, fakeview.Take(t, m, other)[m.Name()], fakeview.Take(t, m, v)[m.Name()].Number, 1e-5)
				}
				before, after := fakeview.Take(t, ParamNorm{}, v)["param_norm"], fakeview.Take(t, ParamNorm{}, other)["param_norm"]
				if !(after.Number >= 1.2*before.Number) {
					t.Errorf("the norm of θ only went from %v to %v", before.Number, after.Number)
				}
			}
		})
	}
}

// chain is a network of one neuron in each layer, with the given weights.
func chain(weights ...float32) fakeview.View {
	x := []float32{1, 2}
	v := fakeview.View{Data: must(data.FromSlices(data.Slices{TrainX: x, TrainY: x, TestX: x, TestY: x}, data.Options{}))}
	for i, w := range weights {
		name := fmt.Sprint("fc", i+1)
		v.Layers = append(v.Layers, measures.Layer{Name: name, Kind: measures.Dense, Shape: []int{1}})
		v.Trained = append(v.Trained, fakeview.Array{Name: name + ".weight", Shape: []int{1, 1}, Data: []float32{w}})
	}
	return v
}

func TestProductsBeyondFloat64KeepTheirLogarithms(t *testing.T) {
	huge, tiny := slices.Repeat([]float32{0x1p100}, 20), slices.Repeat([]float32{-0x1p-100}, 20)
	for _, m := range []measures.Measure{Frobenius{}, Spectral{}, Inf{}, Path{}} {
		for sign, weights := range map[float64][]float32{1: huge, -1: tiny} {
			got := fakeview.Take(t, m, chain(weights...))
			near(t, got[m.Name()+"/log"], sign*2000*math.Ln2, 1e-12)
			if want := fmt.Sprint("10^", sign*602); !strings.Contains(got[m.Name()].Undefined, want) {
				t.Errorf("%+v does not say %s", got[m.Name()], want)
			}
		}
		near(t, fakeview.Take(t, m, chain(slices.Concat(huge, tiny)...))[m.Name()], 1, 1e-10)
		near(t, fakeview.Take(t, m, chain(slices.Concat(tiny, huge)...))[m.Name()], 1, 1e-10)

		got := fakeview.Take(t, m, chain(2, 0, 3))
		if near(t, got[m.Name()], 0, 0); got[m.Name()+"/log"].Undefined == "" {
			t.Errorf("%s has a logarithm of 0", m.Name())
		}
	}
	got := fakeview.Take(t, StableRank{}, chain(2, 0))
	if near(t, got["stable_rank/fc1"], 1, 1e-14); !strings.Contains(got["stable_rank"].Undefined, "fc2") {
		t.Errorf("with a layer of zeros: %+v", got)
	}
}

type doubled struct{}

func (doubled) Build(_ *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return gorgonia.Add(x, x)
}

func TestWhatAppliesToWhichNetwork(t *testing.T) {
	all := []measures.Measure{Params{}, Spectral{}, Path{}, Margin{}, FisherRao{}, AllLayerMargin{}, Jiang{}, PowerLaw{}}
	hidden := nn.Dense{Out: 5}
	for name, c := range map[string]struct {
		model   nn.Sequential
		refused []string
		noted   bool // the product does not bound the gain
	}{
		"dropout before a normalisation": {model: nn.Sequential{hidden, nn.Dropout{P: 0.5}, nn.BatchNorm{}, nn.BatchNorm{}, nn.Dense{}}},
		"a normalised activation":        {model: nn.Sequential{hidden, nn.ReLU{}, nn.BatchNorm{}, nn.Dense{}}},
		"a skip round a normalisation":   {model: nn.Sequential{hidden, nn.Residual{Body: nn.BatchNorm{}}, nn.Dense{}}},
		"nested skips": {
			model: nn.Sequential{hidden, nn.Dropout{P: 0.5}, nn.Residual{Body: nn.Residual{Body: hidden}, Shortcut: hidden}, nn.Dense{}},
		},
		"a custom op": {
			model: nn.Sequential{hidden, doubled{}, nn.Dense{}}, refused: []string{"path_norm", "all_layer_margin", "jiang"}, noted: true,
		},
	} {
		viewOf(t, briefly(digits(40), c.model, 3), func(v measures.View) {
			for _, m := range all {
				values, err := m.Measure(t.Context(), v)
				if refused := errors.Is(err, measures.ErrNotApplicable); refused != slices.Contains(c.refused, m.Name()) || err != nil && !refused {
					t.Errorf("%s, %s: the error is %v", name, m.Name(), err)
				} else if err == nil && m.Name() == "spectral_norm" && (values[0].Note != "") != c.noted {
					t.Errorf("%s: the note is %q", name, values[0].Note)
				}
			}
		})
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	setup := measures.Setup{Data: digits(10), Layers: chain(1).Layers}
	for m, cause := range map[measures.Measure]string{
		Margin{Rows: -2}: "rows", Entropy{Rows: -2}: "rows", FisherRao{Rows: -2}: "rows", Jiang{Rows: 2}: "rows",
		AllLayerMargin{Rivals: -1}: "rivals", AllLayerMargin{Steps: 4}: "steps", PowerLaw{Fewest: 2}: "fewest",
	} {
		if _, err := measures.PlanOf(m, setup); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: the error is %v", m, err)
		}
	}
	for _, m := range []measures.Measure{Margin{}, Entropy{}, AllLayerMargin{}, Jiang{}} {
		if _, err := measures.PlanOf(m, chain(1).Setup()); !errors.Is(err, measures.ErrNotApplicable) {
			t.Errorf("%s in regression: the error is %v", m.Name(), err)
		}
	}
}

func TestTheFitFindsAKnownExponentAboveABulk(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, alpha := range []float64{1.8, 2.5, 4} {
		var values []float64
		for range 1000 {
			values = append(values, random.Float64(), math.Pow(1-random.Float64(), -1/(alpha-1)))
		}
		slices.Sort(values)
		if got := fitTail(values); !testutil.Near(got.Number, alpha, 4*got.StdErr) || !(got.StdErr <= alpha/20) {
			t.Errorf("%+v, want %v", got, alpha)
		}
	}
	if got := fitTail(slices.Repeat([]float64{2}, 12)); got.Undefined == "" {
		t.Errorf("equal eigenvalues give %+v", got)
	}
}

// The kit's layers are too small to be fitted at the default.
func TestFitsKeepTheContractOfMeasures(t *testing.T) {
	if err := measuretest.Check(t.Context(), PowerLaw{Fewest: 3}); err != nil {
		t.Error(err)
	}
}
