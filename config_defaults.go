package gengap

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/optim"
)

// isPlainTable reports whether the data is a table, and nothing was said about the update. Columns
// differ so much in their tails and correlations that no one rate of SGD suits all tables.
func (c Config) isPlainTable() bool {
	return c.Data != nil && c.Data.Train() != nil && c.Data.IsTable() &&
		c.Optimizer == nil && len(c.Groups) == 0 && c.SAM == 0 &&
		c.Schedule == nil && c.Clip == 0 && reflect.ValueOf(c.Noise).IsZero() && !c.Frozen
}

// withDefaults says what each zero in a Config stands for, from Go and from flags alike. It leaves to
// withHookDefaults what cannot be known before the hooks have been planned, which needs the rest.
func (c Config) withDefaults() Config {
	classify := c.Data.Classes() > 0
	if c.isPlainTable() {
		c.Optimizer = optim.Adam{LR: defaults.TableRate}
	}
	c.Model = cmp.Or(c.Model, builtin.DefaultModel(c.Data.Tokens() > 0))
	c.Loss = cmp.Or(c.Loss, builtin.DefaultLoss(classify))
	c.Optimizer = builtin.Resolve(cmp.Or[optim.Optimizer](c.Optimizer, optim.SGD{}), classify, c.Frozen)
	c.Groups = slices.Clone(c.Groups)
	for i, g := range c.Groups {
		c.Groups[i].Optimizer = builtin.Resolve(g.Optimizer, classify, false)
	}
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

// withHookDefaults fills in the run's length, and the rate, schedule and weight decay of a config that was a plain table.
// stops says that a hook may end the run, and converges that one waits for a condition.
func (c Config) withHookDefaults(n *network.Network, plainTable, stops, converges bool) Config {
	rows := c.Data.Train().Len()
	if c.openEnded() && !stops {
		c.Epochs = defaults.Epochs(rows, c.Data.IsTable())
	}
	if !plainTable {
		return c
	}
	c.Optimizer = builtin.With(c.Optimizer, builtin.LR, defaults.NarrowTableRate(n.Params.WidestFanIn()))
	if !c.openEnded() {
		c.Schedule = c.tableSchedule()
	}
	if !converges { // decay could keep a run from ever meeting its condition
		c.Optimizer = builtin.With(c.Optimizer, builtin.WeightDecay, defaults.TableDecay(rows))
	}
	return c
}

// tableSchedule returns the schedule of a plain table, which falls over the first half of the run.
func (c Config) tableSchedule() optim.Schedule {
	return optim.Cosine{Steps: (c.limit() + 1) / 2, Floor: defaults.TableFloor}
}
