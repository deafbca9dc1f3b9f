package layers_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

func TestANegativeScaleIsNotFoldedThroughMaxPooling(t *testing.T) {
	for _, unscaled := range []nn.Sequential{{nn.BatchNorm{NoScale: true}}, {nn.BatchNorm{NoScale: true}, nn.BatchNorm{NoScale: true}}} {
		model := nn.Sequential{nn.Conv{Out: 1, Size: 2}, nn.MaxPool{}, unscaled, nn.BatchNorm{}, nn.Dense{}}
		inspectSmall(t, model, "", func(trained measures.View) {
			weights := trained.Weights()
			weights[len(weights)-4].Floats()[0] = -1 // the last normalisation's scale
			v := must(trained.With(measures.Flatten(weights)))
			g := foldedGraph(v)
			x, want := outputOf(t, v, measures.Input), outputOf(t, v, g[len(g)-1].Name)
			if got := forward(g, x.Data[:x.Cols])[len(g)-1]; !floats.EqualApprox(got, want.Data[:classes], 1e-5) {
				t.Errorf("got %v, want %v", got, want.Data[:classes])
			}
		})
	}
}

// The normalisation multiplies each of two channels by a gain, on its own or folded into a fixed layer.
func TestATrainedScaleIsNoFixedShortcut(t *testing.T) {
	for holder, body := range map[string]nn.Sequential{"bn1": {nn.BatchNorm{}}, "scale1": {nn.Scale{By: 1}, nn.BatchNorm{}}} {
		inspectSmall(t, nn.Sequential{nn.Dense{Out: 2}, nn.Residual{Body: body}, nn.Dense{}}, "", func(v measures.View) {
			gains := make([]float64, 2)
			for c := range gains {
				gains[c] = math.Abs(float64(v.Weights()[2].Floats()[c])) / math.Sqrt(float64(v.Statistics()[1].Floats()[c])+1e-5)
			}
			got := valuesOf(t, v, "frobenius_norm", "stable_rank", "jiang")
			for key, want := range map[string]float64{
				"frobenius_norm/" + holder: floats.Norm(gains, 2),
				"stable_rank/" + holder:    math.Pow(floats.Norm(gains, 2)/floats.Max(gains), 2),
				"jiang/params":             2*side*side + 2 + 2*classes,
			} {
				testutil.WantNearRelative(t, key, got[key].Number, want, 1e-5)
			}
		})
	}
}
