// Package gengap trains a network and measures, while it trains, why it does or
// does not generalize.
//
//	res, err := gengap.Train(ctx, gengap.Config{
//		Model: models.MLP(200, 200), Data: mnist, Optimizer: optim.SGD{LR: 0.05}, Epochs: 5,
//	},
//		hooks.Measure(hooks.EveryEpochs(1), tangent.Sensitivity{}, topology.NeuralPersistence{}),
//		hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: 1000}),
//	)
//
// Training is deterministic: one build on one kind of CPU or GPU gives the same bits for
// any number of threads, with any hooks, and across a resume. Unless asked, the
// library prints nothing, writes nothing and handles no signals.
//
// A [Config] describes a run, and [Check] tests one without training it. There are three ways to a [Result]:
//
//   - [Train] trains a network, or resumes the run in a folder;
//   - [Open] reads a run's folder;
//   - [Import] takes weights that were trained in PyTorch.
//
// A Result has the values that were recorded, and can take more measures. Its [Predictor] applies
// the network to new rows, and can be saved as one file for [LoadPredictor].
package gengap

import (
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/trainer"
)

// Errors to test for with errors.Is. An interrupted run's error matches its context's.
var (
	// ErrInput is a wrong setting, or a file that cannot be used.
	ErrInput = fault.ErrInput
	// ErrDiverged says that the loss or a weight ceased to be finite.
	ErrDiverged = trainer.ErrDiverged
)
