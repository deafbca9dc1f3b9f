// Stability trains twins, which differ in one training row and in nothing else, and watches them
// drift apart. The fewer the steps, the more stable the training, and the smaller the gap (Hardt,
// Recht and Singer 2016). An optimiser that converges faster should pay for it in stability (Chen,
// Jin and Yu 2018). The last part is the noise: that of the gradient (McCandlish et al. 2018), and
// that which the rate, the batch and the momentum make of it (Smith and Le 2018).
//
// Each length of run replaces other rows. So β, a loss's largest change over a few twins, is erratic.
//
//	go run ./examples/stability
//	go run ./examples/stability --data mnist --train-rows 2000
package main

import (
	"context"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/retrain"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

const rate = 0.01

// Each method differs from the one before in one setting.
var methods = []struct {
	name     string
	momentum float64
	batch    int
}{
	{"plain, batch 16", 0, 16},
	{"momentum, batch 16", 0.9, 16},
	{"momentum, batch 64", 0.9, 64},
}

const distance = "stability/distance" // ‖θ − θ′‖ between twins

// run returns each method's readings against the number of steps.
func run(ctx context.Context, l *lesson.Lesson) ([]lesson.Readings, error) {
	r := []lesson.Readings{{}, {}, {}}
	for seed := range uint64(l.Seeds) {
		set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 400, 100), Seed: seed})
		if err != nil {
			return r, err
		}
		for i, method := range methods {
			for _, steps := range lesson.Size(l, []int{30, 100, 300, 1000, 3000}, []int{10, 200}) {
				res, err := gengap.Train(ctx, gengap.Config{
					Data: set, Model: models.MLP(32), Optimizer: optim.SGD{LR: rate, Momentum: method.momentum}, Batch: method.batch,
					Steps: steps, Evaluate: hooks.AtEnd(), Seed: seed, Threads: 1,
				}, hooks.Measure(hooks.AtEnd(), retrain.Stability{Twins: 4}, trajectory.NoiseScale{Rows: measures.All}))
				if err != nil {
					return r, err
				}
				r[i].Keep(float64(steps), res)
			}
		}
	}

	for i, method := range methods {
		l.Say("%s", method.name)
		l.Tabulate("steps", nil, r[i], "train_loss", "loss_gap", "test_error", distance, "stability/beta", "noise_scale", "noise_scale/sde")
	}
	plain, fast, quiet := r[0], r[1], r[2]
	rise := func(key string) []float64 { return lesson.Minus(plain[key].Last(), plain[key].First()) }
	l.Claim("more steps are less stable", "the twins' distance under plain SGD, longest run minus shortest", rise(distance))
	l.Claim("more steps widen the gap", "the gap in loss, longest run minus shortest", rise("loss_gap"))
	l.Claim("the gradient's noise scale grows as the loss falls", "noise_scale, longest run minus shortest", rise("noise_scale"))
	l.Claim("momentum converges faster", "the longest run's training loss, plain minus momentum",
		lesson.Minus(plain["train_loss"].Last(), fast["train_loss"].Last()))
	l.Claim("momentum is less stable at equal steps", "the longest run's twins' distance, momentum minus plain",
		lesson.Minus(fast[distance].Last(), plain[distance].Last()))
	l.Claim("noisier SGD generalizes better at an equal rate", "the longest run's test error, batch 64 minus batch 16",
		lesson.Minus(quiet["test_error"].Last(), fast["test_error"].Last()))

	steps := figure.Axis{Label: "steps", Log: true}
	apart := figure.Axis{Label: "distance between twins", Log: true}
	bySteps := figure.Figure{Name: "stability-steps", Caption: "How far one training row moves the weights.", X: steps, Y: apart}
	byLoss := figure.Figure{
		Name: "stability-convergence", Caption: "The same against the training loss; training runs from right to left.",
		X: figure.Axis{Label: "training loss", Log: true}, Y: apart,
	}
	noise := figure.Figure{
		Name: "stability-noise", Caption: "The batch size at which the gradient's noise equals its signal.",
		X: steps, Y: figure.Axis{Label: "noise scale", Log: true},
	}
	for i, method := range methods {
		color, twins := figure.Color(i), r[i][distance]
		bySteps.Marks = append(bySteps.Marks, twins.Marks(method.name, color)...)
		byLoss.Marks = append(byLoss.Marks, lesson.Curve{X: r[i]["train_loss"].Means(), Y: twins.Y}.Marks(method.name, color)...)
		noise.Marks = append(noise.Marks, r[i]["noise_scale"].Marks(method.name, color)...)
	}
	return r, l.Draw(bySteps, byLoss, noise)
}
