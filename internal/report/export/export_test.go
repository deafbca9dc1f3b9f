package export

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/nlpodyssey/safetensors"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// train runs 12 steps of an MLP with 6 hidden neurons, in a new working folder.
func train(t *testing.T, c gengap.Config, hs ...hooks.Hook) *gengap.Result {
	t.Chdir(t.TempDir())
	if c.Data == nil {
		c.Data = must(data.Digits().With(data.Options{TrainRows: 40, TestRows: 20}))
	}
	if c.Model == nil {
		c.Model = models.MLP(6)
	}
	c.Steps, c.Batch, c.Dir = 12, 8, "run"
	return must(gengap.Train(t.Context(), c, hs...))
}

func content(t *testing.T, run *gengap.Result, r Request) []byte {
	r.Path = r.What + Kinds()[slices.Index(Names(), r.What)].Suffix
	must(Write(t.Context(), run, r))
	return must(os.ReadFile(r.Path))
}

// tensors reads a file's tensors as matrices with a row for each first index.
func tensors(t *testing.T, run *gengap.Result, r Request) map[string]*mat.Dense {
	matrices := map[string]*mat.Dense{}
	for _, named := range must(safetensors.Deserialize(content(t, run, r))).Tensors() {
		var values []float64
		if view := named.TensorView; view.DType() == safetensors.I64 {
			for word := range slices.Chunk(view.Data(), 8) {
				values = append(values, float64(binary.LittleEndian.Uint64(word)))
			}
		} else {
			values = widen(npy.Floats(view.Data()))
		}
		rows := int(named.TensorView.Shape()[0])
		matrices[named.Name] = mat.NewDense(rows, len(values)/rows, values)
	}
	return matrices
}

func widen(x []float32) (wide []float64) {
	for _, v := range x {
		wide = append(wide, float64(v))
	}
	return wide
}

func matrix[T float32 | float64](t *testing.T, run *gengap.Result, r Request) (rows [][]T) {
	reader := must(npyio.NewReader(bytes.NewReader(content(t, run, r))))
	var values []T
	if err := reader.Read(&values); err != nil {
		t.Fatal(err)
	}
	return slices.Collect(slices.Chunk(values, reader.Header.Descr.Shape[1]))
}

func dense(weights map[string]*mat.Dense, layer string, x mat.Vector) *mat.VecDense {
	var y mat.VecDense
	y.MulVec(weights[layer+".weight"], x)
	y.AddVec(&y, weights[layer+".bias"].ColView(0))
	return &y
}

func hidden(weights map[string]*mat.Dense, x mat.Vector) *mat.VecDense {
	h := dense(weights, "fc1", x)
	for i := range h.Len() {
		h.SetVec(i, max(0, h.AtVec(i)))
	}
	return h
}

func TestWeightsAndDataGiveTheTestLoss(t *testing.T) {
	run := train(t, gengap.Config{})
	weights, rows := tensors(t, run, Request{What: "weights"}), tensors(t, run, Request{What: "data"})
	loss := 0.0
	for i := range 20 {
		outputs, sum := dense(weights, "fc2", hidden(weights, rows["test_x"].RowView(i))), 0.0
		for k := range outputs.Len() {
			sum += math.Exp(outputs.AtVec(k))
		}
		loss += (math.Log(sum) - outputs.AtVec(int(rows["test_y"].At(i, 0)))) / 20
	}
	if want := run.Value("test_loss").Number; !testutil.Near(loss, want, 1e-5) {
		t.Errorf("the files give a loss of %v, and the run %v", loss, want)
	}
}

func TestActivationsAndTangentFollowFromTheWeights(t *testing.T) {
	run := train(t, gengap.Config{})
	weights, x := tensors(t, run, Request{What: "weights"}), tensors(t, run, Request{What: "data"})["train_x"]
	activations, tangent := tensors(t, run, Request{What: "activations", Rows: 5}), tensors(t, run, Request{What: "tangent", Rows: 5})
	if activations["rows"].RawMatrix().Rows != 5 || !mat.Equal(activations["rows"], tangent["rows"]) {
		t.Fatal("the files are not of the same 5 rows")
	}
	for i := range 5 {
		h := hidden(weights, x.RowView(int(tangent["rows"].At(i, 0))))
		delta, jacobian := mat.NewVecDense(6, nil), mat.NewDense(6, 64, nil)
		for neuron := range 6 {
			if h.AtVec(neuron) > 0 {
				delta.SetVec(neuron, mat.Sum(weights["fc2.weight"].ColView(neuron)))
				jacobian.SetRow(neuron, weights["fc1.weight"].RawRowView(neuron))
			}
		}
		if !mat.EqualApprox(h, activations["relu1"].RowView(i), 1e-5) || !mat.EqualApprox(delta, tangent["fc1.delta"].RowView(i), 1e-5) ||
			!mat.EqualApprox(jacobian, mat.NewDense(6, 64, tangent["fc2.jacobian"].RawRowView(i)), 1e-5) {
			t.Errorf("row %d differs from the closed form", i)
		}
	}
}

