package onnxwrite_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/nn/op"
	"github.com/gengap/gengap/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomRows returns twelve rows to train on and five to test on, of three classes.
func randomRows(tokens int, shape ...int) *data.Set {
	source := random.New(1, "rows").At(0)
	draw := func(rows int) (x []float32, labels []int) {
		for range rows * ops.Size(shape) {
			if x = append(x, float32(source.Normal())); tokens > 0 {
				x[len(x)-1] = float32(source.IntN(tokens))
			}
		}
		for row := range rows {
			labels = append(labels, row%3)
		}
		return x, labels
	}
	s := data.Slices{Shape: shape}
	s.TrainX, s.TrainLabels = draw(12)
	s.TestX, s.TestLabels = draw(5)
	return must(data.FromSlices(s, data.Options{Unscaled: true, Tokens: tokens}))
}

// A layerFunc is a layer of a user's own.
type layerFunc struct {
	apply func(b *nn.Builder, x *op.Node) *op.Node
}

func (l layerFunc) Build(b *nn.Builder, x *op.Node) (*op.Node, error) { return l.apply(b, x), nil }

// fromFlags returns the config of some flags, each written as key=value.
func fromFlags(set *data.Set, flags string) gengap.Config {
	given := settings.Values{}
	for flag := range strings.FieldsSeq(flags) {
		key, text, _ := strings.Cut(flag, "=")
		given[key] = settings.Value{Texts: []string{text}}
	}
	c, _ := must(settings.Parse(given, settings.Extras{})).On(set)
	return c
}

// importable are networks whose exports are read back too.
func importable() map[string]gengap.Config {
	images := randomRows(0, 3, 28, 28)
	layers := func(body ...nn.Layer) gengap.Config {
		return gengap.Config{Data: randomRows(0, 4, 9, 8), Model: nn.Sequential{nn.Sequential(body), nn.Dense{}}}
	}
	return map[string]gengap.Config{
		"mlp":    fromFlags(randomRows(0, 7), "model=mlp:6,5 batch-norm=true dropout=0.2 activation=gelu"),
		"flat":   fromFlags(images, "model=mlp:6 activation=tanh"),
		"cnn":    fromFlags(images, "model=cnn:4,6/5 activation=leaky-relu"),
		"lenet":  fromFlags(images, "model=lenet activation=sigmoid"),
		"vgg":    fromFlags(images, "model=vgg batch-norm=true activation=silu"),
		"nin":    fromFlags(images, "model=nin activation=hard-swish"),
		"resnet": fromFlags(images, "model=resnet:4,8"),
		"windows": layers(
			nn.Conv{Out: 6, Sizes: [2]int{3, 2}, Groups: 2, Dilation: 2, Pads: [4]int{2, 0, 1, 3}}, nn.ReLU6{},
			nn.Concat{nn.Conv{Out: 6, Stride: 2, Same: true, Groups: 6}, nn.MaxPool{Size: 3, Stride: 2, Same: true}},
		),
		"gate": layers(nn.Conv{Out: 8, Size: 1}, nn.Product{Gate: nn.Sequential{nn.GlobalAvgPool{}, nn.Dense{Out: 8}, nn.HardSigmoid{}}}),
	}
}

func networks() map[string]gengap.Config {
	all, images, small := importable(), randomRows(0, 3, 28, 28), randomRows(0, 1, 8, 8)
	for name, flags := range map[string]string{
		"resnet20": "model=resnet20:4,8,12", "airbench": "model=airbench:4,6,8 test-views=six", "vit": "model=vit:width=8,blocks=2,heads=2 test-views=mirror",
	} {
		all[name] = fromFlags(images, flags)
	}
	for _, model := range []string{"lru", "s4d", "s5", "ode", "lpv"} {
		all[model] = fromFlags(small, "model="+model)
	}
	all["transformer"] = fromFlags(randomRows(11, 5), "model=transformer:width=8,blocks=2,heads=2")
	for name, body := range map[string]nn.Sequential{
		"causal": {nn.Unroll{}, nn.Attention{Heads: 2, Causal: true}, nn.StepMean{}},
		"norms":  {nn.Conv{Out: 6}, nn.GroupNorm{Groups: 3}, nn.LayerNorm{}, nn.Product{Gate: nn.Sequential{nn.Conv{Out: 1, Size: 1}, nn.Sigmoid{}}}},
		"pools": {nn.Conv{Out: 2, Size: 1}, nn.Concat{
			nn.MaxPool{Size: 3, Stride: 2, Pad: 1, Ceil: true}, nn.AvgPool{Size: 3, Stride: 2, Pad: 1, Ceil: true},
			nn.AvgPool{Size: 3, Stride: 2, Pad: 1, Ceil: true, SkipPad: true},
		}},
		"own": {nn.Dense{Out: 4}, layerFunc{func(b *nn.Builder, x *op.Node) *op.Node {
			wave := op.Sin(op.Mul(x, op.Exp(b.Param("wave.frequency", 0.3, 4))))
			return op.Concat(1, op.Softmax(wave), op.Sub(x, op.Broadcast(op.Mean(x, 1), 1, 4)))
		}}},
	} {
		all[name] = gengap.Config{Data: small, Model: nn.Sequential{body, nn.Dense{}}}
	}
	return all
}

