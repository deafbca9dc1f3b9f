package gengap

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/optim"
)

const maxThreads = 1024

// check refuses a config whose defaults have been filled in, if a setting is out of range or contradicts another.
func (c Config) check() error {
	switch {
	case !(c.Clip >= 0):
		return fmt.Errorf("the norm to clip at cannot be %v", c.Clip)
	case c.LastBatch != ShareLastBatch && c.LastBatch != KeepLastBatch:
		return fmt.Errorf("the last batch must be %q or %q, not %q", ShareLastBatch, KeepLastBatch, c.LastBatch)
	case !(c.SAM >= 0) || math.IsInf(c.SAM, 1):
		return fmt.Errorf("the radius of SAM cannot be %v", c.SAM)
	case c.Frozen && builtin.Get(c.Optimizer, builtin.LR) != 0:
		return errors.New("a frozen run takes no rate")
	case c.Frozen && len(c.Groups) > 0:
		return errors.New("a run at a rate of 0 moves no weight, so it takes no groups; to train only some layers, freeze the others")
	case c.Augment.Mixup > 0 && c.batch() == 1:
		return errors.New("mixup needs batches of at least 2 rows")
	case c.Augment.Mixup > 0 && c.Data.Tokens() > 0:
		return errors.New("mixup blends inputs, and a blend of tokens is no token")
	case c.Memory < 0:
		return errors.New("the memory budget cannot be negative")
	case c.KeepTrajectory && c.Average != nil:
		return errors.New("a run that averages its weights keeps no trajectory; the same run without the average has the same iterates")
	case c.KeepTrajectory && c.Dir == "":
		return errors.New("keeping the trajectory needs a folder for the run")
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
		checkGroups(c.Groups),
		c.Noise.Check(),
		c.Augment.Check(c.Data.Shape()),
		c.Init.check(c.Data),
	)
}

func checkGroups(groups []optim.Group) error {
	for _, g := range groups {
		err := run.CheckRange("epochs", g.Epochs, run.MaxSteps)
		if err == nil && g.Optimizer != nil {
			err = g.Optimizer.Check()
		}
		if err != nil {
			return fmt.Errorf("the group %q: %w", strings.Join(g.Params, "+"), err)
		}
	}
	return nil
}
