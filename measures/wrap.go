package measures

import (
	"context"
	"errors"
	"strings"
)

// As gives a measure another name, so that it can be taken twice with
// different options: under the name "short", ph_dim/loss becomes short/loss.
func As(name string, m Measure) Measure { return renamed{As: name, Inner: m} }

type renamed struct {
	As    string
	Inner Measure
}

func (r renamed) Name() string { return r.As }

// Unwrap returns the measure that was renamed.
func (r renamed) Unwrap() Measure { return r.Inner }

func (r renamed) key(inner string) string { return r.As + strings.TrimPrefix(inner, r.Inner.Name()) }

func (r renamed) keys(inner []string) []string {
	keys := make([]string, len(inner))
	for i, key := range inner {
		keys[i] = r.key(key)
	}
	return keys
}

func (r renamed) Plan(s Setup) (Plan, error) {
	plan, err := PlanOf(r.Inner, s)
	plan.Keys = r.keys(plan.Keys)
	if plan.Abridged != nil {
		plan.Abridged = As(r.As, plan.Abridged)
	}
	return plan, err
}

func (r renamed) Measure(ctx context.Context, v View) ([]Value, error) {
	inner, err := r.Inner.Measure(ctx, v)
	values := make([]Value, len(inner))
	for i, value := range inner {
		value.Key = r.key(value.Key)
		values[i] = value
	}
	return values, err
}

// IfApplicable returns a measure that is left out, with a note, where m would
// be refused as not applicable. Presets are made of these.
func IfApplicable(m Measure) Measure { return optional{Inner: m} }

// IfAffordable is IfApplicable, and also leaves m out if its window is longer than the run, or
// if its plan is beyond a modest budget: 1 GB of memory, and 3·10¹¹ multiplications or a twentieth
// of the training's. If m is an [Abridger] whose headline is within the budget, that is taken alone,
// and its note says so. The default preset is made of these.
//
// It never shortens a window or takes fewer rows, as the value could then not be compared
// with those of other runs.
func IfAffordable(m Measure) Measure { return optional{Inner: m, Modest: true} }

type optional struct {
	Inner  Measure
	Modest bool
}

func (o optional) Name() string { return o.Inner.Name() }

func (o optional) Plan(s Setup) (Plan, error) {
	plan, err := PlanOf(o.Inner, s)
	if errors.Is(err, ErrNotApplicable) {
		return Plan{Skip: err.Error()}, nil
	}
	if err == nil && o.Modest && plan.Skip == "" {
		return withinBudget(o.Inner, plan, s)
	}
	return plan, err
}

func (o optional) Measure(ctx context.Context, v View) ([]Value, error) {
	return o.Inner.Measure(ctx, v)
}
