// Interpolators looks at the linear classifiers that make no training error.
//
// In high dimension every row is a support vector, and so the SVM is the least-squares fit of least
// norm (Hsu, Muthukumar and Xu 2021, "On the proliferation of support vectors in high dimensions").
// That part, in support.go, is about independent features, and uses Gaussian ones whatever --data is.
//
// An interpolator drawn at random tests well, although some test terribly (Theisen, Klusowski and
// Mahoney 2021, "Good classifiers are abundant in the interpolating regime"). That part tells a
// set's first two classes apart, on random ReLU features.
//
//	go run ./examples/interpolators
package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/models/classical"
)

func main() { lesson.Main(run) }

const good = 0.1 // a test error below this

type results struct {
	support
	rows                       int       // trained on, by the last seed
	drawn                      []float64 // the test errors of all random interpolators
	trainError                 float64   // the largest of any classifier
	goodFraction, svm, spoiled []float64 // by seed; the last two are test errors
}

func run(ctx context.Context, l *lesson.Lesson) (r results, err error) {
	source, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 2000, 700), TestRows: 2000, TestShare: 0.4})
	if err != nil {
		return r, err
	}
	for seed := range l.Seeds {
		if err := cmp.Or(r.compare(lesson.Size(l, 50, 16), seed), r.sample(source, lesson.Size(l, 500, 50), seed), ctx.Err()); err != nil {
			return r, err
		}
	}
	supportFigure := r.tell(l)

	slices.Sort(r.drawn)
	quantile := func(p float64) float64 { return 100 * stat.Quantile(p, stat.Empirical, r.drawn, nil) }
	svm, spoiled := stat.Mean(r.svm, nil), stat.Mean(r.spoiled, nil)
	l.Say("\nAbout %d rows of %s, %s against %s. The largest training error of any classifier is %.3g.",
		r.rows, source.Name(), source.ClassNames()[0], source.ClassNames()[1], r.trainError)
	l.Say("%d random interpolators: median test error %.1f%%, 95%% at or below %.1f%%, worst %.1f%%", len(r.drawn), quantile(0.5), quantile(0.95), quantile(1))
	l.Say("The SVM: %.1f%%. The interpolator made to fail: %.1f%%.\n", 100*svm, 100*spoiled)
	minusHalf := func(values []float64) []float64 { return lesson.Minus(values, slices.Repeat([]float64{0.5}, l.Seeds)) }
	l.Claim("most interpolators are good", fmt.Sprintf("the fraction with a test error below %g, minus a half", good), minusHalf(r.goodFraction))
	l.Claim("some are worse than guessing", "the test error of the one made to fail, minus a half", minusHalf(r.spoiled))

	edges := floats.Span(make([]float64, 51), 0, 1+1e-9)
	return r, l.Draw(supportFigure, figure.Figure{
		Name: "interpolators-errors", Caption: "Classifiers with no training error, from all seeds; the lines are means.",
		X: figure.Axis{Label: "test error", Percent: true}, Y: figure.Axis{Label: "classifiers"},
		Marks: []figure.Mark{
			figure.Histogram{Style: figure.Style{Label: "drawn at random"}, Edges: edges, Counts: stat.Histogram(nil, edges, r.drawn, nil)},
			figure.Rule{Style: figure.Style{Label: "the SVM", Color: 2}, At: svm, Vertical: true},
			figure.Rule{Style: figure.Style{Label: "made to fail", Color: 1}, At: spoiled, Vertical: true},
		},
	})
}

// sample scores one seed's interpolators. They are those of a fifth of the rows. The one made to
// fail fits that fifth too, and the rest with their labels flipped; it never sees a test row.
func (r *results) sample(source *data.Set, draws, seed int) error {
	set, err := lesson.Redraw(source, seed, 0, 0)
	if err != nil {
		return err
	}
	all, labels, err1 := classical.TwoClasses(set, set.Train(), 0, 1)
	test, testY, err2 := classical.TwoClasses(set, set.Test(), 0, 1)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	rows, _ := all.Dims()
	features := classical.ReLUFeatures{Count: 4 * rows, Seed: uint64(seed)}
	all, err1 = features.Map(all)
	test, err2 = features.Map(test)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	r.rows = rows / 5
	if r.rows == 0 {
		return fmt.Errorf("%w: the first two classes have %d training rows, and 5 are needed", gengap.ErrInput, rows)
	}
	x := all.Slice(0, r.rows, 0, features.Count)
	y := labels.Slice(0, r.rows, 0, 1)
	flipped := labels.Slice(r.rows, rows, 0, 1).(*mat.Dense)
	flipped.Scale(-1, flipped)

	random, err1 := classical.RandomSeparators(x, y, draws, uint64(seed), classical.Options{})
	svm, err2 := classical.SVM(x, y, classical.Options{})
	spoiled, err3 := classical.MinNorm(all, labels, classical.Options{})
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	var errors []float64
	for _, fit := range append(random, &svm.Linear, spoiled) {
		trainError, err1 := classical.ErrorRate(fit, x, y)
		testError, err2 := classical.ErrorRate(fit, test, testY)
		if err := cmp.Or(err1, err2); err != nil {
			return err
		}
		r.trainError = max(r.trainError, trainError)
		errors = append(errors, testError)
	}
	r.drawn = append(r.drawn, errors[:draws]...)
	r.svm = append(r.svm, errors[draws])
	r.spoiled = append(r.spoiled, errors[draws+1])
	r.goodFraction = append(r.goodFraction, float64(floats.Count(func(e float64) bool { return e < good }, errors[:draws]))/float64(draws))
	return nil
}