func TestARunStartsFromAnExportWithItsStatistics(t *testing.T) {
	model := models.CNN([]int{2}).With(models.Options{BatchNorm: true})
	first := content(t, train(t, gengap.Config{Model: model}), Request{What: "weights"})
	path := must(os.Getwd()) + "/weights.safetensors"
	second := train(t, gengap.Config{Model: model, Init: gengap.Init{File: path}})
	if !bytes.Contains(first, []byte("bn1.running_var")) || !bytes.Equal(first, content(t, second, Request{What: "init"})) {
		t.Error("the second run's start is not the first one's end")
	}
	if _, err := Write(t.Context(), second, Request{What: "weights", Path: path}); !errors.Is(err, gengap.ErrInput) {
		t.Errorf("writing over the run's start gave %v", err)
	}
}

func TestTrajectoryAndDistances(t *testing.T) {
	var seen [][]float32
	run := train(t, gengap.Config{}, hooks.Func(hooks.Schedule{Start: true, Steps: 1}, func(_ context.Context, e hooks.Event) error {
		var theta []float32
		for _, tensor := range e.Weights() {
			theta = append(theta, tensor.Floats()...)
		}
		seen = append(seen, theta)
		return nil
	}))
	wantLast := func(asked, want int) {
		if got := matrix[float32](t, run, Request{What: "trajectory", Window: asked}); !slices.EqualFunc(got, seen[13-want:], slices.Equal) {
			t.Errorf("a window of %d gave %d rows that are not the last %d iterates", asked, len(got), want)
		}
	}
	wantLast(0, 13)
	wantLast(99, 13)
	wantLast(3, 3)
	must(run.Measure(t.Context(), trajectory.PHDim{Window: 9}, measures.As("short", trajectory.PHDim{Window: 7})))
	wantLast(0, 9)
	distances := matrix[float64](t, run, Request{What: "distances"})
	for i := range 9 {
		for k := range 9 {
			difference := mat.NewVecDense(len(seen[0]), widen(seen[4+i]))
			difference.SubVec(difference, mat.NewVecDense(len(seen[0]), widen(seen[4+k])))
			if want := difference.Norm(2); !testutil.NearRelative(distances[i][k], want, 1e-5) {
				t.Errorf("distance (%d, %d) is %v, want %v", i, k, distances[i][k], want)
			}
		}
	}
}

func TestMetrics(t *testing.T) {
	run := train(t, gengap.Config{}, hooks.Func(hooks.EverySteps(12), func(_ context.Context, e hooks.Event) error {
		e.Record(measures.Value{Key: "=1+1", Undefined: "@no, \"number\""}, measures.Value{Key: "low", Number: -2, StdErr: 0.5})
		return nil
	}))
	for _, window := range []int{50, 60} {
		must(run.Measure(t.Context(), trajectory.PHDim{Window: window}))
	}
	rows := must(csv.NewReader(bytes.NewReader(content(t, run, Request{What: "metrics"}))).ReadAll())
	rest, last := map[string]string{}, 0
	for _, row := range rows[1:] {
		id, step := row[0]+" "+row[1], must(strconv.Atoi(row[0]))
		if rest[id] != "" || step < last {
			t.Errorf("%q is repeated or out of order", row)
		}
		rest[id], last = strings.Join(row[2:], "|"), step
	}
	for id, want := range map[string]string{
		"12 '=1+1": `||measure|'@no, "number"|`, "12 low": "-2|0.5|measure||",
		"12 ph_dim/euclidean": "||measure|a window of 60",
		"1 batch_loss":        strconv.FormatFloat(float64(run.BatchLosses()[0]), 'g', -1, 32) + "||",
		"12 gap":              strconv.FormatFloat(run.Value("gap").Number, 'g', -1, 64) + "||",
	} {
		if !strings.HasPrefix(rest[id], want) {
			t.Errorf("%s has %q, want %q", id, rest[id], want)
		}
	}
	if want := len(run.History()) - 1 + 12; len(rest) != want {
		t.Errorf("got %d rows, want %d", len(rest), want)
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	source := t.TempDir() + "/table.csv"
	if err := os.WriteFile(source, []byte("x,y\n"+strings.Repeat("1,0.5\n2,1.5\n", 5)), 0o666); err != nil {
		t.Fatal(err)
	}
	run := train(t, gengap.Config{
		Data: must(data.Load(t.Context(), source, data.Options{})), KeepTrajectory: true,
		Model: models.MLP(6).With(models.Options{BatchNorm: true}),
	})
	run.Config.Memory = 10
	for want, r := range map[string]Request{
		"is a .npy file":      {What: "trajectory", Path: "t.csv"},
		"--window has no":     {What: "metrics", Path: "m.csv", Window: 5},
		"Euclidean distances": {What: "distances", Path: "d.npy", Rows: 5},
		`mean "loss"`:         {What: "distances", Path: "d.npy", Metric: "los"},
		"for classification":  {What: "distances", Path: "d.npy", Metric: measures.Error},
		"there is no folder":  {What: "metrics", Path: "missing/m.csv"},
		"the run's data":      {What: "metrics", Path: source},
		"run's own files":     {What: "distances", Path: "run/../run/trajectory.npy"},
		"--memory":            {What: "activations", Path: "a.safetensors"},
		"--rows":              {What: "tangent", Path: "t.safetensors"},
	} {
		if _, err := Write(t.Context(), run, r); !errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want bad input with %q", r, err, want)
		}
	}
	if files := must(os.ReadDir(".")); len(files) != 1 {
		t.Errorf("beside the run there are %v", files)
	}
}
