package run_test

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/optim"
)

func lengthen(t *testing.T, c gengap.Config, steps int, hs ...hooks.Hook) *gengap.Result {
	t.Helper()
	c.Steps = steps
	res, err := gengap.Lengthen(t.Context(), c, hs...)
	check(t, err)
	return res
}

func hasNote(res *gengap.Result, part string) bool {
	return slices.ContainsFunc(res.Notes, func(note string) bool { return strings.Contains(note, part) })
}

func TestALengthenedRunIsTheRunThatWasAsLongFromTheStart(t *testing.T) {
	r := rand.New(rand.NewPCG(18, 0))
	schedules := []optim.Schedule{
		optim.Constant{}, optim.WarmUp{Steps: 4, Then: optim.StepDecay{Epochs: 3, Gamma: 0.5}}, optim.Milestones{Steps: []int{9, 40}},
		optim.Cosine{Steps: 20, Floor: 0.3},
	}
	stoppers := []hooks.Hook{
		hooks.Measure(hooks.AtEnd()), hooks.Patience{Checks: 2}, hooks.Patience{Checks: 99, Key: "test_error"},
		hooks.Until{Key: "train_loss", Level: 1.5, When: hooks.EverySteps(1)},
	}
	for trial := range testutil.Size(12, 4) {
		c := small()
		c.Schedule, c.Seed, c.CheckpointEvery = schedules[r.IntN(len(schedules))], uint64(trial), 1+r.IntN(20)
		c.KeepTrajectory = r.IntN(2) == 0
		hs := []hooks.Hook{
			hooks.Measure(hooks.EverySteps(7), calls{}), stoppers[trial%len(stoppers)],
			hooks.Measure(hooks.AtEnd(), measures.IfAffordable(trajectory.WorstGap{Window: 25})),
		}
		if _, waits := hs[1].(hooks.Until); waits {
			c.ThenSteps = r.IntN(15)
		}
		c.Dir = t.TempDir()
		want := train(t, c, hs...)
		c.Dir, c.Steps = t.TempDir(), 5+r.IntN(25)
		train(t, c, hs...)
		lengthen(t, c, 30+r.IntN(30), hs...)
		got := lengthen(t, c, 60, hs...)
		if hasNote(got, "takes no more steps") { // it keeps its values, which lack the window that did not fit then
			same(t, "weights", bitsOf(t, got), bitsOf(t, want))
			continue
		}
		sameRun(t, got, want)
		sameRun(t, must(gengap.Open(t.Context(), c.Dir)), want)
		same(t, "a note on the window", hasNote(got, "was left out"), hasNote(want, "was left out"))
	}
}

func TestLengtheningKeepsTheShorterRunWhole(t *testing.T) {
	c := plain()
	c.Dir, c.Steps, c.KeepTrajectory = t.TempDir(), 20, true
	short := train(t, c)
	must(short.Measure(t.Context(), calls{}))
	long := lengthen(t, c, 40)
	kept := filepath.Join(c.Dir, "shorter", "20-steps")
	if long.Value("calls").Undefined == "" || !hasNote(long, kept) {
		t.Errorf("the longer run has the shorter one's %+v, and the notes %q", long.Value("calls"), long.Notes)
	}
	opened := must(gengap.Open(t.Context(), kept))
	sameRun(t, opened, short)
	window := trajectory.WorstGap{Window: 21}
	same(t, "a window", must(opened.Measure(t.Context(), window))[0].Number, must(train(t, withDir(c, t.TempDir())).Measure(t.Context(), window))[0].Number)
}

func withDir(c gengap.Config, dir string) gengap.Config {
	c.Dir = dir
	return c
}

func TestAScheduleThatSpannedTheRunKeepsItsSpan(t *testing.T) {
	for _, s := range []struct{ given, want optim.Schedule }{
		{optim.Cosine{Floor: 0.1}, optim.Cosine{Steps: 20, Floor: 0.1}},
		{optim.OneCycle{Floor: 0.1}, optim.OneCycle{Steps: 20, Floor: 0.1}},
		{optim.WarmUp{Steps: 5, Then: optim.Linear{Floor: 0.1}}, optim.WarmUp{Steps: 5, Then: optim.Linear{Steps: 15, Floor: 0.1}}},
	} {
		c := small()
		c.Dir, c.Steps, c.Schedule = t.TempDir(), 20, s.given
		c.Groups = []optim.Group{{Params: []string{"fc1"}, Schedule: s.given}, {Params: []string{"bn"}, Schedule: optim.Linear{}, Epochs: 8}}
		train(t, c)
		lengthen(t, c, 30)
		got := lengthen(t, c, 60)
		same(t, "the schedule", got.Config.Schedule, s.want)
		sameRun(t, lengthen(t, c, 60), got)
		c.Dir, c.Steps, c.Schedule = "", 60, s.want
		c.Groups[0].Schedule = s.want
		want := train(t, c)
		sameRun(t, got, want)
		window := trajectory.WorstGap{Window: 61}
		same(t, "a replay from step 0", must(got.Measure(t.Context(), window)), must(want.Measure(t.Context(), window)))
		if !hasNote(got, "first 20 steps") {
			t.Errorf("the notes are %q", got.Notes)
		}
	}
}

