package onnx_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const rows = 4

// rowsOf returns the rows of reference.py, for training and for testing, with classes or with regression targets.
func rowsOf(shape []int, outputs int, classify bool) *data.Set {
	s := data.Slices{Shape: shape}
	for i := range rows * ops.Size(shape) {
		s.TrainX = append(s.TrainX, float32(float64(i*i%101)/101))
	}
	if classify {
		s.TrainLabels = []int{0, 1, outputs - 1, 0}
	} else {
		s.TrainY = make([]float32, rows*outputs)
	}
	s.TestX, s.TestLabels, s.TestY = s.TrainX, s.TrainLabels, s.TrainY
	return must(data.FromSlices(s, data.Options{Unscaled: true}))
}

func outputsOf(t *testing.T, res *gengap.Result) (outputs []float64) {
	t.Helper()
	if err := res.Inspect(func(v measures.View) error {
		got, err := v.Outputs(t.Context(), measures.Rows{From: res.Config.Data.Test()})
		if err == nil {
			for _, y := range got.Float32s() {
				outputs = append(outputs, float64(y))
			}
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return outputs
}

// The files and onnxruntime's outputs are made by the scripts beside them.
func TestExportedNetworksAgreeWithONNXRuntime(t *testing.T) {
	dir := filepath.Join("testdata", "exporters")
	var expected map[string]struct {
		Shape            []int
		LogProbabilities bool `json:"log_probabilities"`
		Outputs          []float64
	}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "expected.json"))), &expected); err != nil || len(expected) < 10 {
		t.Fatal(len(expected), err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			width := len(want.Outputs) / rows
			config := gengap.Config{Data: rowsOf(want.Shape, width, want.LogProbabilities), Threads: 1}
			res, err := gengap.Import(t.Context(), config, gengap.Trained{Weights: filepath.Join(dir, name)})
			if err != nil {
				t.Fatal(err)
			}
			got := outputsOf(t, res)
			for row := 0; want.LogProbabilities && row < rows; row++ {
				logits := got[row*width:][:width]
				floats.AddConst(-floats.LogSumExp(logits), logits)
			}
			for i, y := range want.Outputs {
				testutil.WantNear(t, "an output", got[i], y, 1e-5)
			}
		})
	}
}
