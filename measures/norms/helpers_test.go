package norms

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// digits is a small set of 8×8 images.
func digits(rows int) *data.Set {
	return must(data.Digits().With(data.Options{TrainRows: rows, TestRows: 10}))
}

// viewOf trains a network, and shows its end to look.
func viewOf(t *testing.T, c gengap.Config, look func(v measures.View)) {
	t.Helper()
	c.Threads = 1
	if err := must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) error { look(v); return nil }); err != nil {
		t.Fatal(err)
	}
}

func briefly(set *data.Set, model nn.Layer, steps int) gengap.Config {
	return gengap.Config{Data: set, Model: model, Steps: steps, Batch: 20, Optimizer: optim.SGD{LR: 0.1}}
}

func startingAt(t *testing.T, arrays []fakeview.Array) gengap.Init {
	tensors, start := map[string]safetensors.TensorView{}, gengap.Init{File: filepath.Join(t.TempDir(), "start.safetensors")}
	for _, a := range arrays {
		shape := make([]uint64, len(a.Shape))
		for i := range shape {
			shape[i] = uint64(a.Shape[i])
		}
		tensors[a.Name] = must(safetensors.NewTensorView(safetensors.F32, shape, npy.Bytes(a.Data)))
	}
	if err := os.WriteFile(start.File, must(safetensors.Serialize(tensors, nil)), 0o666); err != nil {
		t.Fatal(err)
	}
	return start
}

func near(t *testing.T, got measures.Value, want, relative float64) {
	t.Helper()
	if got.Undefined != "" || !testutil.NearRelative(got.Number, want, relative) {
		t.Errorf("%+v, want %.10g", got, want)
	}
}
