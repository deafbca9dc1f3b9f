// Adversarial-start trains one network twice: from random weights, and from weights that have first
// been fitted to random labels. Both fit the true labels, but the second generalizes worse (Liu,
// Papailiopoulos and Achlioptas 2020). A measure of generalization should then be larger for it.
// Tan et al. 2024 found that the dimension of the weights' path fails this test.
//
//	go run ./examples/adversarial-start
//	go run ./examples/adversarial-start --data mnist --train-rows 1000
package main

import (
	"context"
	"fmt"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

var starts = []string{"random", "adversarial"}

// Two dimensions of the path, and a far simpler rival.
var candidates = []string{"ph_dim/euclidean", "ph_dim/loss", "param_norm"}

// run returns the readings, with the index into starts as their X.
func run(ctx context.Context, l *lesson.Lesson) (lesson.Readings, error) {
	r := lesson.Readings{}
	const patience = 50_000 // steps, for each set of labels
	sgd := optim.SGD{LR: 0.05}
	width := lesson.Size(l, 64, 32)
	window := lesson.Size(l, 1000, 100)
	for seed := range uint64(l.Seeds) {
		set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 400, 150), Seed: seed})
		if err != nil {
			return r, err
		}
		for i, start := range []gengap.Init{{}, {Adversarial: &gengap.Adversarial{Optimizer: sgd, Batch: 32, Steps: patience}}} {
			// The window is the path after the training error has reached 0.
			res, err := gengap.Train(ctx, gengap.Config{
				Data: set, Model: models.MLP(width, width), Optimizer: sgd, Batch: 32, Init: start,
				Steps: patience, ThenSteps: window, Evaluate: hooks.AtEnd(), Seed: seed, Threads: 1,
			}, hooks.Until{Key: "train_error", Level: 0}, hooks.Measure(hooks.AtEnd(),
				trajectory.PHDim{Window: window}, trajectory.PHDim{Window: window, Metric: measures.Loss}, norms.ParamNorm{},
			))
			if err != nil {
				return r, err
			}
			if res.Reason != hooks.Converged || start.Adversarial != nil && res.Value("adversarial_fitted").Number == 0 {
				return r, fmt.Errorf("the run from the %s start did not fit its labels in %d steps; try fewer rows", starts[i], patience)
			}
			r.Keep(float64(i), res)
		}
	}

	l.Tabulate("start", starts, r, append([]string{"train_error", "gap"}, candidates...)...)
	rise := func(key string) []float64 { return lesson.Minus(r[key].Last(), r[key].First()) }
	l.Claim("an adversarial start raises the gap", "adversarial minus random", rise("gap"))
	for _, key := range candidates {
		l.Claim("an adversarial start raises "+key, "adversarial minus random", rise(key))
	}

	return r, l.Draw(chart(r, "euclidean", candidates[0]), chart(r, "loss", candidates[1]), chart(r, "norm", candidates[2]))
}

func chart(r lesson.Readings, name, key string) figure.Figure {
	f := figure.Figure{
		Name: "adversarial-start-" + name, Caption: "The gap against " + key + ", with a point for each run.",
		X: figure.Axis{Label: key}, Y: figure.Axis{Label: "test error minus training error", Percent: true, Include: []float64{0}},
	}
	for i, start := range starts {
		f.Marks = append(f.Marks, figure.Points{Style: figure.Style{Label: start + " start", Color: figure.Color(i)}, X: r[key].Y[i], Y: r["gap"].Y[i]})
	}
	return f
}
