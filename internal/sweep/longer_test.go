package sweep

import (
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap"
)

const grown = `measure = ['calls@4', 'margin']
[[runs]]
momentum = 0.9
[[runs]]
schedule = 'cosine'
[[runs]]
schedule = 'cosine'
warm-up = 2
[[runs]]
schedule = 'milestones:steps=6/20'
[[runs]]
until = 'train_loss=1e-9'
then-steps = 5
[[runs]]
until = 'train_loss=9'
[[runs]]
average = 'swa'
[[runs]]
average = 'swa:from-step=6'
schedule = 'plateau:patience=1,threshold=0.1'
`

func longer(text string) string { return strings.Replace(small, "steps = 12", "steps = 30", 1) + text }

func TestALongerSweepCarriesItsRunsOnWhereThatChangesNothing(t *testing.T) {
	const needs = "lengthen train train lengthen lengthen lengthen train lengthen"
	anew, dir := strings.ReplaceAll(needs, "lengthen", "train"), t.TempDir()
	f, afresh := Folder(filepath.Join(dir, "sweep")), Folder(t.TempDir())
	run := func(p *Plan, err error) func(needs string) *Table {
		if err != nil {
			t.Fatal(err)
		}
		return func(needs string) *Table { return do(t, p, needs) }
	}
	var firstCalls atomic.Int32
	onCall = func(step int) {
		if step == 4 {
			firstCalls.Add(1)
		}
	}
	defer func() { onCall = func(int) {} }()
	run(Prepare(t.Context(), parse(t, longer(grown)), afresh, program()))(anew)
	do(t, plan(t, f, grown), anew)
	before := columns(t, f)

	for _, prepare := range []func() (*Plan, error){
		func() (*Plan, error) { return PrepareBeside(t.Context(), parse(t, longer(grown)), f, program()) },
		func() (*Plan, error) { return Prepare(t.Context(), parse(t, longer(grown)), f, program()) },
	} {
		if diff := cmp.Diff(before, columns(t, f)); diff != "" {
			t.Errorf("the shorter sweep has changed:\n%s", diff)
		}
		firstCalls.Store(0)
		p, err := prepare()
		table := run(p, err)(needs)
		if diff := cmp.Diff(columns(t, afresh), columns(t, p.Folder)); diff != "" || firstCalls.Load() != 3 {
			t.Errorf("%d runs began anew, and against training afresh:\n%s", firstCalls.Load(), diff)
		}

		c, hs, err := gengap.Opener{Known: program().Extras.Known()}.Settings(t.Context(), table.Runs[0].Dir)
		if err != nil || c.Steps != 30 {
			t.Fatalf("the run's own settings have %d steps: %v", c.Steps, err)
		}
		c.Steps = 40
		if _, err := gengap.Lengthen(t.Context(), c, hs...); err == nil || !strings.Contains(err.Error(), "part of a sweep") {
			t.Errorf("lengthening a sweep's run by hand gives %v", err)
		}
	}
}

func TestALongerRunThatNeedsItsCourseIsTrainedAnew(t *testing.T) {
	f := Folder(t.TempDir())
	do(t, plan(t, f, "measure = 'none'\nseeds = 1"), "train")
	p, err := Prepare(t.Context(), parse(t, longer("measure = 'calls@4'\nseeds = 1")), f, program())
	if err != nil {
		t.Fatal(err)
	}
	do(t, p, "train")
}
