package gengap

import (
	"sync"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/internal/trainer/adversarial"
	"github.com/gengap/gengap/optim"
)

// This file turns a Config into the options of package run.

// prepare checks a config, fills in its defaults, and builds its network.
func (c Config) prepare() (Config, *network.Network, error) {
	if c.Data == nil || c.Data.Train() == nil {
		return c, nil, fault.Inputf("the config has no Data")
	}
	var err error
	switch {
	case c.Model != nil:
	case run.IsFolder(c.Init.File):
		c.Model, err = run.GivenModel(c.Init.File, knownTypes(nil))
	case onnx.Is(c.Init.File):
		c.Model, err = run.ONNXModel(c.Init.File, c.Data)
	}
	if err != nil {
		return c, nil, err
	}
	c = c.withDefaults()
	if err := fault.Guard(c.check); err != nil {
		return c, nil, fault.Inputf("%w", err)
	}
	if c.Data, err = c.Data.WithAlsoTests(c.AlsoTest...); err != nil {
		return c, nil, err
	}
	c.AlsoTest = c.Data.AlsoTests()
	if c.ClassWeights.Scaled, err = c.ClassWeights.scale(c.Data); err != nil {
		return c, nil, fault.Inputf("%w", err)
	}
	rows := max(c.Data.Train().Len(), c.Data.Validation().Len(), c.Data.Test().Len())
	n, err := c.architecture().trace(c.Data.Shape(), c.Data.Tokens(), c.Data.Outputs(), c.Data.Classes() > 0, rows)
	if err != nil {
		return c, nil, fault.Inputf("cannot build the network for %s: %w", c.Data.Name(), err)
	}
	n.Frozen = c.Freeze
	if a := c.Init.Adversarial; n.NeedsPairs && (c.batch() == 1 || (a != nil && a.Batch == 1)) {
		return c, nil, fault.Inputf("batch normalisation needs batches of at least 2 rows")
	}
	if c.Init.NewHead && n.Head().Name == "" {
		return c, nil, fault.Inputf("a new head needs a model whose last dense or convolutional layer gives its outputs")
	}
	if err := n.CheckStart(c.Init.start()); err != nil {
		return c, nil, fault.Inputf("%w", err)
	}
	return c, n, n.Fits(c.batch())
}

func (c Config) batch() int { return min(c.Batch, c.Data.Train().Len()) }

func (c Config) openEnded() bool { return c.Epochs == 0 && c.Steps == 0 }

// limit returns the step at which the run ends, or gives up waiting for a hook's condition.
func (c Config) limit() int {
	perEpoch := (c.Data.Train().Len() + c.batch() - 1) / c.batch()
	return run.Limit(store.Length{Epochs: c.Epochs, Steps: c.Steps}, perEpoch)
}

// options returns a prepared config as the loop takes it.
func (c Config) options(n *network.Network) run.Options {
	o := run.Options{
		Data:     c.Data,
		Training: c.training(n),
		Init: run.Init{
			Start: c.Init.start(), File: c.Init.File, Order: c.Init.Order, NewHead: c.Init.NewHead,
			Reopened: c.Init.Reopened, Seen: sync.OnceValues(c.seenBefore),
		},
		Limit:     c.limit(),
		ThenSteps: c.ThenSteps,
		Evaluate:  c.Evaluate,
		Settings:  c,
		Running:   run.Running{CheckpointEvery: c.CheckpointEvery, KeepTrajectory: c.KeepTrajectory, Memory: c.Memory, AlsoTest: c.AlsoTest},
		Folder:    store.Folder(c.Dir),
		Device:    c.Device,
		Threads:   c.Threads,
	}
	if a := c.Init.Adversarial; a != nil {
		o.Init.Pretraining = func() trainer.Options { return c.pretraining(n) }
		o.Init.FittedError = a.Error
	}
	if c.Progress != nil {
		o.Progress = func(p run.Progress) { c.Progress(Progress(p)) }
	}
	return o
}

// pretraining returns the training of an adversarial start, on random labels.
func (c Config) pretraining(n *network.Network) trainer.Options {
	a := c.Init.Adversarial
	rows := adversarial.Permuted(c.Data, c.Seed)
	if a.Copies > 0 {
		rows = adversarial.Copies(c.Data, a.Copies, a.Zeroed, c.Seed)
	}
	return trainer.Options{
		Network: n, Source: rows, Batch: min(a.Batch, rows.Len()), Optimizer: a.Optimizer, Schedule: optim.Constant{},
		Steps: a.Steps, Seed: c.Seed, Phase: "adversarial/", KeepLastBatch: c.LastBatch == KeepLastBatch,
	}
}
