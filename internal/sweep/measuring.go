package sweep

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/parallel/progress"
	"github.com/gengap/gengap/internal/settings"
)

// Measuring asks for measures of a sweep's finished runs, and for no training.
type Measuring struct {
	// Given are the flags of 'gengap measure', which replace the runs' own.
	Given settings.Values
	// Again takes the measures also of runs that have them.
	Again bool
}

// values leaves out the stoppers, which may watch a measure that is not asked for now.
func (m *Measuring) values(e entry) settings.Values {
	values := e.values()
	maps.DeleteFunc(values, func(name string, _ settings.Value) bool {
		f, _ := settings.Find(name) // Parse refuses one that is not known
		return f.Group == settings.Stopping || name == "measure" || name == "keep-trajectory"
	})
	return merged(values, m.Given)
}

func (m *Measuring) lacking(t *trial, r Run) []wantedMeasure {
	if m.Again {
		return slices.Clone(t.wants)
	}
	return t.lacking(r)
}

// PrepareMeasuring is Prepare for measures of the finished runs in a folder.
func PrepareMeasuring(ctx context.Context, f Folder, program Program, only Measuring) (*Plan, error) {
	m, err := f.manifest()
	if err != nil {
		return nil, err
	}
	p, c := &Plan{Folder: f, Runs: len(m.Runs), manifest: m, only: &only}, m.checker(f, program)
	if moved, given := only.Given["data"]; given && !isNamedSet(moved.Texts[0]) {
		path, err := filepath.Abs(moved.Texts[0]) // the runs' own paths start from elsewhere
		if err != nil {
			return nil, err
		}
		only.Given = merged(only.Given, settings.Values{"data": {Texts: []string{path}}})
	}
	finished := 0
	for i, e := range m.Runs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress.Report(ctx, i, len(m.Runs))
		r, values := f.readRun(e.ID), only.values(e)
		if r.Status != Finished {
			continue
		}
		finished++
		t, err := c.check(ctx, withActualLength(values, r), string(f))
		if err != nil {
			return nil, p.blame(e.values(), err)
		}
		if len(only.lacking(t, r)) > 0 {
			p.add(e.ID, merged(e.values(), only.Given), t, Measure)
		}
	}
	if finished == 0 {
		return nil, fault.Inputf("no run of %s has finished", f)
	}
	if finished < p.Runs {
		p.note(fmt.Sprintf("Only %d of the %d runs have finished, and the others are not measured.", finished, p.Runs))
	}
	return p, nil
}

// withActualLength gives settings the length that their run turned out to have.
func withActualLength(values settings.Values, r Run) settings.Values {
	values["steps"] = settings.Value{Texts: []string{fmt.Sprint(max(r.Steps, 1))}}
	return values
}

// AnswersFor reports whether a failure of a run counts as the plan's. In a plan that only measures, that is so for the runs it measures.
func (p *Plan) AnswersFor(id string) bool {
	return p.only == nil || slices.ContainsFunc(p.Missing, func(t Task) bool { return t.ID == id })
}
