package gengap

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// A Config describes a run. Only Data must be set.
type Config struct {
	Data  *data.Set `spec:"-"`
	Model nn.Layer  // default models.MLP(64, 64)
	Loss  nn.Loss   // default cross-entropy, or in regression the squared error

	// The next five shape an update. If none is set, a table is trained by Adam with weight decay,
	// under a cosine schedule. Otherwise the default is SGD at a constant rate.
	Optimizer optim.Optimizer // a rate of 0 stands for its default
	Schedule  optim.Schedule
	Clip      float64 // the largest norm of a gradient; 0 means none
	Noise     optim.Noise
	Frozen    bool // train at a rate of 0, so that no weight moves

	Init      Init
	Augment   data.Augment
	Batch     int       // default 32
	LastBatch LastBatch // default ShareLastBatch
	Seed      uint64

	// Epochs and Steps each limit the run. With neither it has 10 epochs, and more on
	// few rows; or, if a hook can stop it, up to a million steps.
	Epochs, Steps int
	// ThenSteps are taken after a hook's condition is met, or after that limit.
	ThenSteps int
	// Evaluate says when losses and errors over all rows are recorded; by default
	// every epoch. They always are at the end.
	Evaluate hooks.Schedule

	// The rest may differ on a resume. A Device rounds in its own way, and nothing
	// else here changes a result.

	// Device is where the network runs; by default the CPU.
	Device Device `spec:"-"`
	// Dir is the run's folder; without one nothing is written. If it holds this
	// same run, Train carries that on.
	Dir string `spec:"-"`
	// CheckpointEvery is in steps. By default there is one every 30 seconds.
	CheckpointEvery int `spec:"-"`
	// KeepTrajectory stores the longest window's iterates in Dir, or the last 1000.
	KeepTrajectory bool `spec:"-"`
	// Memory is the budget of the windows in bytes, by default 2 GB. Beyond it they spill to Dir.
	Memory int64 `spec:"-"`
	// Threads defaults to the number of CPUs, up to 8.
	Threads int `spec:"-"`
	// Progress, if set, is called a few times a second.
	Progress func(Progress) `spec:"-"`
}

// A LastBatch says what becomes of an epoch's last batch, if it is less than half full.
type LastBatch string

// The two ways to end an epoch. They take the same number of steps.
const (
	ShareLastBatch LastBatch = "share" // it and the batch before share their rows evenly
	KeepLastBatch  LastBatch = "keep"  // it takes a full step however short it is, as in PyTorch
)

// A Device is a processor that networks run on. Package cuda has NVIDIA's GPUs. Only this
// module can implement one, and its method Open may change in any release.
type Device interface{ backend.Device }

// Progress says what a run is doing.
type Progress struct {
	Phase       string  // "pre-training", "training", "replaying", or "measuring" and a name
	Done, Total int     // steps, or parts of a measure; Total is 0 if it is not known
	Loss        float64 // of the latest minibatch, in training and pre-training
	Note        string  // what a measure will cost, in the phase "planning", before any work

	// In training: the epoch under way, from 1, and their number, which is 0 if it is not known.
	Epoch, Epochs int
	// Test is the latest test_error, or in regression test_rmse. Its Key is empty while there is none.
	Test struct {
		Key    string
		Number float64
	}
}

const (
	defaultTrajectory = 1000
	maxSteps          = math.MaxInt32 / 2
	maxThreads        = 1024
)

// isPlainTable reports whether the data is a table, and nothing was said about the update. Columns
// differ so much in their tails and correlations that no one rate of SGD suits all tables.
func (c Config) isPlainTable() bool {
	return c.Data != nil && c.Data.Train() != nil && c.Data.IsTable() &&
		c.Optimizer == nil && c.Schedule == nil && c.Clip == 0 && reflect.ValueOf(c.Noise).IsZero() && !c.Frozen
}

