// Fractals first tries two estimates of dimension on shapes whose dimension is known. It then adds
// α-stable noise to SGD, and estimates the dimension of the weights' path (Birdal et al. 2021). A
// path that such noise drives has dimension α, so heavier tails should lower it, and the bound of
// Şimşekli et al. 2020 on the gap falls with it. Only the second part uses --data.
//
//	go run ./examples/fractals
//	go run ./examples/fractals --data mnist
package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

type results struct{ byShape, byAlpha lesson.Readings }

func run(ctx context.Context, l *lesson.Lesson) (results, error) {
	r := results{lesson.Readings{}, lesson.Readings{}}
	points := lesson.Size(l, 1000, 300)
	var room []float64 // for each seed, 0.1 minus ph_dim's worst error
	for seed := range uint64(l.Seeds) {
		worst := 0.0
		for i, s := range shapes {
			cloud := trajectory.Cloud{Distances: s.sample(points, rand.New(rand.NewPCG(seed, 1))), Seed: seed}
			for _, m := range []trajectory.CloudMeasure{trajectory.PHDim{}, trajectory.BoxDim{}} {
				values, err := m.OfCloud(ctx, cloud)
				if err != nil {
					return r, err
				}
				r.byShape.AddValues(float64(i), values...)
			}
			r.byShape.Add("truth", float64(i), s.dimension())
			worst = max(worst, math.Abs(r.byShape["ph_dim"].Y[i][seed]-s.dimension()))
		}
		room = append(room, 0.1-worst)

		set, err := l.Classified(ctx, data.Options{TrainRows: 2000, Seed: seed})
		if err != nil {
			return r, err
		}
		for _, alpha := range lesson.Size(l, []float64{1.2, 1.4, 1.6, 1.8, 2}, []float64{1.2, 2}) {
			res, err := gengap.Train(ctx, gengap.Config{
				Data: set, Model: models.MLP(16), Optimizer: optim.SGD{LR: 0.05},
				Noise: optim.Noise{Stable: 0.01, Alpha: alpha, Isotropic: true},
				Clip:  5, // so that training survives the gradients after a huge jump
				Steps: 2 * points, Evaluate: hooks.AtEnd(), Seed: seed, Threads: 1,
			}, hooks.Measure(hooks.AtEnd(), trajectory.PHDim{Window: points}, trajectory.BoxDim{Window: points}))
			if err != nil {
				return r, err
			}
			r.byAlpha.Keep(alpha, res)
		}
	}

	var names []string
	for _, s := range shapes {
		names = append(names, s.name)
	}
	l.Tabulate("shape", names, r.byShape, "truth", "ph_dim", "box_dim")
	l.Tabulate("α", nil, r.byAlpha, "ph_dim/euclidean", "box_dim/euclidean", "train_error", "gap")
	l.Claim("ph_dim is within 0.1 of every known dimension", "0.1 minus its worst error", room)
	fall := func(key string) []float64 { return lesson.Minus(r.byAlpha[key].Last(), r.byAlpha[key].First()) }
	l.Claim("heavier tails lower the path's dimension", "ph_dim, α = 2 minus α = 1.2", fall("ph_dim/euclidean"))
	l.Claim("heavier tails narrow the gap", "the gap in error, α = 2 minus α = 1.2", fall("gap"))

	truth := r.byShape["truth"].Means()
	return r, l.Draw(
		chart("fractals-known", "Estimates on five shapes of known dimension.", "true dimension",
			lesson.Curve{X: truth, Y: r.byShape["ph_dim"].Y}, lesson.Curve{X: truth, Y: r.byShape["box_dim"].Y}),
		chart("fractals-tails", "Estimates on the second half of training under α-stable noise.", "the noise's tail index α",
			r.byAlpha["ph_dim/euclidean"], r.byAlpha["box_dim/euclidean"]),
	)
}

func chart(name, caption, setting string, ph, box lesson.Curve) figure.Figure {
	theory := figure.Diagonal{Style: figure.Style{Label: "theory", Color: figure.Muted}}
	return figure.Figure{
		Name: name, Caption: caption, X: figure.Axis{Label: setting}, Y: figure.Axis{Label: "estimated dimension"},
		Marks: slices.Concat([]figure.Mark{theory}, ph.Marks("ph_dim", 0), box.Marks("box_dim", 1)),
	}
}
