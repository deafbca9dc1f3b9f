package gengap

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/run"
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