// withDefaults says what each zero in a Config stands for, from Go and from flags alike. It leaves to
// withHookDefaults what cannot be known before the hooks have been planned, which needs the rest.
func (c Config) withDefaults() Config {
	classify := c.Data.Classes() > 0
	if c.isPlainTable() {
		c.Optimizer = optim.Adam{LR: defaults.TableRate}
	}
	c.Model = cmp.Or(c.Model, builtin.DefaultModel())
	c.Loss = cmp.Or(c.Loss, builtin.DefaultLoss(classify))
	c.Optimizer = builtin.Resolve(cmp.Or[optim.Optimizer](c.Optimizer, optim.SGD{}), classify, c.Frozen)
	c.Schedule = cmp.Or[optim.Schedule](c.Schedule, optim.Constant{})
	c.Device = cmp.Or[Device](c.Device, cpu.Device{})
	c.Batch = cmp.Or(c.Batch, defaults.Batch)
	c.LastBatch = cmp.Or(c.LastBatch, ShareLastBatch)
	c.Evaluate = cmp.Or(c.Evaluate, hooks.EveryEpochs(1))
	c.Memory = cmp.Or(c.Memory, 2e9)
	c.Threads = cmp.Or(c.Threads, min(runtime.GOMAXPROCS(0), 8))
	c.Init.Scheme = cmp.Or(c.Init.Scheme, defaults.Scheme)
	c.Init.Scale = cmp.Or(c.Init.Scale, 1)
	if c.Init.Adversarial != nil {
		a := *c.Init.Adversarial
		a.Optimizer = builtin.Resolve(cmp.Or[optim.Optimizer](a.Optimizer, optim.SGD{LR: defaults.AdversarialRate}), true, false)
		a.Batch = cmp.Or(a.Batch, defaults.AdversarialBatch)
		a.Steps = cmp.Or(a.Steps, defaults.AdversarialSteps)
		if a.Copies > 0 {
			a.Zeroed = cmp.Or(a.Zeroed, defaults.AdversarialZeroed)
		}
		c.Init.Adversarial = &a
	}
	return c
}

// withHookDefaults fills in the run's length, and the schedule and weight decay of a config that was a plain table.
// stops says that a hook may end the run, and converges that one waits for a condition.
func (c Config) withHookDefaults(plainTable, stops, converges bool) Config {
	rows := c.Data.Train().Len()
	if c.openEnded() && !stops {
		c.Epochs = defaults.Epochs(rows, c.Data.IsTable())
	}
	if plainTable && !c.openEnded() {
		c.Schedule = optim.Cosine{Steps: (c.limit() + 1) / 2, Floor: defaults.TableFloor}
	}
	if plainTable && !converges { // decay could keep a run from ever meeting its condition
		c.Optimizer = builtin.With(c.Optimizer, builtin.WeightDecay, defaults.TableDecay(rows))
	}
	return c
}

func within(name string, n, most int) error {
	if n < 0 || n > most {
		return fmt.Errorf("%s must lie between 0 and %d, not %d", name, most, n)
	}
	return nil
}

func checkSchedule(s hooks.Schedule) error {
	return cmp.Or(within("a schedule's steps", s.Steps, maxSteps), within("a schedule's epochs", s.Epochs, maxSteps))
}

