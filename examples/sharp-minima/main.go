// Sharp-minima trains one network to the same loss with ever larger batches, and measures how
// sharp each minimum is (Keskar et al. 2017). It then takes the network of the smallest batch and
// moves scale from one layer to another, which changes its sharpness but not its outputs
// (Dinh et al. 2017).
//
// Sharpness is the rise of the loss in a small box. No run ends exactly at a minimum, so it holds
// slope as well as curvature. The Hessian's top eigenvalue is curvature alone.
//
//	go run ./examples/sharp-minima
//	go run ./examples/sharp-minima --data mnist --train-rows 2048
package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

// The curvature of cross-entropy falls with the loss, so all runs stop at the same one.
const finalLoss = 0.02

var sharpness = []measures.Measure{flatness.Sharpness{Draws: 2}, flatness.Hessian{Draws: 2}}

type results struct{ byBatch, byScale lesson.Readings }

func run(ctx context.Context, l *lesson.Lesson) (results, error) {
	r := results{lesson.Readings{}, lesson.Readings{}}
	width := lesson.Size(l, 64, 16)
	for seed := range uint64(l.Seeds) {
		set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 512, 128), Seed: seed})
		if err != nil {
			return r, err
		}
		if set.Train().Len() < 32 {
			return r, fmt.Errorf("%w: comparing batches takes at least 32 training rows", gengap.ErrInput)
		}
		for batch := 8; batch <= set.Train().Len(); batch *= 4 {
			res, err := gengap.Train(ctx, gengap.Config{
				Data: set, Model: models.MLP(width, width), Optimizer: optim.SGD{LR: 0.05}, Batch: batch,
				Steps: 20_000, Evaluate: hooks.AtEnd(), Seed: seed, Threads: 1,
			}, hooks.Until{Key: "train_loss", Level: finalLoss, When: hooks.EverySteps(20)}, hooks.Measure(hooks.AtEnd(), sharpness...))
			if err != nil {
				return r, err
			}
			if res.Reason != hooks.Converged {
				return r, fmt.Errorf("batches of %d did not reach a loss of %g in %d steps; try fewer rows", batch, finalLoss, res.Steps)
			}
			r.byBatch.Keep(float64(batch), res)
			if batch == 8 {
				if err := res.Inspect(func(v measures.View) error { return rescale(ctx, v, r.byScale) }); err != nil {
					return r, err
				}
			}
		}
	}

	l.Tabulate("batch", nil, r.byBatch, "train_loss", "test_error", "sharpness", "sharpness/invariant", "hessian/top")
	l.Tabulate("scale", nil, r.byScale, "outputs changed", "sharpness", "sharpness/invariant", "hessian/top")
	rise := func(key string) []float64 { return lesson.Minus(r.byBatch[key].Last(), r.byBatch[key].First()) }
	l.Claim("large batches find sharper minima", "sharpness, largest batch minus smallest", rise("sharpness"))
	l.Claim("large batches are sharper by a scale-invariant measure", "sharpness/invariant, largest batch minus smallest", rise("sharpness/invariant"))
	l.Claim("large batches find minima of higher curvature", "hessian/top, largest batch minus smallest", rise("hessian/top"))
	l.Claim("large batches generalize worse", "test error, largest batch minus smallest", rise("test_error"))
	l.Claim("rescaling alone makes the smallest batch's minimum sharper than the largest's", "the difference in sharpness",
		lesson.Minus(r.byScale["sharpness"].Last(), r.byBatch["sharpness"].Last()))

	return r, l.Draw(
		chart("sharp-minima-batch", "Sharpness at equal training loss, against the batch size.", "batch size", r.byBatch),
		chart("sharp-minima-scale", "Sharpness of one function, with its first layer multiplied by c and its second divided by c.", "c", r.byScale),
	)
}

// rescale measures copies of the network that compute the same function, as relu(c·x)/c = relu(x).
// With c a power of two, not even the rounding differs.
func rescale(ctx context.Context, v measures.View, byScale lesson.Readings) error {
	rows := measures.Rows{From: v.Setup().Data.Test()}
	before, err := v.Outputs(ctx, rows)
	if err != nil {
		return err
	}
	for _, c := range []float32{1, 4, 16, 64} {
		factors := map[string]float32{"fc1.weight": c, "fc1.bias": c, "fc2.weight": 1 / c}
		weights := v.Weights()
		for _, tensor := range weights {
			if factor, ok := factors[tensor.Name]; ok {
				for i := range tensor.Floats() {
					tensor.Floats()[i] *= factor
				}
			}
		}
		twin, err := v.With(measures.Flatten(weights))
		if err != nil {
			return err
		}
		after, err := twin.Outputs(ctx, rows)
		if err != nil {
			return err
		}
		changed := 0.0
		for i, output := range after.Float32s() {
			if output != before.Float32s()[i] {
				changed++
			}
		}
		byScale.Add("outputs changed", float64(c), changed)
		for _, m := range sharpness {
			values, err := m.Measure(ctx, twin)
			if err != nil {
				return err
			}
			byScale.AddValues(float64(c), values...)
		}
	}
	return nil
}

func chart(name, caption, setting string, r lesson.Readings) figure.Figure {
	return figure.Figure{
		Name: name, Caption: caption, X: figure.Axis{Label: setting, Log: true}, Y: figure.Axis{Label: "sharpness", Log: true},
		Marks: slices.Concat(r["sharpness"].Marks("box ε(|θ| + 1)", 0), r["sharpness/invariant"].Marks("box ε|θ|", 1),
			r["hessian/top"].Marks("top eigenvalue", 2)),
	}
}
