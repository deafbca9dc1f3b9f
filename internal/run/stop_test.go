package run_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/bounds"
	"github.com/gengap/gengap/optim"
)

func TestTheLengthOfARun(t *testing.T) {
	for _, c := range []struct{ epochs, steps, want int }{{0, 0, 1000}, {2, 0, 10}, {0, 7, 7}, {2, 7, 7}, {1, 7, 5}} {
		config := plain()
		config.Epochs, config.Steps = c.epochs, c.steps
		same(t, "steps", train(t, config).Steps, c.want)
	}
}

func TestStoppers(t *testing.T) {
	each := hooks.EverySteps(1)
	script := []float64{0.9, 0.5, 0.6, 0.7, 0.699, 0.2, 0.3, 0.3, 0.3}
	type outcome struct {
		Reason      hooks.Reason
		Steps, Step int
	}
	for name, c := range map[string]struct {
		hook        hooks.Hook
		limit, then int
		want        outcome
	}{
		"until":                   {hooks.Until{Key: "x", Level: 0.5, When: each}, 6, 0, outcome{hooks.Converged, 2, 2}},
		"until, then steps":       {hooks.Until{Key: "x", Level: 0.5, When: each}, 6, 5, outcome{hooks.Converged, 7, 7}},
		"until above":             {hooks.Until{Key: "x", Level: 0.65, Above: true, When: hooks.EverySteps(2)}, 6, 0, outcome{hooks.Converged, 4, 4}},
		"met at the limit":        {hooks.Until{Key: "x", Level: 0.2, When: each}, 6, 1, outcome{hooks.Converged, 7, 7}},
		"met only past the limit": {hooks.Until{Key: "x", Level: 0.2, When: each}, 5, 3, outcome{hooks.Completed, 8, 8}},
		"plateau":                 {hooks.Plateau{Key: "x", When: each}, 9, 0, outcome{hooks.Converged, 5, 5}},
		"one check to a step":     {hooks.Plateau{Key: "x", Change: 1e-4, When: hooks.Schedule{Steps: 1, Epochs: 1}}, 9, 0, outcome{hooks.Converged, 8, 8}},
		"patience":                {hooks.Patience{Key: "x", Checks: 3, When: each}, 9, 0, outcome{hooks.Stopped, 5, 2}},
		"steps run out first":     {hooks.Patience{Key: "x", When: each}, 4, 0, outcome{hooks.Completed, 4, 2}},
		"too small a gain":        {hooks.Patience{Key: "x", Checks: 4, MinChange: 0.35, When: each}, 9, 0, outcome{hooks.Stopped, 6, 2}},
		"maximise":                {hooks.Patience{Key: "x", Checks: 2, Maximise: true, When: each}, 9, 0, outcome{hooks.Stopped, 3, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			config := plain()
			config.Steps, config.ThenSteps = c.limit, c.then
			res := train(t, config, c.hook, hooks.Measure(hooks.AtEnd(), scripted("x", script...)))
			same(t, "the outcome", outcome{res.Reason, res.Steps, res.Step}, c.want)
			if _, patient := c.hook.(hooks.Patience); !patient {
				same(t, "converged", defined(t, res, "converged") == 1, res.Reason == hooks.Converged)
			}

			config.Steps, config.ThenSteps = res.Step, 0
			twin := train(t, config)
			same(t, "weights", bitsOf(t, res), bitsOf(t, twin))
			same(t, "the test loss", res.Value("test_loss"), twin.Value("test_loss"))
			same(t, "the measure", defined(t, res, "x"), script[res.Step-1])
		})
	}
}

func TestPatienceCountsUndefinedValuesOnceOneWasDefined(t *testing.T) {
	none := math.NaN()
	res := train(t, plain(), hooks.Patience{Key: "x", Checks: 2, When: hooks.EverySteps(1)},
		hooks.Measure(hooks.AtEnd(), scripted("x", none, none, none, 0.5, none, 0.4, none, none, 0.1)))
	same(t, "the end", []any{res.Reason, res.Steps, res.Step}, []any{hooks.Stopped, 8, 6})
}

func TestUntilFitted(t *testing.T) {
	c := plain()
	c.Steps, c.Optimizer = 0, optim.SGD{LR: 0.1}
	res := train(t, c, hooks.Until{})
	for _, r := range res.History() {
		if r.Key == "train_error" && (r.Number == 0) != (r.Step == res.Steps) {
			t.Errorf("the error at step %d of %d is %v", r.Step, res.Steps, r.Number)
		}
	}
	same(t, "the reason", res.Reason, hooks.Converged)
}

func TestAMisspeltKeyFailsBeforeStepOne(t *testing.T) {
	d := &diary{}
	_, err := gengap.Train(t.Context(), plain(), d, hooks.Patience{Key: "validaton_loss"})
	wantError(t, err, gengap.ErrInput, `did you mean "validation_loss"`)
	same(t, "events", d.events, []string{})
}

func TestAMeasureTakenAgainFindsTheSameState(t *testing.T) {
	each := hooks.EverySteps(1)
	score := hooks.Measure(each, scripted("x", 0.9, 0.5, 0.6, 0.7, 0.8), calls{})
	for steps, hs := range map[float64][]hooks.Hook{5: {score}, 2: {score, hooks.Patience{Key: "x", When: each}}} {
		c := inFolder(t, plain())
		c.Steps = 5
		res := train(t, c, hs...)
		same(t, "at the end", defined(t, res, "calls"), steps)
		for _, res := range []*gengap.Result{res, must(gengap.Open(t.Context(), c.Dir))} {
			same(t, "later", must(res.Measure(t.Context(), calls{}))[0].Number, steps)
		}
	}
}

func TestConvergedDescribesTheResult(t *testing.T) {
	each, c := hooks.EverySteps(1), plain()
	c.ThenSteps = 40
	res := train(t, c, hooks.Measure(each, scripted("x", 0.9, 0.5, 0.6, 1, 0.8)),
		hooks.Until{Key: "x", Level: 1, Above: true, When: each}, hooks.Patience{Key: "x", Checks: 3, When: each})
	same(t, "the end", []any{res.Reason, res.Step, defined(t, res, "converged")}, []any{hooks.Stopped, 2, 0.0})
}

func TestAStopperThatIsNeverDueIsRefused(t *testing.T) {
	_, err := gengap.Train(t.Context(), plain(), hooks.Until{When: hooks.AtEnd()})
	wantError(t, err, gengap.ErrInput, "never due")
}

// The hook has no plan, so only its Stop shows that it chose the last step.
func TestAnUnannouncedStopVoidsTheTestSetBound(t *testing.T) {
	res := train(t, plain(), hooks.Measure(hooks.EverySteps(1), bounds.TestSet{}), everyStep(func(e hooks.Event) error {
		if e.Step() == 3 {
			e.Stop()
		}
		return nil
	}))
	if v := res.Value("test_set_bound"); v.Step != 3 || !strings.Contains(v.Undefined, "not held out") {
		t.Errorf("got %+v", v)
	}
}