func (c Config) check() error {
	shape := c.Data.Shape()
	switch {
	case !(c.Clip >= 0):
		return fmt.Errorf("the norm to clip at cannot be %v", c.Clip)
	case c.LastBatch != ShareLastBatch && c.LastBatch != KeepLastBatch:
		return fmt.Errorf("the last batch must be %q or %q, not %q", ShareLastBatch, KeepLastBatch, c.LastBatch)
	case c.Frozen && c.Optimizer.Rule(1, 1).LR != 0:
		return errors.New("a frozen run takes no rate")
	case c.Memory < 0:
		return errors.New("the memory budget cannot be negative")
	case c.KeepTrajectory && c.Dir == "":
		return errors.New("keeping the trajectory needs a folder for the run")
	case c.Augment != (data.Augment{}) && len(shape) != 3:
		return errors.New("cropping and flipping are for images")
	case len(shape) == 3 && (c.Augment.Crop < 0 || c.Augment.Crop >= min(shape[1], shape[2])):
		return fmt.Errorf("images of %d×%d cannot be shifted by %d", shape[1], shape[2], c.Augment.Crop)
	}
	return cmp.Or(
		within("the batch", c.Batch, math.MaxInt32), within("epochs", c.Epochs, maxSteps), within("steps", c.Steps, maxSteps),
		within("then-steps", c.ThenSteps, maxSteps), within("steps between checkpoints", c.CheckpointEvery, maxSteps),
		within("threads", c.Threads, maxThreads), checkSchedule(c.Evaluate),
		c.Optimizer.Check(), c.Noise.Check(), c.Init.check(c.Data),
	)
}

// prepare checks a config, fills in its defaults, and builds its network.
func (c Config) prepare() (Config, *network.Network, error) {
	if c.Data == nil || c.Data.Train() == nil {
		return c, nil, fault.Inputf("the config has no Data")
	}
	c = c.withDefaults()
	if err := fault.Guard(c.check); err != nil {
		return c, nil, fault.Inputf("%w", err)
	}
	rows := max(c.Data.Train().Len(), c.Data.Validation().Len(), c.Data.Test().Len())
	n, err := architecture{c.Model, c.Loss}.trace(c.Data.Shape(), c.Data.Outputs(), c.Data.Classes() > 0, rows)
	if err != nil {
		return c, nil, fault.Inputf("cannot build the network for %s: %w", c.Data.Name(), err)
	}
	if a := c.Init.Adversarial; n.NeedsPairs && (c.batch() == 1 || (a != nil && a.Batch == 1)) {
		return c, nil, fault.Inputf("batch normalisation needs batches of at least 2 rows")
	}
	return c, n, n.Fits(c.batch())
}

// An architecture is the part of a Config that makes its network. It is stored under the same names.
type architecture struct {
	Model nn.Layer
	Loss  nn.Loss
}

func (a architecture) trace(input []int, outputs int, classify bool, rows int) (*network.Network, error) {
	return network.New(network.Spec{
		Model: func(t *network.Trace, x *ops.Node) (*ops.Node, error) { return a.Model.Build((*nn.Builder)(t), x) },
		Loss: func(t *network.Trace, output, target *ops.Node) (*ops.Node, error) {
			return a.Loss.Rows((*nn.Builder)(t), output, target)
		},
		Input: input, Outputs: outputs, Classify: classify, Rows: rows,
	})
}

func (c Config) batch() int { return min(c.Batch, c.Data.Train().Len()) }

func (c Config) openEnded() bool { return c.Epochs == 0 && c.Steps == 0 }

// limit returns the step at which the search for a condition is given up.
func (c Config) limit() int {
	if c.openEnded() {
		return defaults.OpenEndedSteps
	}
	perEpoch := (c.Data.Train().Len() + c.batch() - 1) / c.batch()
	byEpochs := int(min(int64(c.Epochs)*int64(perEpoch), maxSteps))
	return min(cmp.Or(byEpochs, maxSteps), cmp.Or(c.Steps, maxSteps))
}

// training returns the part of a prepared config that shapes a step.
func (c Config) training(n *network.Network) trainer.Options {
	o := trainer.Options{
		Network: n, Source: c.Data.Train(), Batch: c.batch(), Optimizer: c.Optimizer, Schedule: c.Schedule,
		Clip: c.Clip, Noise: c.Noise, Augment: c.Augment, Seed: c.Seed, KeepLastBatch: c.LastBatch == KeepLastBatch,
	}
	if !c.openEnded() {
		o.Steps = c.limit() + c.ThenSteps
	}
	return o
}