func TestATableKeepsTheDefaultScheduleOfItsFirstLength(t *testing.T) {
	rows := regression(50, func(r *rand.Rand) (x, y float64) { return r.Float64(), r.Float64() })
	c := inFolder(t, gengap.Config{Data: must(data.FromSlices(rows, data.Options{})), Epochs: 4, Threads: 1})
	first := train(t, c)
	for c.Epochs = 6; c.Epochs <= 8; c.Epochs += 2 {
		got := must(gengap.Lengthen(t.Context(), c))
		want := first.Config
		want.Dir, want.Epochs = "", c.Epochs
		sameRun(t, got, train(t, want))
		same(t, "a note", hasNote(got, "stay as they were"), true)
	}
}

// taper is a user's schedule that depends on the run's length.
type taper struct{ optim.Constant }

func (taper) Factor(done int, run optim.Length) float64 { return 2 - float64(done)/float64(run.Steps) }

func TestARefusedLengtheningChangesNothing(t *testing.T) {
	for _, refusal := range []struct {
		want     string
		schedule optim.Schedule
		change   func(*gengap.Config)
	}{
		{"rate to nothing by step 20", optim.Cosine{}, func(*gengap.Config) {}},
		{"rate to nothing by step 20", optim.Linear{Steps: 20}, func(*gengap.Config) {}},
		{"rate to nothing by step 20", optim.OneCycle{}, func(*gengap.Config) {}},
		{"depends on its length", taper{}, func(*gengap.Config) {}},
		{"cannot be lengthened to 15", nil, func(c *gengap.Config) { c.Epochs = 3 }},
		{"holds another run (seed", nil, func(c *gengap.Config) { c.Seed = 1 }},
		{"must lie between", nil, func(c *gengap.Config) { c.Steps = -1 }},
		{"with a Dir", nil, func(c *gengap.Config) { c.Dir = "" }},
	} {
		c := plain()
		c.Dir, c.Steps, c.Schedule = t.TempDir(), 20, refusal.schedule
		before := train(t, c)
		longer := c
		longer.Steps = 40
		refusal.change(&longer)
		_, err := gengap.Lengthen(t.Context(), longer)
		wantError(t, err, gengap.ErrInput, refusal.want)
		sameRun(t, must(gengap.Opener{Known: []any{taper{}}}.Open(t.Context(), c.Dir)), before)
	}
}

// A kill can come after the shorter run was copied, after its end was removed, or in the further steps.
func TestALengtheningThatWasCutShortIsCarriedOn(t *testing.T) {
	c := small()
	c.Schedule = optim.Cosine{Floor: 0.2}
	var want *gengap.Result
	for stage := range 5 {
		c.Dir, c.Steps = t.TempDir(), 20
		ctx, interrupt := context.WithCancel(t.Context())
		hook := everyStep(func(e hooks.Event) error {
			if stage == 4 && e.Step() == 33 {
				interrupt()
			}
			return nil
		})
		train(t, c, hook)
		folder := store.Folder(c.Dir)
		switch stage {
		case 1:
			check(t, os.MkdirAll(folder.Path("shorter", "20-steps.partial", "checkpoints"), 0o777))
		case 2:
			must(folder.KeepShorter(must(folder.End())))
		case 3:
			check(t, folder.Rewind(20))
		case 4:
			c.Steps = 60
			_, err := gengap.Lengthen(ctx, c, hook)
			wantError(t, err, context.Canceled, "step 33")
		}
		got := lengthen(t, c, 60, hook)
		if interrupt(); want == nil {
			want = got
		}
		sameRun(t, got, want)
	}
}

func TestAGroupsOwnScheduleIsHeldToTheRulesOfTheRuns(t *testing.T) {
	c := plain()
	c.Steps = 20
	for want, schedule := range map[string]optim.Schedule{
		"the run ends inside it":   optim.WarmUp{Steps: 21, Then: optim.Constant{}},
		"rate of 0 after 19 steps": optim.Cosine{Steps: 19},
	} {
		c.Groups = []optim.Group{{Params: []string{"fc1"}, Schedule: schedule}}
		_, err := gengap.Check(c)
		wantError(t, err, gengap.ErrInput, want)
	}
	c.Groups = []optim.Group{{Params: []string{"fc1"}, Schedule: optim.Cosine{Steps: 19}, Epochs: 1}}
	must(gengap.Check(c)) // the group ends before its rate does

	for _, schedule := range []optim.Schedule{optim.Cosine{}, optim.OneCycle{}} {
		c.Dir, c.Steps, c.Groups = t.TempDir(), 20, []optim.Group{{Params: []string{"fc1"}, Schedule: schedule}}
		train(t, c)
		c.Steps = 40
		_, err := gengap.Lengthen(t.Context(), c)
		wantError(t, err, gengap.ErrInput, "rate to nothing by step 20")
	}
}