// trained takes a few steps, so that no bias or statistic is as it started.
func trained(t *testing.T, c gengap.Config) *gengap.Result {
	c.Optimizer, c.Steps, c.Batch = optim.Adam{LR: 0.01}, 4, 6
	return must(gengap.Train(t.Context(), c))
}

func testOutputs(t *testing.T, res *gengap.Result) (outputs []float64) {
	must(0, res.Inspect(func(v measures.View) error {
		for _, y := range must(v.Outputs(t.Context(), measures.Rows{From: res.Config.Data.Test()})).Float32s() {
			outputs = append(outputs, float64(y))
		}
		return nil
	}))
	return outputs
}

func export(t *testing.T, res *gengap.Result, path string) {
	var file bytes.Buffer
	if err := must(res.Predictor()).SaveONNX(&file); err != nil {
		t.Fatalf("%s: %v", filepath.Base(path), err)
	}
	must(0, os.WriteFile(path, file.Bytes(), 0o666))
}

func wantClose(t *testing.T, name string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("%s: the outputs are %v, want %v", name, got, want)
	}
}

func TestExportsAgreeWithONNXRuntime(t *testing.T) {
	python := os.Getenv("GENGAP_TEST_ONNXRUNTIME")
	if python == "" {
		t.Skip("set GENGAP_TEST_ONNXRUNTIME to a Python with onnx and onnxruntime")
	}
	dir, want := t.TempDir(), map[string][]float64{}
	for name, c := range networks() {
		res, size := trained(t, c), ops.Size(c.Data.Shape())
		export(t, res, filepath.Join(dir, name+".onnx"))
		rows := make([]float32, c.Data.Test().Len()*size)
		for i := range c.Data.Test().Len() {
			c.Data.Test().Input(i, rows[i*size:][:size])
		}
		must(0, os.WriteFile(filepath.Join(dir, name+".rows"), npy.Bytes(rows), 0o666))
		want[name] = testOutputs(t, res)
	}
	run := exec.CommandContext(t.Context(), python, filepath.Join("testdata", "run.py"), dir)
	run.Stderr = t.Output()
	var got map[string]struct{ All, First []float64 }
	must(0, json.Unmarshal(must(run.Output()), &got))
	for name, outputs := range want {
		wantClose(t, name, got[name].All, outputs)
		wantClose(t, name+", one row", got[name].First, outputs[:3])
	}
}

func TestAnExportIsImportedAgain(t *testing.T) {
	for name, c := range importable() {
		res, path := trained(t, c), filepath.Join(t.TempDir(), name+".onnx")
		export(t, res, path)
		again, err := gengap.Import(t.Context(), gengap.Config{Data: c.Data}, gengap.Trained{Weights: path})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		wantClose(t, name, testOutputs(t, again), testOutputs(t, res))
	}
}

func TestAnExportKnowsItsTrainingRows(t *testing.T) {
	c, path := importable()["mlp"], filepath.Join(t.TempDir(), "mlp.onnx")
	export(t, trained(t, c), path)
	s := data.Slices{Shape: []int{7}, TrainX: slices.Repeat([]float32{0, 1, 2}, 7), TrainLabels: []int{0, 1, 2}}
	for i := range c.Data.Train().Len() {
		row := make([]float32, 7)
		c.Data.Train().Input(i, row)
		s.TestX, s.TestLabels = append(s.TestX, row...), append(s.TestLabels, c.Data.Train().Label(i))
	}
	_, err := gengap.Import(t.Context(), gengap.Config{Data: must(data.FromSlices(s, data.Options{Unscaled: true}))}, gengap.Trained{Weights: path})
	if err == nil || !strings.Contains(err.Error(), "trained on") {
		t.Errorf("testing on the training rows gives %v", err)
	}
}

func TestWhatONNXCannotExpressIsRefusedByName(t *testing.T) {
	for want, apply := range map[string]func(*nn.Builder, *op.Node) *op.Node{
		"gorgonia's op": func(_ *nn.Builder, x *op.Node) *op.Node { return must(gorgonia.Square(x)) },
		"each row on its own": func(_ *nn.Builder, x *op.Node) *op.Node {
			return op.Sub(x, op.Mean(x, 0))
		},
	} {
		res := trained(t, gengap.Config{Data: randomRows(0, 7), Model: nn.Sequential{nn.Dense{Out: 4}, layerFunc{apply}, nn.Dense{}}})
		if err := must(res.Predictor()).SaveONNX(io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
