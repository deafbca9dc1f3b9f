package run_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// twinRun returns the run of testdata/averaging.py, and the lists that it wrote. The rows are placed so
// that statistics are estimated from them in the script's order.
func twinRun(t *testing.T) (c gengap.Config, lists map[string][]float64) {
	check(t, json.Unmarshal(must(os.ReadFile("testdata/averaging.json")), &lists))
	const rows, width = 26, 4
	s := data.Slices{Shape: []int{width}, TrainX: make([]float32, rows*width), TrainLabels: make([]int, rows), TestX: make([]float32, width), TestLabels: []int{0}}
	source := random.New(0, "statistics").At(0)
	for i, row := range source.Perm(rows) {
		s.TrainLabels[row] = i % 3
		for j := range width {
			s.TrainX[row*width+j] = float32(lists["x"][i*width+j])
		}
	}
	return gengap.Config{
		Data:  must(data.FromSlices(s, data.Options{Unscaled: true})),
		Model: nn.Sequential{nn.Dense{Out: 5}, nn.BatchNorm{}, nn.Tanh{}, nn.Dense{Out: 3}, nn.BatchNorm{}, nn.Tanh{}, nn.Dense{}},
		Init:  gengap.Init{File: "testdata/averaging.safetensors"}, Optimizer: optim.SGD{LR: 0.2, Momentum: 0.5}, Batch: rows, Steps: 30, Threads: 1,
	}, lists
}

func wantNetwork(t *testing.T, name string, res *gengap.Result, want []float64) {
	t.Helper()
	bits := bitsOf(t, res)
	same(t, "the count of numbers", len(bits), len(want))
	for i, b := range bits {
		testutil.WantNear(t, fmt.Sprint(name, ", number ", i), float64(math.Float32frombits(b)), want[i], 2e-5)
	}
}

func TestAveragesAgreeWithPyTorch(t *testing.T) {
	c, want := twinRun(t)
	for name, average := range map[string]optim.Average{
		"swa": optim.SWA{}, "swa of every third": optim.SWA{FromEpoch: 5, EverySteps: 3}, "ema": optim.EMA{Decay: 0.9}, "ema from step 8": optim.EMA{FromStep: 8},
	} {
		c.Average = average
		res := train(t, c)
		wantNetwork(t, name, res, want[name])
		same(t, "a note on the first iterate", hasNote(res, "still makes up 80%"), name == "ema from step 8")
	}
	c.Optimizer, c.Frozen, c.Batch, c.Average = nil, true, 10, optim.EMA{}
	wantNetwork(t, "statistics from batches of 10, 10 and 6", train(t, c), want["statistics"])
}

// networks records the weights and statistics that each step shows.
func networks(seen map[int][]float32) hooks.Hook {
	return everyStep(func(e hooks.Event) error {
		seen[e.Step()] = flat(append(e.Weights(), e.Statistics()...))
		return nil
	})
}

func TestAnAveragedRunHasOneNetworkAtEachStep(t *testing.T) {
	c := small()
	c.Schedule, c.Steps = optim.Constant{}, 30
	iterates := train(t, c)
	c.Average = optim.SWA{FromStep: 8, EverySteps: 2}
	seen := map[int][]float32{}
	watched := train(t, c, networks(seen))
	same(t, "batch losses", watched.BatchLosses(), iterates.BatchLosses())

	// What a step shows, however it is reached, is the result of a run that ends there unwatched.
	for _, step := range []int{8, 15, 30} {
		short := c
		short.Steps, short.Evaluate, short.Threads = step, hooks.AtEnd(), 2
		want := train(t, short)
		check(t, want.Inspect(func(v measures.View) error {
			same(t, "a hook's view", seen[step], flat(append(v.Weights(), v.Statistics()...)))
			again := must(v.Retrain(t.Context(), measures.Retraining{}))
			same(t, "a retraining", flat(append(again.Weights(), again.Statistics()...)), seen[step])
			return nil
		}))
		keep := everyStep(func(e hooks.Event) error {
			if e.Step() == step {
				e.KeepWeights()
			}
			return nil
		})
		kept := train(t, c, keep)
		same(t, "kept weights", bitsOf(t, kept), bitsOf(t, want))
		same(t, "their loss", defined(t, kept, "test_loss"), defined(t, want, "test_loss"))
		if step == c.Steps {
			continue
		}
		stored := inFolder(t, c)
		same(t, "an interrupted run", bitsOf(t, breakAt(t, step, false, stored)), bitsOf(t, want))
		same(t, "its folder", bitsOf(t, must(gengap.Open(t.Context(), stored.Dir))), bitsOf(t, want))
		sameRun(t, breakAt(t, 0, false, stored), watched)
		short.Dir, short.Evaluate = t.TempDir(), c.Evaluate
		train(t, short)
		sameRun(t, lengthen(t, short, c.Steps), watched)
	}
}

