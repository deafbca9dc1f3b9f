package sweep

import (
	"context"
	"fmt"
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
)

// A Program is what the runs' settings refer to.
type Program struct {
	Extras settings.Extras
	// Load loads data; by default it is data.Load.
	Load func(ctx context.Context, source string, o data.Options) (*data.Set, error)
}

// A checker turns settings into trials. It reads each source once.
type checker struct {
	Program
	places
	stored bool // the settings come from a sweep's folder, and not from a file
	sets   map[data.Recipe]*data.Set
}

// keptSets bounds the memory of a sweep over many subsets or corruptions.
const keptSets = 8

func (c *checker) data(ctx context.Context, recipe data.Recipe) (set *data.Set, err error) {
	if set = c.sets[recipe]; set != nil {
		return set, nil
	}
	for other, loaded := range c.sets {
		if other.Source == recipe.Source {
			set = loaded
		}
	}
	load := c.Load
	if loaded := set; loaded != nil {
		load = func(_ context.Context, _ string, o data.Options) (*data.Set, error) { return loaded.With(o) }
	} else if load == nil {
		load = data.Load
	}
	if c.stored {
		set, err = locate.Reload(ctx, load, recipe)
	} else {
		set, err = load(ctx, recipe.Source, recipe.Options)
	}
	if err != nil {
		return nil, err
	}
	if c.sets == nil || len(c.sets) == keptSets {
		c.sets = map[data.Recipe]*data.Set{}
	}
	c.sets[recipe] = set
	return set, nil
}

// A trial is a run whose settings have passed the checks that come before step 1.
type trial struct {
	settings *settings.Run
	config   gengap.Config // with its defaults filled in
	hooks    []hooks.Hook
	setup    measures.Setup
	wants    []wantedMeasure
	notes    []string
}

// A wantedMeasure is a measure that was asked for and applies to the run.
type wantedMeasure struct {
	measures.Plan
	measure measures.Measure
	options string // as the log has them
	when    hooks.Schedule
}

// origin is the measure's name before any as=.
func (w wantedMeasure) origin() string {
	if inner, ok := w.Options.(measures.Measure); ok {
		return inner.Name()
	}
	return w.measure.Name()
}

func (w wantedMeasure) variant() string { return variant(w.measure.Name(), w.origin(), w.options) }

func (w wantedMeasure) signature() string {
	return fmt.Sprintf("%s:%s@%d,%d", w.Keys[0], w.variant(), w.when.Steps, w.when.Epochs)
}

// check writes nothing. The disk that it asks about is that of dir.
func (c *checker) check(ctx context.Context, values settings.Values, dir string) (*trial, error) {
	r, err := settings.Parse(c.rebased(values), c.Extras)
	if err != nil {
		return nil, err
	}
	recipe := data.Recipe{Source: r.Source, Options: r.Data}
	set, err := c.data(ctx, recipe)
	if err != nil {
		return nil, err
	}
	t := &trial{settings: r, notes: r.Notes}
	t.config, t.hooks = r.On(set)
	if err := t.resolve(dir); err != nil {
		return nil, settings.InFlags(err)
	}
	c.sets[recipe] = t.config.Data // with any further test rows, which are then read once
	for _, request := range r.Measures {
		for _, m := range request.Measures {
			plan, err := measures.PlanOf(m, t.setup)
			if err != nil {
				return nil, err
			}
			if plan.Skip == "" {
				t.wants = append(t.wants, wantedMeasure{plan, m, spec.Options(plan.Options), request.When})
			} else {
				t.notes = append(t.notes, fmt.Sprintf("%s is left out: %s.", m.Name(), plan.Skip))
			}
		}
	}
	return t, nil
}

// resolve checks the run as Train would, fills in its defaults, and learns its setup.
func (t *trial) resolve(dir string) (err error) {
	c := t.config
	c.Dir = dir
	c.Threads = 1
	c.Progress = func(p gengap.Progress) { t.notes = append(t.notes, p.Note) }
	t.config, err = gengap.Check(c, append(slices.Clone(t.hooks), hooks.Measure(hooks.AtEnd(), setupProbe{&t.setup}))...)
	t.config.Threads = t.settings.Config.Threads // if that is 0, the worker chooses
	return err
}

// steps returns the most that the run can take.
func (t *trial) steps() int { return settings.MostSteps(t.config, t.setup) }

// A setupProbe is a measure that measures nothing, and only notes the Setup that all measures are planned with.
type setupProbe struct{ setup *measures.Setup }

func (setupProbe) Name() string { return "setup_probe" }

func (w setupProbe) Plan(s measures.Setup) (measures.Plan, error) {
	*w.setup = s
	return measures.Plan{Skip: "it measures nothing"}, nil
}

func (setupProbe) Measure(context.Context, measures.View) ([]measures.Value, error) { return nil, nil }
