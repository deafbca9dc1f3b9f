package measures

import (
	"context"
	"fmt"
	"strings"
)

// On takes a measure on held-out rows in the place of the training rows: "validation", "test", or the name of
// further test rows. Its keys say so, as in margin_on_test/median, and so does each value's Reads.
//
// Any bound among its values is undefined, since its theorem is about the training rows. So is a
// measure that reads no rows, or that trains.
func On(rows string, m Measure) Measure { return heldOut{On: rows, Inner: m} }

type heldOut struct {
	On    string
	Inner Measure
}

const (
	onValidation = "_on_" + string(ValidationRows)
	onTest       = "_on_" + string(TestRows)
)

// CutOn undoes what [On] does to a name. The rows are "" for a name that it did not make.
func CutOn(name string) (inner, rows string) {
	if inner, rows, ok := strings.Cut(name, onTest+"_"); ok {
		return inner, rows
	}
	for _, suffix := range []string{onValidation, onTest} {
		if inner, ok := strings.CutSuffix(name, suffix); ok {
			return inner, strings.TrimPrefix(suffix, "_on_")
		}
	}
	return name, ""
}

func (h heldOut) Name() string {
	switch Split(h.On) {
	case ValidationRows:
		return h.Inner.Name() + onValidation
	case TestRows:
		return h.Inner.Name() + onTest
	}
	return h.Inner.Name() + onTest + "_" + h.On
}

// Unwrap returns the measure that is taken on other rows.
func (h heldOut) Unwrap() Measure { return h.Inner }

func (h heldOut) renamed() renamed { return renamed{As: h.Name(), Inner: h.Inner} }

func (h heldOut) Plan(s Setup) (plan Plan, err error) {
	if s.Data != nil {
		if s.Data, err = s.Data.HeldOut(h.On); err != nil {
			return plan, err
		}
	}
	if plan, err = PlanOf(h.Inner, s); err != nil {
		return plan, fmt.Errorf("with held-out rows in the place of the training rows, and no others: %w", err)
	}
	if len(plan.Windows) > 0 {
		return Plan{}, NotApplicable("%v", ErrHeldOut)
	}
	plan.On, plan.Keys = h.On, h.renamed().keys(plan.Keys)
	if plan.Abridged != nil {
		plan.Abridged = On(h.On, plan.Abridged)
	}
	return plan, nil
}

func (h heldOut) Measure(ctx context.Context, v View) ([]Value, error) {
	v, err := v.On(h.On)
	if err != nil {
		return nil, err
	}
	values, err := h.renamed().Measure(ctx, v)
	for i, value := range values {
		if value.Kind == Certificate || value.Kind == BoundTerm {
			values[i] = Value{Key: value.Key, Undefined: "a bound needs the training rows, and these are held out"}
		}
	}
	return values, err
}

// ErrHeldOut is the reason that a view of held-out rows gives for showing no training. It matches ErrUndefined.
var ErrHeldOut = Undefined("it reads the course of training, or trains, so it cannot be taken on held-out rows")
