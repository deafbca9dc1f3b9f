package adversarial_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/trainer/adversarial"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func onDigits(t *testing.T, start *gengap.Adversarial) gengap.Config {
	set, err := data.Digits().With(data.Options{TrainRows: 150})
	plantest.Must(t, err)
	return gengap.Config{Data: set, Init: gengap.Init{Adversarial: start}, Epochs: 100, Evaluate: hooks.AtEnd(), Threads: 1}
}

func admitsFailure(res *gengap.Result) bool {
	return slices.ContainsFunc(res.Notes, func(note string) bool { return strings.Contains(note, "did not fit its random labels") })
}

// mistakes counts the rows whose random label the starting weights do not give.
func mistakes(rows *adversarial.Rows, set *data.Set, count *int) hooks.Hook {
	return hooks.Func(hooks.Schedule{Start: true}, func(ctx context.Context, e hooks.Event) error {
		outputs, err := e.Outputs(ctx, measures.Rows{From: set.Train()})
		if err != nil {
			return err
		}
		for row, label := range labels(rows) {
			if scores := outputs.Float32s()[10*row:][:10]; scores[int(label)] != slices.Max(scores) {
				*count++
			}
		}
		return nil
	})
}

// A single seed can go the other way, so the mean widening is held to two standard errors.
func TestABadStartFitsItsLabelsAndWidensTheGap(t *testing.T) {
	testutil.SkipIfShort(t)
	const seeds = 10
	gaps := func(start *gengap.Adversarial) (gaps []float64) {
		c := onDigits(t, start)
		for c.Seed = range seeds {
			res, err := gengap.Train(t.Context(), c)
			plantest.Must(t, err)
			if start != nil && (res.Value("adversarial_fitted").Number != 1 || res.Value("adversarial_error").Number != 0) {
				t.Errorf("seed %d did not fit the random labels: %v", c.Seed, res.Notes)
			}
			if wrong := res.Value("train_error").Number; wrong != 0 {
				t.Errorf("seed %d ends with the training error %v", c.Seed, wrong)
			}
			gaps = append(gaps, res.Value("gap").Number)
		}
		return gaps
	}
	standard := gaps(nil)
	for name, copies := range map[string]int{"permuted": 0, "copies": 2} {
		widening := gaps(&gengap.Adversarial{Copies: copies, Optimizer: optim.SGD{LR: 0.1}, Batch: 32})
		floats.Sub(widening, standard)
		mean, deviation := stat.MeanStdDev(widening, nil)
		standardError := stat.StdErr(deviation, seeds)
		if t.Logf("%s: a gap of %.3f widens by %.3f ± %.3f", name, stat.Mean(standard, nil), mean, standardError); !(mean > 2*standardError) {
			t.Errorf("%s: the gap is not clearly wider", name)
		}
	}
}

func TestTheRunSaysWhetherItsLabelsWereFitted(t *testing.T) {
	for _, model := range []models.Model{models.MLP(64, 64), models.MLP(1)} {
		c, wrong := onDigits(t, &gengap.Adversarial{Optimizer: optim.Adam{LR: 0.01}, Steps: 501}), 0
		c.Model, c.Epochs = model, 1
		res, err := gengap.Train(t.Context(), c, mistakes(adversarial.Permuted(c.Data, c.Seed), c.Data, &wrong))
		plantest.Must(t, err)
		if got := res.Value("adversarial_error").Number; got != float64(wrong)/150 {
			t.Errorf("%v: it reports the error %v, and %d of 150 rows are wrong", model.Widths, got, wrong)
		}
		narrow, fitted, steps := model.Widths[0] == 1, res.Value("adversarial_fitted").Number, res.Value("adversarial_steps").Number
		if (wrong > 0) != narrow || (fitted == 0) != narrow || (steps == 501) != narrow || admitsFailure(res) != narrow {
			t.Errorf("%v: %d rows are wrong after %v steps; fitted is %v, with the notes %q", model.Widths, wrong, steps, fitted, res.Notes)
		}
	}
}

func TestPretrainingEndsOnDivergenceOrInterruption(t *testing.T) {
	_, err := gengap.Train(t.Context(), onDigits(t, &gengap.Adversarial{Optimizer: optim.SGD{LR: 1e20}}))
	if !errors.Is(err, gengap.ErrDiverged) || !strings.Contains(err.Error(), "pre-training") {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := onDigits(t, &gengap.Adversarial{})
	c.Progress = func(gengap.Progress) { cancel() }
	if res, err := gengap.Train(ctx, c); res != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, and a result: %v", err, res != nil)
	}
}
