package trajectory

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/measures"
)

// WorstGap is the largest |test error − training error| over a window's iterates;
// in regression, of the mean losses. It uses test rows, so it is a quantity to
// predict and not a predictor. Under label noise the test error is that expected with the
// same noise on the test labels, as for the run's gap. Zero values mean defaults.
type WorstGap struct {
	Window int            `help:"how many of the latest iterates to use (default 1000; the papers use 5000)"`
	Rows   measures.Count `help:"how many training rows, and as many test rows, or all (default all)"`
}

// Name returns worst_gap.
func (WorstGap) Name() string { return "worst_gap" }

// Plan checks the options. The iterates are replayed, so no window is kept.
func (w WorstGap) Plan(s measures.Setup) (measures.Plan, error) {
	w.Window = sizeOf(w.Window, s)
	w = w.filled()
	if err := cmp.Or(checkSize(w.Window), w.Rows.Fill(0)); err != nil {
		return measures.Plan{}, err
	}
	if s.Data != nil && s.Data.Test().Len() == 0 {
		return measures.Plan{}, measures.NotApplicable("a gap needs test rows, and there are none")
	}
	plan := measures.Plan{Keys: []string{w.Name()}, Options: w}
	if s.Data != nil {
		rows := w.Rows.Of(s.Data.Train().Len()) + w.Rows.Of(s.Data.Test().Len())
		if float64(w.Window)*float64(rows)*s.Multiplications > notableWork && (!s.Imported || s.Checkpoints > 0) {
			plan.Cost = fmt.Sprintf("scores %d rows at each of %d steps", rows, w.Window)
		}
	}
	return plan, nil
}

// notableWork is the number of multiplications from which the user is told the cost beforehand.
const notableWork = 1e12

// filled fills in the defaults. By default all rows are used: a sample's noise can exceed the gap, and the absolute
// value and the maximum would turn that noise into a bias.
func (w WorstGap) filled() WorstGap {
	return WorstGap{cmp.Or(w.Window, defaultWindow), cmp.Or(w.Rows, measures.All)}
}

// Measure returns the worst gap of the window that ends at the view's step. The
// standard error is that of the worst iterate's gap, from the choice of rows.
func (w WorstGap) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := w.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	w, set := plan.Options.(WorstGap), v.Setup().Data
	_, unit := lastIterate(v)
	train, test := v.Sample(w.Rows), testSample(set, w.Rows)
	worst, done := measures.Value{Key: w.Name(), Number: -1}, 0
	err = v.Revisit(ctx, w.Window, func(iterate measures.View) error {
		measures.ReportProgress(ctx, done, w.Window)
		done++
		gap, stdErr, err := gapOf(ctx, iterate, train, test, set)
		if math.Abs(gap) > worst.Number {
			worst.Number = math.Abs(gap)
			worst.StdErr = stdErr
			worst.Note = fmt.Sprintf("at %s %d", unit, iterate.Step())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if train.Len() < train.From.Len() || test.Len() < test.From.Len() {
		worst.Note += "; on a subset of rows a maximum reads too high on average, and rows=all is exact"
	}
	return noteSpacing([]measures.Value{worst}, v.Setup(), w.Window), nil
}

// testSample draws n test rows, as View.Sample draws training rows.
func testSample(set *data.Set, n measures.Count) measures.Rows {
	source := random.New(set.Recipe().Options.Seed, "measured test rows").At(0)
	index := source.Perm(set.Test().Len())[:n.Of(set.Test().Len())]
	slices.Sort(index)
	return measures.Rows{From: set.Test(), Index: index}
}

func gapOf(ctx context.Context, v measures.View, train, test measures.Rows, set *data.Set) (gap, stdErr float64, err error) {
	classes := set.Classes()
	noise := set.Recipe().Options.LabelNoise
	for _, rows := range []measures.Rows{train, test} {
		scores, err := scoresOf(ctx, v, rows, classes)
		if err != nil {
			return 0, 0, err
		}
		mean, variance := stat.MeanVariance(scores, nil)
		if !kernel.Finite(mean) {
			return 0, 0, measures.Undefined("the outputs at step %d are not finite", v.Step())
		}
		if rows.From == test.From && noise > 0 { // a random label matches the prediction with probability 1/classes
			mean, variance = (1-noise)*mean+noise*(1-1/float64(classes)), (1-noise)*(1-noise)*variance
		}
		gap = mean - gap
		if len(scores) > 1 {
			stdErr = math.Hypot(stdErr, math.Sqrt(variance*samplingFactor(len(scores), rows.From.Len())))
		}
	}
	return gap, stdErr, nil
}

// samplingFactor returns 1/m − 1/n. Multiplied by the variance among n rows, it gives the variance of the mean of m of
// them, drawn without replacement.
func samplingFactor(some, total int) float64 { return 1/float64(some) - 1/float64(total) }

// scoresOf returns each row's 0-1 loss, or in regression its loss.
func scoresOf(ctx context.Context, v measures.View, rows measures.Rows, classes int) ([]float64, error) {
	evaluate := v.Outputs
	if classes == 0 {
		evaluate = v.Losses
	}
	values, err := evaluate(ctx, rows)
	if err != nil {
		return nil, err
	}
	scores := make([]float64, 0, rows.Len())
	for row := range slices.Chunk(values.Float32s(), values.Size()/rows.Len()) {
		score := float64(slices.Max(row))
		if classes > 0 && kernel.Finite(score) {
			score = 1
			if slices.Index(row, slices.Max(row)) == rows.From.Label(rows.At(len(scores))) {
				score = 0
			}
		}
		scores = append(scores, score)
	}
	return scores, nil
}
