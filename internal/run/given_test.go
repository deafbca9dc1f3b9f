package run_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

var tunedModel = models.MLP(10, 10).With(models.Options{BatchNorm: true})

func tuning(o data.Options, init gengap.Init) gengap.Config {
	o.TrainRows = 200
	return gengap.Config{Data: must(data.Digits().With(o)), Model: tunedModel, Init: init, Steps: 6, Threads: 1}
}

// finishedRun trains into a new folder.
func finishedRun(t *testing.T, c gengap.Config) *gengap.Result {
	c.Dir = t.TempDir()
	return must(gengap.Train(t.Context(), c))
}

// tensorsAt returns a run's weights and statistics by name, at its start or its end.
func tensorsAt(t *testing.T, res *gengap.Result, start bool) map[string]measures.Tensor {
	tensors := map[string]measures.Tensor{}
	plantest.Must(t, res.Inspect(func(v measures.View) error {
		if start {
			v = v.Initial()
		}
		for _, tensor := range slices.Concat(v.Weights(), v.Statistics()) {
			tensors[tensor.Name] = tensor
		}
		return nil
	}))
	return tensors
}

// renamedFile writes tensors under other layers' names, and leaves out a layer that gets none.
func renamedFile(t *testing.T, tensors map[string]measures.Tensor, layers map[string]string) string {
	views := map[string]safetensors.TensorView{}
	for name, tensor := range tensors {
		var shape []uint64
		for _, side := range tensor.Value.Shape() {
			shape = append(shape, uint64(side))
		}
		if layer, role, _ := strings.Cut(name, "."); layers[layer] != "" {
			views[layers[layer]+"."+role] = must(safetensors.NewTensorView(safetensors.F32, shape, npy.Bytes(tensor.Floats())))
		}
	}
	path := filepath.Join(t.TempDir(), "weights")
	plantest.Must(t, os.WriteFile(path, must(safetensors.Serialize(views, nil)), 0o666))
	return path
}

// All but a new head must start where the earlier run ended, and a new head as in a fresh run. The head
// has the shape of the layer before it, so shapes alone do not find it.
func TestFineTuningTakesAllButANewHead(t *testing.T) {
	first := finishedRun(t, tuning(data.Options{}, gengap.Init{}))
	ended, dir := tensorsAt(t, first, false), first.Config.Dir
	body := map[string]string{"fc1": "net.0", "bn1": "net.1", "fc2": "net.3", "bn2": "net.4"}
	headless := renamedFile(t, ended, body)
	body["fc3"] = "net.6"
	numbered := renamedFile(t, ended, body)
	body["fc2"], body["fc3"] = "middle", "head"
	named, binary := renamedFile(t, ended, body), data.Options{Binary: "0-4"}
	for name, c := range map[string]struct {
		data    data.Options
		init    gengap.Init
		newHead bool
	}{
		"a folder":                     {init: gengap.Init{File: dir}},
		"a folder, when asked":         {init: gengap.Init{File: dir, NewHead: true}, newHead: true},
		"a folder, with fewer classes": {binary, gengap.Init{File: dir}, true},
		"a model file":                 {binary, gengap.Init{File: modelFileOf(t, must(first.Predictor()))}, true},
		"other names":                  {init: gengap.Init{File: numbered}},
		"other names and classes":      {binary, gengap.Init{File: numbered}, true},
		"an order":                     {binary, gengap.Init{File: named, Order: "net.0,net.1,middle,net.4,head"}, true},
		"a file without a head":        {binary, gengap.Init{File: headless, NewHead: true}, true},
	} {
		res := must(gengap.Train(t.Context(), tuning(c.data, c.init)))
		fresh := tensorsAt(t, must(gengap.Train(t.Context(), tuning(c.data, gengap.Init{}))), true)
		for tensor, got := range tensorsAt(t, res, true) {
			want := ended[tensor]
			if c.newHead && strings.HasPrefix(tensor, "fc3.") {
				want = fresh[tensor]
			}
			if !slices.Equal(got.Floats(), want.Floats()) {
				t.Errorf("from %s, %s starts elsewhere", name, tensor)
			}
		}
		if hasNote(res, "new head") != c.newHead || hasNote(res, "prepared in another way") {
			t.Errorf("from %s, the notes are %q", name, res.Notes)
		}
	}
	for want, c := range map[string]gengap.Config{
		"nothing says which": tuning(binary, gengap.Init{File: named}),
		"shapes are not":     tuning(data.Options{}, gengap.Init{File: headless}),
		"its fc1.weight has": {Data: first.Config.Data, Model: models.MLP(9, 10).With(tunedModel.Options), Init: gengap.Init{File: dir}},
		"were trained on at": tuning(data.Options{Seed: 1}, gengap.Init{File: dir}),
		"not a run's folder": tuning(data.Options{}, gengap.Init{File: t.TempDir()}),
	} {
		if _, err := gengap.Check(c); !errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestFineTuningNoticesOtherClassesAndInputs(t *testing.T) {
	first := finishedRun(t, tuning(data.Options{Binary: "0-4"}, gengap.Init{}))
	c := tuning(data.Options{Binary: "0,2,4", Unscaled: true}, gengap.Init{File: first.Config.Dir})
	c.Model = nil
	if res := must(gengap.Train(t.Context(), c)); !hasNote(res, "fc3 is a new head") || !hasNote(res, "is scaled as (x − 0)/1") {
		t.Errorf("the notes are %q", res.Notes)
	}
	c.Model, c.Init.File = tunedModel, modelFileOf(t, must(first.Predictor()))
	if res := must(gengap.Train(t.Context(), c)); !hasNote(res, "so it is kept") {
		t.Errorf("the notes are %q", res.Notes)
	}
}

func TestFineTuningSaysIfTheEarlierRowsCannotBeRead(t *testing.T) {
	first := finishedRun(t, briefRun(drawnRows(1, 40, fewValues), data.Options{}, ""))
	res := must(gengap.Train(t.Context(), briefRun(drawnRows(2, 40, fewValues), data.Options{}, first.Config.Dir)))
	if !hasNote(res, "made in memory") {
		t.Errorf("the notes are %q", res.Notes)
	}
}

func TestFineTuningResumesOnceItsSourceHasGone(t *testing.T) {
	source := finishedRun(t, tuning(data.Options{}, gengap.Init{})).Config.Dir
	c := tuning(data.Options{Binary: "0-4"}, gengap.Init{File: source})
	whole := must(gengap.Train(t.Context(), c))

	c.Dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := hooks.Func(hooks.EverySteps(3), func(context.Context, hooks.Event) error {
		cancel()
		return nil
	})
	if _, err := gengap.Train(ctx, c, interrupt); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if _, err := gengap.Check(tuning(data.Options{}, gengap.Init{File: c.Dir})); err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Errorf("an unfinished run gives the error %v", err)
	}
	plantest.Must(t, os.RemoveAll(source))
	res := must(gengap.Train(t.Context(), c, interrupt))
	if res.Value("test_loss").Number != whole.Value("test_loss").Number || !slices.Equal(res.Notes, whole.Notes) {
		t.Errorf("it ends with %v and %q, and not %v and %q", res.Value("test_loss").Number, res.Notes, whole.Value("test_loss").Number, whole.Notes)
	}
}
