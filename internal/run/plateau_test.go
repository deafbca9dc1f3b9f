package run_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/bounds"
	"github.com/gengap/gengap/optim"
)

// ratesOf trains a run, and returns the rate of each step.
func ratesOf(t *testing.T, c gengap.Config) (res *gengap.Result, rates []float64) {
	t.Helper()
	res = train(t, c, everyStep(func(e hooks.Event) error {
		rates = append(rates, e.Optimizer().Rate)
		return nil
	}))
	return res, rates
}

func TestThePlateauScheduleAgreesWithPyTorch(t *testing.T) {
	c, want := twinRun(t)
	for key, schedule := range map[string]optim.Plateau{
		"batch_loss": {Patience: 2, Gamma: 0.7, Threshold: 0.04, Floor: 0.3},
		"train_loss": {Patience: 2, Gamma: 0.7, Threshold: 0.04, Cooldown: 2, Key: "train_loss"},
	} {
		c.Schedule = schedule
		res, rates := ratesOf(t, c)
		for i, rate := range rates {
			testutil.WantNear(t, fmt.Sprint(key, ", the rate of step ", i+1), rate, want[key][i], 1e-12)
		}
		wantNetwork(t, key, res, want[key][len(rates):])
	}
}

func onPlateau(key string) gengap.Config {
	c := small()
	c.Data = digits(data.Options{TrainRows: 70, TestRows: 30, Validation: 0.05})
	c.Schedule = optim.WarmUp{Steps: 7, Then: optim.Plateau{Key: key, Patience: 1, Gamma: 0.5, Threshold: 0.15}}
	return c
}

func TestThePlateauScheduleWatchesTheValueThatIsLogged(t *testing.T) {
	for key, logged := range map[string]string{"": "validation_loss", "validation_error": "validation_error", "train_error": "train_error"} {
		res, rates := ratesOf(t, onPlateau(key))
		best, waited, want := math.Inf(1), 0, 0.01
		for _, v := range res.History() {
			if v.Key != logged || v.Step <= 7 || v.Step == res.Steps {
				continue
			}
			if waited++; v.Number < 0.85*best {
				best, waited = v.Number, 0
			} else if waited == 2 {
				want, waited = want/2, 0
			}
			same(t, fmt.Sprint(logged, ", the rate after step ", v.Step), rates[v.Step], want)
		}
		if want == 0.01 || rates[0] != 0.01*(1.0/7) {
			t.Errorf("the rates are %v", rates)
		}
	}
}

func TestThePlateauScheduleResumesAndReplays(t *testing.T) {
	for _, key := range []string{"validation_loss", "batch_loss"} {
		c := onPlateau(key)
		hs := []hooks.Hook{hooks.Measure(hooks.AtEnd(), span{Size: 45})}
		want, rates := breakAt(t, 0, false, c, hs...), []float64(nil)
		c.CheckpointEvery = 9
		for _, step := range []int{23, 41} {
			c := inFolder(t, c)
			breakAt(t, step, step == 41, c, hs...)
			sameRun(t, breakAt(t, 0, false, c, hs...), want)
		}

		c.Dir, c.Evaluate, c.Threads, c.Steps = t.TempDir(), hooks.AtEnd(), 2, 38
		train(t, c)
		lengthen(t, c, 60)
		opened := must(gengap.Open(t.Context(), c.Dir))
		same(t, "the weights, with nothing evaluated", bitsOf(t, opened), bitsOf(t, want))
		same(t, "a window", must(opened.Measure(t.Context(), span{Size: 45}))[0].Number, defined(t, want, "span45"))
		_, wantRates := ratesOf(t, onPlateau(key))
		check(t, opened.Inspect(func(v measures.View) error {
			same(t, "the last rate", v.Optimizer().Rate, wantRates[59])
			s := v.Setup()
			same(t, "rows with a say", []bool{s.StoppedOn(s.Data.Validation()) != "", s.StoppedOn(s.Data.Test()) != ""}, []bool{key == "validation_loss", false})
			return v.Updates(t.Context(), func(u measures.Update) error {
				rates = append(rates, u.Rate)
				return nil
			})
		}))
		if !slices.Equal(rates, wantRates) || !hasNote(opened, "cut the rate after") {
			t.Errorf("the rates are %v, and not %v; the notes are %q", rates, wantRates, opened.Notes)
		}
	}
}

// wrapped is a user's schedule around another.
type wrapped struct{ optim.Schedule }

func TestAPlateauScheduleThatCannotWorkIsRefused(t *testing.T) {
	for want, change := range map[string]func(*gengap.Config){
		`not "test_loss"`:       func(c *gengap.Config) { c.Schedule = optim.Plateau{Key: "test_loss"} },
		"cannot be negative":    func(c *gengap.Config) { c.Schedule = optim.Plateau{Steps: -1} },
		"gamma":                 func(c *gengap.Config) { c.Schedule = optim.Plateau{Gamma: 1} },
		"needs validation rows": func(c *gengap.Config) { c.Data, c.Schedule = data.Digits(), optim.Plateau{Key: "validation_loss"} },
		"a group cannot":        func(c *gengap.Config) { c.Groups = []optim.Group{{Params: []string{"fc1"}, Schedule: optim.Plateau{}}} },
		"for step 1 is NaN":     func(c *gengap.Config) { c.Schedule = wrapped{optim.Plateau{}} },
	} {
		c := plain()
		change(&c)
		_, err := gengap.Train(t.Context(), c)
		wantError(t, err, nil, want)
	}
	c := plain()
	c.Schedule, c.Noise.Langevin = optim.Plateau{}, 0.01
	_, err := gengap.Train(t.Context(), c, hooks.Measure(hooks.AtEnd(), bounds.SGLD{}))
	wantError(t, err, gengap.ErrInput, "rates that do not depend on the data")
}
