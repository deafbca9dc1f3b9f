package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// A work is one row of the comparison: a step of plain SGD, unless its variant says otherwise.
type work struct {
	model, data, variant string
	batch, repeats       int
	onlyGPU              bool          // a step takes seconds on a CPU
	device               gengap.Device // nil for the CPU
}

// The models and variants, by the names that peer/step.py knows too.
const (
	fcn5, cnn                          = "fcn5", "cnn:32,64/128"
	resnet20, narrowAirbench, airbench = "resnet20", "airbench:16,48,64", "airbench"
	vit                                = "vit"

	batchNorm, adam, stableNoise, evaluation = "batch norm", "Adam", "stable noise", "evaluation"
)

var works = []work{
	{model: fcn5, data: "mnist", batch: 32, repeats: 1000},
	{model: fcn5, data: "mnist", batch: 128, repeats: 360},
	{model: cnn, data: "mnist", batch: 64, repeats: 24},
	{model: cnn, data: "cifar10", batch: 64, repeats: 24},
	{model: cnn, data: "cifar10", variant: batchNorm, batch: 64, repeats: 16},
	{model: resnet20, data: "cifar10", batch: 128, repeats: 8},
	{model: narrowAirbench, data: "cifar10", batch: 250, repeats: 8},
	{model: vit, data: "cifar10", batch: 128, repeats: 8},
	{model: resnet20, data: "cifar10", batch: 2000, repeats: 4, onlyGPU: true},
	{model: airbench, data: "cifar10", batch: 2000, repeats: 4, onlyGPU: true},
	{model: fcn5, data: "california", batch: 32, repeats: 1000},
	{model: fcn5, data: "mnist", variant: adam, batch: 32, repeats: 400},
	{model: fcn5, data: "mnist", variant: stableNoise, batch: 32, repeats: 100},
	{model: fcn5, data: "mnist", variant: evaluation, batch: 10000, repeats: 8},
	{model: cnn, data: "mnist", variant: evaluation, batch: 1000, repeats: 4},
}

func (w work) String() string {
	switch w.variant {
	case "":
		return fmt.Sprintf("%s on %s, batch %d", w.model, w.data, w.batch)
	case evaluation:
		return fmt.Sprintf("%s on %s, evaluation of %d rows", w.model, w.data, w.batch)
	}
	return fmt.Sprintf("%s on %s, batch %d, %s", w.model, w.data, w.batch, w.variant)
}

func (w work) config(set *data.Set, threads int) gengap.Config {
	model := map[string]models.Model{
		fcn5: models.FCN5(), cnn: models.CNN([]int{32, 64}, 128),
		resnet20: models.CIFARResNet(20), narrowAirbench: models.Airbench(16, 48, 64), airbench: models.Airbench(),
	}[w.model]
	c := gengap.Config{
		Data: set, Model: model.With(models.Options{BatchNorm: w.variant == batchNorm}), Optimizer: optim.SGD{LR: 0.01}, Batch: w.batch,
		Evaluate: hooks.AtEnd(), Threads: threads, Device: w.device,
	}
	if w.model == vit {
		c.Model = models.ViT{}
	}
	switch w.variant {
	case adam:
		c.Optimizer = optim.Adam{LR: 0.001}
	case stableNoise:
		c.Noise = optim.Noise{Stable: 1e-4, Alpha: 1.8}
	case evaluation:
		c.Batch = 32
	}
	return c
}

// errTimed ends a run without evaluating it.
var errTimed = errors.New("timed")

// train calls visit at each multiple of a step, until that returns errTimed.
func train(ctx context.Context, c gengap.Config, every int, visit func(context.Context, hooks.Event) error) error {
	c.Steps = 5 * every
	if _, err := gengap.Train(ctx, c, hooks.Func(hooks.EverySteps(every), visit)); !errors.Is(err, errTimed) {
		return fmt.Errorf("the run ended before it was timed: %w", err)
	}
	return nil
}

// time returns the milliseconds of the work, after a warm-up. That includes gathering
// and standardising the rows.
func (w work) time(ctx context.Context, set *data.Set, threads int) (float64, error) {
	var start time.Time
	var elapsed time.Duration
	every := w.repeats / 4
	visit := func(_ context.Context, e hooks.Event) error {
		switch e.Step() {
		case every:
			start = time.Now()
		case every + w.repeats:
			elapsed = time.Since(start)
			return errTimed
		}
		return nil
	}
	if w.variant == evaluation {
		every, visit = 20, func(ctx context.Context, e hooks.Event) (err error) {
			rows := e.Sample(measures.Count(w.batch))
			for i := -1; i < w.repeats && err == nil; i++ {
				if i == 0 {
					start = time.Now()
				}
				_, err = e.Losses(ctx, rows)
			}
			if elapsed = time.Since(start); err != nil {
				return err
			}
			return errTimed
		}
	}
	err := train(ctx, w.config(set, threads), every, visit)
	return 1000 * elapsed.Seconds() / float64(w.repeats), err
}
