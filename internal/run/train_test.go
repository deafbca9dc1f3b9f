package run_test

import (
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func TestTheDefaultRunLearnsTheDigits(t *testing.T) {
	res := train(t, gengap.Config{Data: data.Digits()})
	if testError := defined(t, res, "test_error"); !(testError <= 0.1) {
		t.Errorf("the test error is %v", testError)
	}
	same(t, "gap", defined(t, res, "gap"), defined(t, res, "test_error")-defined(t, res, "train_error"))
	same(t, "loss gap", defined(t, res, "loss_gap"), defined(t, res, "test_loss")-defined(t, res, "train_loss"))
}

// With zero weights the row losses are the squared targets: 1, 1, 1, 1 and 6.
func TestALossIsTheMeanOverRowsAtAnyBatchSize(t *testing.T) {
	set := must(data.FromSlices(data.Slices{
		TrainX: []float32{1, 2, 3, 4, 5}, TrainY: []float32{1, 1, 1, 1, float32(math.Sqrt(6))}, TestX: []float32{1}, TestY: []float32{3},
	}, data.Options{TargetUnit: 1}))
	for _, batch := range []int{1, 2, 5, 64} {
		res := train(t, gengap.Config{Data: set, Model: models.Linear(), Frozen: true, Steps: 1, Init: gengap.Init{Scheme: "zeros"}, Batch: batch})
		if loss, gap := defined(t, res, "train_loss"), defined(t, res, "gap"); !testutil.Near(loss, 2, 1e-6) || !testutil.Near(gap, 7, 1e-6) {
			t.Errorf("batch %d: loss %v, gap %v", batch, loss, gap)
		}
	}
}

func TestLabelNoiseHasBothErrors(t *testing.T) {
	c := plain()
	c.Data, c.Model, c.Steps = digits(data.Options{TrainRows: 40, LabelNoise: 0.5}), models.MLP(100), 0
	res, changed := train(t, c, hooks.Until{}), 0
	for row := range 40 {
		if c.Data.Train().Label(row) != c.Data.Train().CleanLabel(row) {
			changed++
		}
	}
	same(t, "errors", []float64{defined(t, res, "train_error"), defined(t, res, "clean_train_error")}, []float64{0, float64(changed) / 40})
}

func TestDivergence(t *testing.T) {
	for name, change := range map[string]func(c *gengap.Config){
		"a rate": func(c *gengap.Config) {
			c.Model, c.Optimizer, c.Loss = models.Linear(), optim.SGD{LR: 5}, nn.SquaredError{}
		},
		"a noise":           func(c *gengap.Config) { c.Noise = optim.Noise{Stable: 1e20, Alpha: 0.3} },
		"in the last step":  func(c *gengap.Config) { c.Optimizer, c.Steps = optim.SGD{LR: 1e39}, 1 },
		"in the loss alone": func(c *gengap.Config) { c.Optimizer, c.Steps = optim.SGD{LR: 1e30}, 1 },
	} {
		t.Run(name, func(t *testing.T) {
			c, d := inFolder(t, plain()), &diary{}
			c.CheckpointEvery = 1
			change(&c)
			res, err := gengap.Train(t.Context(), c, d, hooks.Measure(hooks.AtEnd(), calls{}))
			wantError(t, err, gengap.ErrDiverged, "at step ")
			opened := must(gengap.Open(t.Context(), c.Dir))
			for _, r := range []*gengap.Result{res, opened} {
				if r.Reason != hooks.Diverged || !strings.Contains(r.Value("test_loss").Undefined, "diverged") || r.Value("calls").Undefined == "" {
					t.Errorf("%s with values %+v", r.Reason, r.Values())
				}
			}
			if !strings.HasSuffix(d.events[len(d.events)-1], "diverged") {
				t.Errorf("events: %v", d.events)
			}
			check(t, opened.Inspect(func(v measures.View) error {
				if worst := slices.Max(must(v.Losses(t.Context(), v.Sample(measures.All))).Float32s()); !(worst <= math.MaxFloat32) {
					t.Errorf("the checkpoint of step %d has a loss of %v", v.Step(), worst)
				}
				return nil
			}))
			_, err = opened.Measure(t.Context(), calls{})
			wantError(t, err, gengap.ErrInput, "diverged")
		})
	}
}

func TestBadSettingsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	table := must(data.FromSlices(data.Slices{TrainX: make([]float32, 20), TrainY: make([]float32, 10)}, data.Options{}))
	for want, change := range map[string]func(c *gengap.Config){
		"no Data":             func(c *gengap.Config) { c.Data = nil },
		"the batch":           func(c *gengap.Config) { c.Batch = -1 },
		"the rate":            func(c *gengap.Config) { c.Optimizer = optim.SGD{LR: math.NaN()} },
		"threads":             func(c *gengap.Config) { c.Threads = -2 },
		"cannot be shifted":   func(c *gengap.Config) { c.Augment.Crop = 8 },
		"are for images":      func(c *gengap.Config) { c.Data, c.Augment.Flip = table, true },
		"for classification":  func(c *gengap.Config) { c.Data, c.Loss = table, nn.CrossEntropy{} },
		"does not fit images": func(c *gengap.Config) { c.Model = models.StandardCNN(4) },
		"the limit is":        func(c *gengap.Config) { c.Model = models.MLP(1e6, 1e6) },
		"at least 2 rows":     func(c *gengap.Config) { c.Model, c.Batch = small().Model, 1 },
		`mean "xavier"`:       func(c *gengap.Config) { c.Init.Scheme = "xaver" },
		"missing.safetensors": func(c *gengap.Config) { c.Init.File = "missing.safetensors" },
		`names a layer "fc9"`: func(c *gengap.Config) {
			c.Noise = optim.Noise{Stable: 1, Alpha: 2, LayerAlpha: map[string]float64{"fc9": 1}}
		},
		"a step schedule need": func(c *gengap.Config) { c.Schedule = optim.StepDecay{} },
	} {
		c := inFolder(t, plain())
		change(&c)
		_, err := gengap.Train(t.Context(), c)
		wantError(t, err, gengap.ErrInput, want)
		if _, err := os.Stat(c.Dir); err == nil {
			t.Errorf("%s: the folder was made", want)
		}
	}
}

