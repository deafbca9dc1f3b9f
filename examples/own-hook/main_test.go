package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

func TestWhatIsLearntAndNotForgottenIsKnown(t *testing.T) {
	res, _ := lessontest.Run(t, run)
	learnt, forgotten := lesson.History(res, "learnt", 0).Y, lesson.History(res, "forgotten", 0).Y
	if known, want := floats.Sum(learnt)-floats.Sum(forgotten), 500*(1-res.Value("train_error").Number); !testutil.Near(known, want, 1e-6) || floats.Sum(forgotten) == 0 {
		t.Errorf("%v were learnt and %v forgotten, yet %v rows are right", learnt, forgotten, want)
	}
}

func TestTheGradientsNormIsTheStepOverTheRate(t *testing.T) {
	res, err := gengap.Train(t.Context(), gengap.Config{Data: data.Digits(), Optimizer: optim.SGD{LR: 0.5}, Steps: 1},
		hooks.Func(hooks.EverySteps(1), gradientNorm))
	if err != nil {
		t.Fatal(err)
	}
	moved := 0.0
	if err := res.Inspect(func(v measures.View) error {
		start := measures.Flatten(v.Initial().Weights())
		for i, w := range measures.Flatten(v.Weights()) {
			moved = math.Hypot(moved, float64(w-start[i]))
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	if norm := res.Value("gradient_norm").Number; !testutil.Near(0.5*norm/moved, 1, 1e-4) {
		t.Errorf("the norm is %v, and the weights moved by %v", norm, moved)
	}
}

func TestAResumedRunRemembers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := hooks.Func(hooks.EverySteps(100), func(context.Context, hooks.Event) error { cancel(); return nil })
	config := gengap.Config{Data: data.Digits(), Epochs: 4}
	whole, err := gengap.Train(t.Context(), config, forgetting{})
	if err != nil {
		t.Fatal(err)
	}
	config.Dir = t.TempDir()
	if _, err := gengap.Train(ctx, config, forgetting{}, interrupt); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want an interruption", err)
	}
	resumed, err := gengap.Train(t.Context(), config, forgetting{}, interrupt)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := lesson.History(resumed, "learnt", 0).Y, lesson.History(whole, "learnt", 0).Y; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
