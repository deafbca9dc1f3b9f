package onnx_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
	"google.golang.org/protobuf/proto"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/format/weights/given"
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

// The file scales its input by 2 and subtracts 1. A mean and a deviation that are given come before that.
func TestAGivenNormalisationComesBeforeTheFiles(t *testing.T) {
	file, set := filepath.Join("testdata", "exporters", "keras-mobile.onnx"), rowsOf([]int{3, 16, 12}, 3, false)
	mean, deviation := []float64{0.1, 0.2, 0.3}, []float64{0.5}
	prepared := must(given.Inputs{Mean: mean, Deviation: deviation}.Apply(set))
	want := outputsOf(t, must(gengap.Import(t.Context(), gengap.Config{Data: prepared}, gengap.Trained{Weights: file})))
	got := outputsOf(t, must(gengap.Import(t.Context(), gengap.Config{Data: set}, gengap.Trained{Weights: file, Mean: mean, Deviation: deviation})))
	for i := range want {
		testutil.WantNear(t, "an output", got[i], want[i], 1e-5)
	}
}

// With x/127.5 − 1 in place of 2x − 1, the file is for bytes, and gives the same outputs for the same images.
func TestPixelsAreScaledForAFileThatTakesBytes(t *testing.T) {
	file, set := filepath.Join("testdata", "exporters", "keras-mobile.onnx"), rowsOf([]int{3, 16, 12}, 3, false)
	model := new(onnxpb.ModelProto)
	if err := proto.Unmarshal(must(os.ReadFile(file)), model); err != nil {
		t.Fatal(err)
	}
	model.Graph.Node[0].Input[1] = "factor"
	model.Graph.Initializer = append(model.Graph.Initializer,
		&onnxpb.TensorProto{Name: "factor", DataType: onnxpb.TensorProto_FLOAT, FloatData: []float32{1 / 127.5}})
	forBytes := filepath.Join(t.TempDir(), "bytes.onnx")
	if err := os.WriteFile(forBytes, must(proto.Marshal(model)), 0o666); err != nil {
		t.Fatal(err)
	}
	want := outputsOf(t, must(gengap.Import(t.Context(), gengap.Config{Data: set}, gengap.Trained{Weights: file})))
	got := outputsOf(t, must(gengap.Import(t.Context(), gengap.Config{Data: set}, gengap.Trained{Weights: forBytes})))
	for i := range want {
		testutil.WantNear(t, "an output", got[i], want[i], 1e-5)
	}
}
