// Random-labels repeats Zhang et al. 2017, "Understanding deep learning requires rethinking
// generalization". One network fits true labels, random labels and random pixels alike, so a
// bound that knows only what the network could fit cannot say when it generalizes. Then
// construction.go fits any labels with 2n + d weights, and no training.
//
//	go run ./examples/random-labels
//	go run ./examples/random-labels --data mnist
package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures/bounds"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

// fits holds how runs ended, against the fraction of random labels.
type fits struct {
	steps, train, test, baseline, bound lesson.Curve
	fitted                              int
}

type findings struct {
	labels, pixels fits
	vacuous        lesson.Verdict
}

func run(ctx context.Context, l *lesson.Lesson) (f findings, err error) {
	rows := 500
	if l.Source != "" {
		rows = 2000
	}
	set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, rows, 100), TestRows: 2000})
	if err != nil {
		return f, err
	}
	if len(set.Shape()) != 3 {
		return f, fmt.Errorf("%w: this example needs images, and %s has none", gengap.ErrInput, set.Name())
	}

	l.Say("%s, %d training rows; means over the seeds", set.Name(), set.Train().Len())
	l.Say("%-20s %7s %12s %11s %12s", "", "steps", "train error", "test error", "least bound")
	fractions := lesson.Size(l, []float64{0, 0.25, 0.5, 0.75, 1}, []float64{0, 0.5, 1})
	for _, fraction := range fractions {
		if err := f.labels.add(ctx, l, set, fmt.Sprintf("%.0f%% random labels", 100*fraction), fraction, ""); err != nil {
			return f, err
		}
	}
	if err := f.pixels.add(ctx, l, set, "random pixels", 0, data.RandomPixels); err != nil {
		return f, err
	}

	// To guess is to answer the commonest true class, or a class at random if that does better.
	guessing := min(stat.Mean(f.labels.baseline.First(), nil), 1-1/float64(set.Classes()))
	var longer, slopes, excess []float64
	for seed := range l.Seeds {
		steps := f.labels.steps.Logs(seed)
		least := f.pixels.bound.First()[seed]
		for i := range fractions {
			if f.labels.train.Y[i][seed] > 0 { // it gave up, so its time to fit is not known
				steps[i] = math.NaN()
			}
			least = min(least, f.labels.bound.Y[i][seed])
		}
		_, slope := stat.LinearRegression(fractions[1:], steps[1:], nil, false)
		longer = append(longer, steps[len(steps)-1]-steps[0])
		slopes = append(slopes, slope)
		excess = append(excess, least-guessing)
	}
	l.Say("\n%d of %d runs fitted every training row.", f.labels.fitted+f.pixels.fitted, (len(fractions)+1)*l.Seeds)
	l.Claim("random labels take longer to fit than true ones", "ln of the ratio of their steps", longer)
	l.Claim("once some labels are random, more of them take longer still", "the slope of ln steps against the fraction, without 0%", slopes)
	f.vacuous = l.Claim("the classical bounds are vacuous, even on true labels", "the least bound of any run, minus the error of guessing", excess)

	return f, l.Draw(append(f.labels.figures(guessing), fitByConstruction(l, set))...)
}

// add trains on a corruption of the set until no row is wrong, once for each seed.
func (f *fits) add(ctx context.Context, l *lesson.Lesson, set *data.Set, name string, fraction float64, pixels data.Pixels) error {
	for seed := range uint64(l.Seeds) {
		o := set.Recipe().Options
		o.LabelNoise, o.Pixels, o.Seed = fraction, pixels, seed
		corrupted, err := set.With(o)
		if err != nil {
			return err
		}
		res, err := gengap.Train(ctx, gengap.Config{
			Data: corrupted, Model: models.MLP(lesson.Size(l, 256, 128)), Optimizer: optim.SGD{LR: 0.01, Momentum: 0.9},
			Epochs: 2000, Evaluate: hooks.AtEnd(), Seed: seed, Threads: 1,
		},
			hooks.Until{Key: "train_error", Level: 0},
			hooks.Measure(hooks.AtEnd(), bounds.FiniteClass{}, bounds.VC{}, bounds.Rademacher{}),
		)
		if err != nil {
			return err
		}
		f.fitted += int(res.Value("converged").Number)
		f.steps.Add(fraction, float64(res.Steps))
		f.train.Add(fraction, res.Value("train_error").Number)
		f.test.Add(fraction, res.Value("test_error").Number)
		f.baseline.Add(fraction, res.Value("baseline_error").Number)
		least := res.Value("finite_class_bound").Number
		for _, key := range []string{"vc_bound", "rademacher"} {
			if bound := res.Value(key); bound.Undefined == "" {
				least = min(least, bound.Number)
			}
		}
		f.bound.Add(fraction, least)
	}
	mean := func(c lesson.Curve) float64 { return stat.Mean(c.Last(), nil) }
	l.Say("%-20s %7.0f %11.1f%% %10.1f%% %11.0f%%", name, mean(f.steps), 100*mean(f.train), 100*mean(f.test), 100*mean(f.bound))
	return nil
}

func (f *fits) figures(guessing float64) []figure.Figure {
	x := figure.Axis{Label: "fraction of random labels", Percent: true}
	marks := append(f.bound.Marks("least bound", 2), figure.Rule{Style: figure.Style{Label: "guessing", Color: figure.Muted}, At: guessing})
	marks = append(append(marks, f.test.Marks("test error", 1)...), f.train.Marks("training error", 0)...)
	return []figure.Figure{{
		Name: "random-labels", Caption: "The errors at the end, and the least of the finite-class, VC and Rademacher bounds on the test error. " +
			"Those start from the error against the true training labels.",
		X: x, Y: figure.Axis{Label: "error", Percent: true}, Marks: marks,
	}, {
		Name: "random-labels-steps", Caption: "The steps taken until no training row was wrong, or for 2000 epochs.",
		X: x, Y: figure.Axis{Label: "steps", Include: []float64{0}}, Marks: f.steps.Marks("", 0),
	}}
}
