package gengap

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/settings/defaults"
)

const maxThreads = 1024

// check refuses a config whose defaults have been filled in, if a setting is out of range or contradicts another.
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
		run.CheckRange("the batch", c.Batch, math.MaxInt32),
		run.CheckRange("epochs", c.Epochs, run.MaxSteps),
		run.CheckRange("steps", c.Steps, run.MaxSteps),
		run.CheckRange("then-steps", c.ThenSteps, run.MaxSteps),
		run.CheckRange("steps between checkpoints", c.CheckpointEvery, run.MaxSteps),
		run.CheckRange("threads", c.Threads, maxThreads),
		run.CheckPeriods(c.Evaluate),
		c.Optimizer.Check(),
		c.Noise.Check(),
		c.Init.check(c.Data),
	)
}

func (i Init) check(set *data.Set) error {
	a := i.Adversarial
	switch {
	case !(i.Scale > 0) || math.IsInf(i.Scale, 1):
		return fmt.Errorf("the initial weights cannot be scaled by %v", i.Scale)
	case i.File != "" && (i.Scale != 1 || i.Scheme != defaults.Scheme):
		return errors.New("weights from a file take no scheme or scale")
	case a == nil:
		return nil
	case set.Classes() == 0:
		return errors.New("an adversarial start is for classification")
	case !(a.Zeroed >= 0 && a.Zeroed < 1 && a.Error >= 0 && a.Error < 1):
		return errors.New("an adversarial start's zeroed share and error must be at least 0 and below 1")
	case a.Zeroed > 0 && a.Copies == 0:
		return errors.New("an adversarial start zeroes values only in copies; give their number")
	}
	return cmp.Or(
		run.CheckRange("adversarial copies", a.Copies, (1<<27)/set.Train().Len()),
		run.CheckRange("the adversarial batch", a.Batch, math.MaxInt32),
		run.CheckRange("adversarial steps", a.Steps, run.MaxSteps),
		a.Optimizer.Check(),
	)
}
