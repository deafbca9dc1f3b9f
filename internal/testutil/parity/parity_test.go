package parity

import (
	"cmp"
	"context"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

const tolerance = 1e-4 // absolute, on every number

// The script's constants.
const (
	steps     = 20
	trainRows = 23
	seed      = 5<<32 | 7
)

type array struct {
	shape  []int
	values []float32
}

// A record holds arrays by name.
type record map[string]array

func (r record) add(prefix string, tensors []measures.Tensor) {
	for _, t := range tensors {
		r[prefix+t.Name] = array{t.Value.Shape(), t.Floats()}
	}
}

// under returns the arrays whose names have a prefix, without it.
func (r record) under(prefix string) record {
	part := record{}
	for name, a := range r {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			part[rest] = a
		}
	}
	return part
}

func (r record) names() []string { return slices.Sorted(maps.Keys(r)) }

func readFixture(t *testing.T, name string) record {
	content, err := os.ReadFile(filepath.Join("testdata", name+".safetensors"))
	plantest.Must(t, err)
	file, err := safetensors.Deserialize(content)
	plantest.Must(t, err)
	r := record{}
	for _, named := range file.Tensors() {
		a := array{values: npy.Floats(named.TensorView.Data())}
		for _, side := range named.TensorView.Shape() {
			a.shape = append(a.shape, int(side))
		}
		r[named.Name] = a
	}
	return r
}

func dataOf(t *testing.T, r record) *data.Set {
	split := func(a array) (train, test []float32) {
		at := len(a.values) / a.shape[0] * trainRows
		return a.values[:at], a.values[at:]
	}
	s := data.Slices{Shape: r["x"].shape[1:]}
	s.TrainX, s.TestX = split(r["x"])
	if y := r["y"]; len(y.shape) > 1 {
		s.TrainY, s.TestY = split(y)
	} else {
		labels := make([]int, len(y.values))
		for i, label := range y.values {
			labels[i] = int(label)
		}
		s.TrainLabels, s.TestLabels = labels[:trainRows], labels[trainRows:]
	}
	set, err := data.FromSlices(s, data.Options{Unscaled: true})
	plantest.Must(t, err)
	return set
}

// train returns what the script stores of a run.
func (r run) train(t *testing.T, fixture record) record {
	c, network, seen := r.config, cmp.Or(r.network, "mlp"), record{}
	c.Data, c.Model = dataOf(t, fixture.under("data/"+cmp.Or(r.data, "table")+"/")), networks[network]
	c.Init.File = filepath.Join("testdata", "start", network+".safetensors")
	c.Batch, c.Steps, c.Seed, c.Threads = cmp.Or(c.Batch, 6), steps, seed, 1
	c.LastBatch = gengap.KeepLastBatch // as PyTorch's loader does
	if c.Optimizer == nil {
		c.Optimizer = optim.SGD{LR: 0.05}
	}

	res, err := gengap.Train(t.Context(), c, hooks.Func(hooks.EverySteps(1), func(_ context.Context, e hooks.Event) error {
		switch e.Step() {
		case 1:
			seen.add("gradient/", e.Batch().Gradients())
			seen.add("activation/", e.Batch().Activations())
			if c.Augment != (data.Augment{}) {
				seen.add("", []measures.Tensor{{Name: "inputs", Value: e.Batch().Inputs()}})
			}
		case steps:
			seen.add("final/", slices.Concat(e.Weights(), e.Statistics()))
		}
		return nil
	}))
	plantest.Must(t, err)
	seen["batch_loss"] = array{[]int{res.Steps}, res.BatchLosses()}
	for _, key := range []string{"train_loss", "test_loss"} {
		seen[key] = array{[]int{1}, []float32{float32(res.Value(key).Number)}}
	}
	return seen
}

// compare returns the largest difference.
func compare(t *testing.T, got, want record) (largest float64) {
	if !slices.Equal(got.names(), want.names()) {
		t.Fatalf("got %v, and PyTorch %v", got.names(), want.names())
	}
	for _, name := range want.names() {
		ours, theirs := got[name], want[name]
		if !slices.Equal(ours.shape, theirs.shape) {
			t.Fatalf("%s has the shape %v, and in PyTorch %v", name, ours.shape, theirs.shape)
		}
		for i, x := range ours.values {
			difference := math.Abs(float64(x - theirs.values[i]))
			if largest = max(largest, difference); !(difference <= tolerance) {
				t.Errorf("element %d of %s is %v, and in PyTorch %v", i, name, x, theirs.values[i])
				break
			}
		}
	}
	return largest
}

func TestTwentyStepsAgreeWithPyTorch(t *testing.T) {
	fixture := readFixture(t, "runs")
	for _, isa := range testutil.Sample(3, kernel.Supported()) {
		for name, r := range allRuns() {
			t.Run(name+"/"+string(isa), func(t *testing.T) {
				defer kernel.Use(isa)()
				t.Logf("the largest difference is %.1e", compare(t, r.train(t, fixture), fixture.under(name+"/")))
			})
		}
	}
}

// A run that the script lacks fails above; this finds one that only the script has.
func TestEveryStoredRunIsCompared(t *testing.T) {
	runs := allRuns()
	for key := range readFixture(t, "runs") {
		name, _, _ := strings.Cut(key, "/")
		if _, ok := runs[name]; !ok && name != "data" {
			t.Fatalf("the run %q is not compared", name)
		}
	}
}
