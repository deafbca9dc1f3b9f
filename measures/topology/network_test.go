package topology

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func train(t *testing.T, c gengap.Config, hs ...hooks.Hook) *gengap.Result {
	t.Helper()
	res, err := gengap.Train(t.Context(), c, hs...)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// frozen takes measures of an MLP without biases, on inputs as they are.
func frozen(t *testing.T, x []float32, weights []fakeview.Array, ms ...measures.Measure) *gengap.Result {
	t.Helper()
	tensors, widths := map[string]safetensors.TensorView{}, []int{}
	for _, w := range weights {
		tensors[w.Name] = must(safetensors.NewTensorView(safetensors.F32, []uint64{uint64(w.Shape[0]), uint64(w.Shape[1])}, npy.Bytes(w.Data)))
		widths = append(widths, w.Shape[0])
	}
	file := filepath.Join(t.TempDir(), "start.safetensors")
	if err := os.WriteFile(file, must(safetensors.Serialize(tensors, nil)), 0o666); err != nil {
		t.Fatal(err)
	}
	inputs, last := weights[0].Shape[1], len(widths)-1
	y := make([]float32, len(x)/inputs*widths[last])
	set := must(data.FromSlices(data.Slices{Shape: []int{inputs}, TrainX: x, TestX: x, TrainY: y, TestY: y}, data.Options{Unscaled: true}))
	return train(t, gengap.Config{
		Data: set, Model: models.MLP(widths[:last]...).With(models.Options{NoBias: true}), Init: gengap.Init{File: file},
		Optimizer: optim.SGD{}, Frozen: true, Steps: 1,
	}, hooks.Measure(hooks.AtEnd(), ms...))
}

func TestAnMLPAgreesWithNumPyAndGUDHI(t *testing.T) {
	fixture := fakeview.Load[struct {
		X       []float32
		Trained []fakeview.Array
		Values  map[string]float64
	}](t, "testdata/network.json")
	res := frozen(t, fixture.X, fixture.Trained, DeepGraphPersistence{}, ActivationPH{})
	for key, want := range fixture.Values {
		if got := res.Value(key); !testutil.Near(got.Number, want, 1e-12) || got.StdErr != 0 {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
}

func TestConstantNeuronsAreDroppedAndCounted(t *testing.T) {
	// The hidden neurons are (1, 2, 3), (2, 4, 6), (0, 0, 0), (5, 5, 5) and (0, 3, 0).
	x := []float32{1, 1, 0, 2, 1, 3, 3, 1, 0}
	hidden := fakeview.Array{Name: "fc1.weight", Shape: []int{5, 3}, Data: []float32{1, 0, 0, 2, 0, 0, -1, 0, 0, 0, 5, 0, 0, 0, 1}}
	output := func(weights ...float32) []fakeview.Array {
		return []fakeview.Array{hidden, {Name: "fc2.weight", Shape: []int{1, 5}, Data: weights}}
	}
	res := frozen(t, x, output(-7, 0, 0, 0, 0), ActivationPH{})
	for key, want := range map[string]float64{"": 1, "/neurons": 4, "/constant": 2, "/h0_bars": 1, "/h0_death_sd": 0, "/h1_bars": 0} {
		if got := res.Value("activation_ph" + key); !testutil.Near(got.Number, want, 1e-12) {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
	if res.Value("activation_ph/h1_death_mean").Undefined == "" {
		t.Error("an empty diagram has a mean")
	}
	res = frozen(t, x, output(0, 0, 1, 1, 0), ActivationPH{})
	if got := res.Value("activation_ph"); !strings.Contains(got.Undefined, "dead") || res.Value("activation_ph/constant").Number != 3 {
		t.Errorf("with a constant output, got %+v", res.Values())
	}
}

// The recording of this CNN is made in several batches.
func TestACNNsRecordingAgreesWithItsActivations(t *testing.T) {
	res := train(t, gengap.Config{Data: data.Digits(), Model: models.CNN([]int{96}), Steps: 3},
		hooks.Measure(hooks.AtEnd(), ActivationPH{Rows: 100, Neurons: 60, Repeats: 4}, measures.IfApplicable(DeepGraphPersistence{})))
	if got := res.Value("activation_ph"); !(0 < got.StdErr && got.StdErr < got.Number) || !strings.Contains(res.Notes[0], "conv1") {
		t.Errorf("got %+v and %v", got, res.Notes)
	}
	err := res.Inspect(func(v measures.View) error {
		r := recording{neuronsOf(v.Setup().Layers), v, v.Sample(measures.All)}
		if r.count != 96*64+10 || r.count*r.rows.Len() <= heldActivations {
			t.Fatalf("there are %d neurons", r.count)
		}
		hidden, outputs := must(v.Activations(t.Context(), r.rows))[0].Floats(), must(v.Outputs(t.Context(), r.rows)).Float32s()
		chosen := []int{77, 3000, 96*64 + 4}
		got, wins := must(r.of(t.Context(), chosen)), make([]int, len(chosen))
		for row := range r.rows.Len() {
			want := []float64{float64(hidden[row*96*64+77]), float64(hidden[row*96*64+3000]), float64(outputs[row*10+4])}
			for i := range want {
				if got.At(i, row) != want[i] {
					t.Fatalf("neuron %d on row %d is %v, want %v", chosen[i], row, got.At(i, row), want[i])
				}
				want[i] = math.Abs(want[i])
			}
			wins[slices.Index(want, slices.Max(want))]++
		}
		if got := must(r.wins(t.Context(), chosen)); !slices.Equal(got, wins) {
			t.Errorf("the wins are %v, want %v", got, wins)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEarlyStoppingKeepsTheHighestPersistenceAfterTheBurnIn(t *testing.T) {
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(16), Epochs: 30}
	var curve []gengap.Record
	for _, r := range train(t, c, hooks.Measure(hooks.EveryEpochs(1), NeuralPersistence{})).History() {
		if r.Key == "neural_persistence" {
			curve = append(curve, r)
		}
	}
	for _, burnIn := range []int{1, 12} {
		stop := EarlyStopping{Checks: 3, BurnIn: burnIn, MinChange: 0.01}
		best, last := burnIn-1, burnIn-1
		for last < best+stop.Checks {
			if last++; curve[last].Number > curve[best].Number+stop.MinChange {
				best = last
			}
		}
		res := train(t, c, stop)
		if res.Reason != hooks.Stopped || res.Steps != curve[last].Step || res.Step != curve[best].Step ||
			!reflect.DeepEqual(res.Value("neural_persistence"), curve[best]) {
			t.Errorf("%+v %s at step %d with %+v; want step %d and %+v", stop, res.Reason, res.Steps, res.Value("neural_persistence"), curve[last].Step, curve[best])
		}
	}
}
