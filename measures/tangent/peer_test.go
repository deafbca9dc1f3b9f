package tangent

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func weightsFile(t *testing.T, arrays []fakeview.Array) string {
	views := map[string]safetensors.TensorView{}
	for _, a := range arrays {
		var shape []uint64
		for _, side := range a.Shape {
			shape = append(shape, uint64(side))
		}
		views[a.Name] = must(safetensors.NewTensorView(safetensors.F32, shape, npy.Bytes(a.Data)))
	}
	path := filepath.Join(t.TempDir(), "start.safetensors")
	if err := os.WriteFile(path, must(safetensors.Serialize(views, nil)), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARunAgreesWithPyTorchAndSciPy(t *testing.T) {
	fixture := fakeview.Load[struct {
		Inputs []float32
		Labels []int
		Cases  map[string]struct {
			Start  []fakeview.Array
			Values map[string]float64
		}
	}](t, "testdata/networks.json")
	set := must(data.FromSlices(data.Slices{
		Shape: []int{2, 4, 4}, TrainX: fixture.Inputs, TrainLabels: fixture.Labels, TestX: fixture.Inputs, TestLabels: fixture.Labels,
	}, data.Options{Unscaled: true}))
	for name, model := range map[string]nn.Sequential{
		"convolutional": {nn.Conv{Out: 3, Pad: 1}, nn.ReLU{}, nn.MaxPool{}, nn.Dense{}},
		"residual":      {nn.Dense{Out: 4}, nn.Tanh{}, nn.Residual{Body: nn.Sequential{nn.Dense{Out: 4}, nn.GELU{}}}, nn.Dense{}},
	} {
		c := fixture.Cases[name]
		run := must(gengap.Train(t.Context(), gengap.Config{
			Data: set, Model: model, Optimizer: optim.SGD{LR: 0.5}, Steps: 1, Init: gengap.Init{File: weightsFile(t, c.Start)},
		}, hooks.Measure(hooks.AtEnd(), Sensitivity{}, NTK{})))
		if len(c.Values) != 10 {
			t.Fatalf("%s has %d values", name, len(c.Values))
		}
		for key, want := range c.Values {
			testutil.WantNearRelative(t, name+" "+key, run.Value(key).Number, want, 1e-5)
		}
	}
}
