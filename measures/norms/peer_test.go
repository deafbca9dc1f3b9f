package norms

import (
	"maps"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func TestRunsAgreeWithPyTorchAndSciPy(t *testing.T) {
	fixture := fakeview.Load[struct {
		Inputs []float32
		Labels []int
		Cases  map[string]struct {
			Start  []fakeview.Array
			Values map[string]float64
		}
	}](t, "testdata/networks.json")
	set := must(data.FromSlices(data.Slices{
		Shape: []int{2, 6, 5}, TrainX: fixture.Inputs, TrainLabels: fixture.Labels, TestX: fixture.Inputs, TestLabels: fixture.Labels,
	}, data.Options{Unscaled: true}))
	for name, model := range map[string]nn.Sequential{
		"dense":  {nn.Dense{Out: 14}, nn.ReLU{}, nn.Dense{Out: 12, NoBias: true}, nn.ReLU{}, nn.Dense{}},
		"smooth": {nn.Dense{Out: 14}, nn.Tanh{}, nn.Dense{Out: 12, NoBias: true}, nn.Tanh{}, nn.Dense{}},
		"convolutional": {
			nn.Conv{Out: 3, Pad: 2}, nn.BatchNorm{}, nn.ReLU{}, nn.MaxPool{},
			nn.Conv{Out: 4, Stride: 2, Pad: 2}, nn.ReLU{}, nn.AvgPool{},
			nn.Dense{Out: 5, NoBias: true}, nn.BatchNorm{}, nn.ReLU{}, nn.Dense{},
		},
		"residual": {
			nn.Residual{Body: nn.Conv{Out: 2, Pad: 1}}, nn.Tanh{},
			nn.Residual{Body: nn.Sequential{nn.Conv{Out: 3, Stride: 2, Pad: 1}, nn.Tanh{}}, Shortcut: nn.Conv{Out: 3, Size: 1, Stride: 2}},
			nn.GlobalAvgPool{}, nn.Dense{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, got := fixture.Cases[name], map[string]measures.Value{}
			config := gengap.Config{Data: set, Model: model, Optimizer: optim.SGD{LR: 0.25}, Steps: 40, Init: startingAt(t, c.Start)}
			viewOf(t, config, func(v measures.View) {
				for _, m := range []measures.Measure{
					Params{}, ParamNorm{}, InitDistance{}, Frobenius{}, Spectral{}, Inf{}, StableRank{}, Path{},
					Margin{}, Entropy{}, FisherRao{}, AllLayerMargin{}, PowerLaw{}, Jiang{},
				} {
					maps.Copy(got, fakeview.Take(t, m, v))
				}
			})
			if len(c.Values) < 60 {
				t.Fatalf("the fixture has %d values", len(c.Values))
			}
			for key, want := range c.Values {
				tolerance := 1e-4 // after 40 steps in float32
				if strings.HasPrefix(key, "all_layer_margin") {
					tolerance = 1e-3 // the search overshoots, and is local
				}
				near(t, got[key], want, tolerance)
			}
		})
	}
}
