// Mlp trains a multilayer perceptron on handwritten digits, and measures it as it learns:
// its tangent sensitivity (Daróczy 2020), the neural persistence of its weights (Rieck et
// al. 2019), and the dimension of its last steps (Birdal et al. 2021).
//
//	go run ./examples/mlp                # the built-in 8×8 digits
//	go run ./examples/mlp --data mnist
package main

import (
	"context"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

func run(ctx context.Context, l *lesson.Lesson) (*gengap.Result, error) {
	set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 0, 1500)})
	if err != nil {
		return nil, err
	}
	l.Say("%s: %d training rows, %d test rows, %d classes", set.Name(), set.Train().Len(), set.Test().Len(), set.Classes())

	width := lesson.Size(l, 200, 64)
	res, err := gengap.Train(ctx, gengap.Config{
		Data:      set,
		Model:     models.MLP(width, width), // the sizes of the input and the output come from the data
		Optimizer: optim.SGD{LR: 0.05},
		Batch:     32,
		Epochs:    10,
	},
		hooks.Measure(hooks.EveryEpochs(1), tangent.Sensitivity{Rows: 100}, topology.NeuralPersistence{}),
		hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: 300}),
		hooks.Func(hooks.EveryEpochs(1), func(ctx context.Context, e hooks.Event) error {
			loss, err := e.Value(ctx, "train_loss")
			if err == nil {
				l.Say("epoch %2d: training loss %.4f", e.Epoch(), loss.Number)
			}
			return err
		}),
	)
	if err != nil {
		return nil, err
	}
	l.SayValues(res, "train_error", "test_error", "baseline_error", "gap", "tangent_sensitivity", "neural_persistence", "ph_dim/euclidean")

	return res, l.Draw(
		lesson.Histories("mlp", "The errors after each epoch. The gap is the distance between the lines.",
			figure.Axis{Label: "error", Percent: true, Include: []float64{0}}, res, "train_error", "test_error"),
		lesson.Histories("mlp-sensitivity", "How much the gradient by the weights changes with the input, after each epoch.",
			figure.Axis{Label: "tangent sensitivity"}, res, "tangent_sensitivity"),
	)
}