func TestAFrozenLayerComesThroughAnAverageUnchanged(t *testing.T) {
	c := small()
	c.Freeze, c.Average, c.Steps = []string{"fc1", "bn1"}, optim.EMA{Decay: 0.7}, 12
	check(t, train(t, c).Inspect(func(v measures.View) error {
		same(t, "weights", flat(v.Weights()[:4]), flat(v.Initial().Weights()[:4]))
		same(t, "statistics", flat(v.Statistics()[:2]), flat(v.Initial().Statistics()[:2]))
		return nil
	}))
}

func TestALengthenedAverageKeepsItsBeginning(t *testing.T) {
	c := inFolder(t, plain())
	c.Steps, c.Average = 20, optim.SWA{}
	train(t, c)
	got := lengthen(t, c, 40)
	c.Dir, c.Steps, c.Average = "", 40, optim.SWA{FromStep: 15}
	sameRun(t, got, train(t, c))
	if got.Config.Average != c.Average || !hasNote(got, "from step 15 on (26 of them)") {
		t.Errorf("it has %+v, and the notes %q", got.Config.Average, got.Notes)
	}
}

func TestAnAverageHasNoTrajectory(t *testing.T) {
	c := plain()
	c.Average = optim.SWA{}
	window := trajectory.PHDim{Window: 50}
	_, err := gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), window))
	wantError(t, err, gengap.ErrInput, "the weights are averaged")
	res := train(t, c, hooks.Measure(hooks.AtEnd(), measures.IfApplicable(window)))
	same(t, "a note", hasNote(res, "ph_dim was left out"), true)
	check(t, res.Inspect(func(v measures.View) error {
		_, err := v.Distances(t.Context(), measures.Window{Size: 2})
		wantError(t, err, measures.ErrAveraged)
		wantError(t, v.Revisit(t.Context(), 2, nil), measures.ErrAveraged)
		wantError(t, v.Iterates(t.Context(), 2, nil), measures.ErrAveraged)
		wantError(t, v.Updates(t.Context(), nil), measures.ErrAveraged)
		return nil
	}))
}

func TestSenselessAveragesAreRefused(t *testing.T) {
	for want, change := range map[string]func(*gengap.Config){
		"would begin at step 65":      func(c *gengap.Config) { c.Average = optim.SWA{FromEpoch: 13} },
		"would begin at step 61":      func(c *gengap.Config) { c.Average = optim.EMA{FromStep: 61} },
		"begins after a positive":     func(c *gengap.Config) { c.Average = optim.SWA{FromEpoch: 1, FromStep: 1} },
		"takes iterates after a":      func(c *gengap.Config) { c.Average = optim.SWA{EverySteps: -1} },
		"decay":                       func(c *gengap.Config) { c.Average = optim.EMA{Decay: 1} },
		"in a run with no set length": func(c *gengap.Config) { c.Average, c.Steps = optim.SWA{}, 0 },
		"keeps no trajectory":         func(c *gengap.Config) { c.Average, c.KeepTrajectory = optim.EMA{}, true },
	} {
		c := plain()
		change(&c)
		_, err := gengap.Train(t.Context(), c, hooks.Until{})
		wantError(t, err, gengap.ErrInput, want)
	}
}