func TestAStepWithNoHookDueAllocatesNothing(t *testing.T) {
	for _, threads := range []int{1, 2} {
		c := inFolder(t, small())
		c.Model, c.Steps, c.Evaluate, c.Threads, c.CheckpointEvery = models.MLP(300, 100), 600, hooks.AtEnd(), threads, 600
		c.Progress = func(gengap.Progress) {}
		var counts []uint64
		var stats runtime.MemStats
		train(t, c, hooks.Func(hooks.EverySteps(300), func(_ context.Context, _ hooks.Event) error {
			runtime.ReadMemStats(&stats)
			counts = append(counts, stats.Mallocs)
			return nil
		}))
		// The two events and the runtime allocate a little; any step's would count 300.
		if made := counts[1] - counts[0]; made >= 100 {
			t.Errorf("%d threads: 300 steps made %d allocations", threads, made)
		}
	}
}

func TestHeapAndGoroutinesLevelOff(t *testing.T) {
	testutil.SkipIfShort(t)
	var heap, goroutines []int
	look := func() {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // pools empty in two rounds
		runtime.ReadMemStats(&stats)
		heap, goroutines = append(heap, int(stats.HeapAlloc)), append(goroutines, runtime.NumGoroutine())
	}
	c := plain()
	c.Threads, c.Steps, c.Batch = 3, 10_000, 70 // an epoch in each step, which logs 9 values
	train(t, c, hooks.Measure(hooks.EverySteps(100), span{Size: 20}), hooks.Func(hooks.EverySteps(5000), func(context.Context, hooks.Event) error {
		look()
		return nil
	}))
	if perStep := (heap[1] - heap[0]) / 5000; perStep > 250 || goroutines[1] > goroutines[0] {
		t.Errorf("a step kept %d bytes, and the goroutines went %v", perStep, goroutines)
	}
	c.Steps = 3
	for run := 1; run <= 200; run++ {
		check(t, train(t, c, hooks.Measure(hooks.AtEnd(), span{Size: 3})).Inspect(func(measures.View) error { return nil }))
		if run%100 == 0 {
			look()
		}
	}
	if perRun := (heap[3] - heap[2]) / 100; perRun > 1000 || goroutines[3] > goroutines[2]+3 {
		t.Errorf("a run left %d bytes, and the goroutines went %v", perRun, goroutines[2:])
	}
}

func TestTheLibraryPrintsAndWritesNothing(t *testing.T) {
	if os.Getenv("GENGAP_TEST_CHILD") != "" {
		train(t, small(), allMeasures()...)
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), must(filepath.Abs(os.Args[0])), "-test.run=^"+t.Name()+"$")
	child.Dir, child.Env = dir, append(os.Environ(), "GENGAP_TEST_CHILD=1", "TMPDIR="+dir, "HOME="+dir, "GOCOVERDIR="+t.TempDir())
	output, _, _ := strings.Cut(string(must(child.CombinedOutput())), "coverage:")
	same(t, "output and files", []any{output, len(must(os.ReadDir(dir)))}, []any{"PASS\n", 0})
}

type shortSchedule struct{ optim.Constant }

func (shortSchedule) Factor(done int, _ optim.Length) float64 { return []float64{1, 1}[done] }

func TestNoPanicEscapes(t *testing.T) {
	for _, c := range []gengap.Config{
		{Data: &data.Set{}}, {Data: plain().Data, Optimizer: (*optim.SGD)(nil)}, {Data: plain().Data, Schedule: shortSchedule{}},
		{Data: plain().Data, Schedule: (*optim.Cosine)(nil)}, {Data: plain().Data, Model: nn.Sequential{nil}},
	} {
		_, err := gengap.Train(t.Context(), c)
		wantError(t, err, nil)
	}
	for _, h := range []hooks.Hook{
		nil, (*hooks.Until)(nil), hooks.Measure(hooks.AtEnd(), nil), hooks.Measure(hooks.AtEnd(), measures.IfApplicable(nil)),
	} {
		_, err := gengap.Train(t.Context(), plain(), h)
		wantError(t, err, gengap.ErrInput)
	}
}
