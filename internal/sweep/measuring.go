package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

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
	return m.over(values)
}

// over returns a run's values with the given ones. Further test rows join the run's own, and replace those of their names.
func (m *Measuring) over(values settings.Values) settings.Values {
	both, given := merged(values, m.Given), m.Given["also-test"].Texts
	if len(given) > 0 {
		own := slices.DeleteFunc(slices.Clone(values["also-test"].Texts), func(text string) bool {
			name, _, _ := strings.Cut(text, "=")
			return slices.ContainsFunc(given, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		})
		both["also-test"] = settings.Value{Texts: append(own, given...)}
	}
	return both
}

func (m *Measuring) lacking(t *trial, r Run, known memo) []wantedMeasure {
	return slices.DeleteFunc(slices.Clone(t.wants), func(w wantedMeasure) bool { return !m.Again && w.takenOf(r) && known.hasCourse(w) })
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
	if tests, given := only.Given["also-test"]; given {
		only.Given = merged(only.Given, settings.Values{"also-test": withSources(tests, func(path string) string {
			full, _ := filepath.Abs(path) // without a working folder, it is found missing later
			return cmp.Or(full, path)
		})})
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
		if len(only.lacking(t, r, f.memo(e.ID)))+len(t.untested(r)) > 0 {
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
