package run_test

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

func viewOf(t *testing.T, res *gengap.Result, look func(v measures.View)) {
	t.Helper()
	check(t, res.Inspect(func(v measures.View) error { look(v); return nil }))
}

func TestRetrainingIsTheRunThatItDescribes(t *testing.T) {
	base := small()
	fewer := digits(data.Options{TrainRows: 9})
	viewOf(t, train(t, base), func(v measures.View) {
		for name, c := range map[string]struct {
			measures.Retraining
			change func(c *gengap.Config)
		}{
			"the same":     {measures.Retraining{}, func(*gengap.Config) {}},
			"its own rows": {measures.Retraining{Rows: relabelled{Source: base.Data.Train(), classes: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}}, func(*gengap.Config) {}},
			"other rows":   {measures.Retraining{Rows: fewer.Train()}, func(c *gengap.Config) { c.Data = fewer }},
			"another seed": {measures.Retraining{Seed: 3}, func(c *gengap.Config) { c.Seed += 3 }},
			"more steps":   {measures.Retraining{Steps: 70}, func(c *gengap.Config) { c.Steps = 70 }},
		} {
			config, got := base, must(v.Retrain(t.Context(), c.Retraining))
			c.change(&config)
			viewOf(t, train(t, config), func(want measures.View) {
				same(t, name, flat(slices.Concat(got.Weights(), got.Statistics(), got.Initial().Weights())),
					flat(slices.Concat(want.Weights(), want.Statistics(), want.Initial().Weights())))
			})
		}
	})
}

type hugeRows struct{ measures.Source }

func (hugeRows) Input(_ int, dst []float32) { copy(dst, wave(len(dst), 1e30)) }

func TestARetrainingThatDivergesIsUndefined(t *testing.T) {
	viewOf(t, train(t, plain()), func(v measures.View) {
		_, err := v.Retrain(t.Context(), measures.Retraining{Rows: hugeRows{v.Sample(measures.All)}})
		wantError(t, err, measures.ErrUndefined, "diverged")
	})
}

func TestUpdatesAreThoseThatHooksSaw(t *testing.T) {
	c := small()
	c.Optimizer = optim.SGD{LR: 0.1, WeightDecay: 0.01}
	var want, got []measures.Update
	res := train(t, c, everyStep(func(e hooks.Event) error {
		squares := 0.0
		for _, g := range flat(e.Batch().Gradients()) {
			squares += float64(g) * float64(g)
		}
		want = append(want, measures.Update{Step: e.Step(), Optimizer: e.Optimizer(), Rows: e.Batch().Rows().Len(), GradientNorm: float64(float32(math.Sqrt(squares)))})
		return nil
	}))
	viewOf(t, res, func(v measures.View) {
		check(t, v.Updates(t.Context(), func(u measures.Update) error {
			u.GradientNorm = float64(float32(u.GradientNorm))
			got = append(got, u)
			return nil
		}))
		same(t, "the first update", v.Setup().Optimizer, measures.Optimizer{
			Rate: 0.1, Batch: 16, SGD: true, WeightDecay: 0.01, Clip: 2, Langevin: 0.001, Stable: 0.001, Augmented: true,
		})
	})
	same(t, "the updates", got, want)
}

// costly tells its plan's setup to a function.
type costly struct {
	custom
	see func(measures.Setup)
}

func (c costly) Plan(s measures.Setup) (measures.Plan, error) {
	c.see(s)
	return measures.Plan{Cost: "takes an age", Options: struct{}{}}, nil
}

func TestAPlanKnowsTheRunAndItsCostComesFirst(t *testing.T) {
	c := plain()
	var phases []string
	c.Steps, c.Progress = 0, func(p gengap.Progress) { phases = append(phases, cmp.Or(p.Note, p.Phase)) }
	steps := -1
	m := costly{custom{"slow", func(context.Context, measures.View) ([]measures.Value, error) { return nil, nil }}, func(s measures.Setup) { steps = s.Steps }}
	res := train(t, c, hooks.Measure(hooks.AtEnd(), m, m))
	same(t, "the steps, and the first phases", []any{steps, phases[0], strings.HasPrefix(phases[1], "slow")}, []any{1000, "slow takes an age.", false})

	phases = nil
	must(res.Measure(t.Context(), m))
	same(t, "after the run", []any{steps, phases[:2]}, []any{1000, []string{"slow takes an age.", "measuring slow"}})

	train(t, c, hooks.Measure(hooks.AtEnd(), m), hooks.Until{Level: 1})
	same(t, "the steps of an open-ended run", steps, 0)
}

func TestAFolderRemembersWhatEndedItsRun(t *testing.T) {
	silent := everyStep(func(e hooks.Event) error {
		if e.Step() == 20 {
			e.Stop()
		}
		return nil
	})
	for name, c := range map[string]struct {
		hooks            []hooks.Hook
		validation, test bool
	}{
		"nothing":       {},
		"training rows": {hooks: []hooks.Hook{hooks.Until{}}},
		"validation":    {[]hooks.Hook{hooks.Patience{}}, true, false},
		"the gap":       {[]hooks.Hook{hooks.Until{Key: "gap", Level: -1}}, false, true},
		"test rows":     {[]hooks.Hook{hooks.Patience{Key: "test_error"}}, false, true},
		"a measure":     {[]hooks.Hook{hooks.Measure(hooks.AtEnd(), calls{}), hooks.Until{Key: "calls"}}, true, true},
		"a silent hook": {[]hooks.Hook{hooks.Patience{Key: "train_loss", When: hooks.EverySteps(7)}, silent}, true, true},
	} {
		config := plain()
		config.Dir = filepath.Join(t.TempDir(), "run")
		for _, res := range []*gengap.Result{train(t, config, c.hooks...), must(gengap.Open(t.Context(), config.Dir))} {
			viewOf(t, res, func(v measures.View) {
				s := v.Setup()
				same(t, name, []any{s.StoppedOn(s.Data.Validation()) != "", s.StoppedOn(s.Data.Test()) != "", s.StartSawData}, []any{c.validation, c.test, ""})
			})
		}
	}
}

func TestAnAdversarialStartSawTheDataAndIsKept(t *testing.T) {
	c := plain()
	c.Init.Adversarial = &gengap.Adversarial{Steps: 3}
	viewOf(t, train(t, c), func(v measures.View) {
		same(t, "θ₀ saw the data", v.Setup().StartSawData != "", true)
		same(t, "θ₀ under another seed", flat(must(v.Retrain(t.Context(), measures.Retraining{Seed: 1})).Initial().Weights()), flat(v.Initial().Weights()))
	})
}
