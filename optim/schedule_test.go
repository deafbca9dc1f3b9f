package optim_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gengap/gengap/optim"
)

// fromPyTorch returns the lists that testdata/schedules.py wrote.
func fromPyTorch(t *testing.T) (lists map[string][]float64) {
	text, err := os.ReadFile("testdata/schedules.json")
	if err == nil {
		err = json.Unmarshal(text, &lists)
	}
	if err != nil {
		t.Fatal(err)
	}
	return lists
}

func TestSchedulesAgreeWithPyTorch(t *testing.T) {
	want, run := fromPyTorch(t), optim.Length{StepsPerEpoch: 4, Steps: 30}
	for name, schedule := range map[string]optim.Schedule{
		"linear":                      optim.Linear{},
		"linear to a floor":           optim.Linear{Steps: 21, Floor: 0.2},
		"linear after a warm-up":      optim.WarmUp{Steps: 5, Then: optim.Linear{}},
		"one cycle":                   optim.OneCycle{},
		"one straight cycle":          optim.OneCycle{Rise: 0.23, Start: 0.2, Floor: 0.05, Linear: true},
		"one cycle that hardly rises": optim.OneCycle{Rise: 0.01},
		"milestones in steps":         optim.Milestones{Steps: []int{1, 7, 7, 20}, Gamma: 0.5},
		"milestones in epochs":        optim.Milestones{Epochs: []int{2, 5}},
	} {
		if err := schedule.Check(run); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var got []float64
		for done := range run.Steps {
			got = append(got, schedule.Factor(done, run))
		}
		if diff := cmp.Diff(want[name], got, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// PyTorch divides by zero where the rise takes one step, and refuses to go beyond the cycle's end.
func TestOneCycleIsDefinedAtEveryStep(t *testing.T) {
	for steps := 1; steps <= 20; steps++ {
		cycle := optim.OneCycle{Steps: steps, Rise: 0.1, Floor: 0.01}
		for done := range steps + 3 {
			factor := cycle.Factor(done, optim.Length{})
			if !(0.01 <= factor && factor <= 1) || done >= steps-1 && factor != 0.01 {
				t.Errorf("a cycle of %d steps has the factor %v after %d", steps, factor, done)
			}
		}
	}
}

func TestSenselessSchedulesAreNamed(t *testing.T) {
	for _, c := range []struct {
		schedule optim.Schedule
		want     string
	}{
		{optim.Linear{}, "number of steps"},
		{optim.Linear{Steps: 5, Floor: 1}, "floor"},
		{optim.OneCycle{}, "number of steps"},
		{optim.OneCycle{Steps: 5, Rise: 1}, "rise"},
		{optim.OneCycle{Steps: 5, Start: -1}, "start"},
		{optim.Milestones{}, "either epochs or steps"},
		{optim.Milestones{Epochs: []int{1}, Steps: []int{1}}, "either epochs or steps"},
		{optim.Milestones{Steps: []int{5, 3}}, "rising order"},
		{optim.Milestones{Epochs: []int{0}}, "positive"},
		{optim.Milestones{Steps: []int{1}, Gamma: -1}, "gamma"},
	} {
		if err := c.schedule.Check(optim.Length{StepsPerEpoch: 4}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%#v: want an error with %q, got %v", c.schedule, c.want, err)
		}
	}
}
