package run_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func digits(o data.Options) *data.Set { return must(data.Digits().With(o)) }

// small is a run with every source of state and randomness: 5 steps to an epoch, the last one short.
func small() gengap.Config {
	return gengap.Config{
		Data:      digits(data.Options{TrainRows: 70, TestRows: 30, Validation: 0.02}),
		Model:     models.MLP(12, 9).With(models.Options{BatchNorm: true, Dropout: 0.2}),
		Optimizer: optim.Adam{LR: 0.01}, Schedule: optim.Cosine{}, Clip: 2,
		Noise:   optim.Noise{Langevin: 0.001, Stable: 0.001, Alpha: 1.8},
		Augment: data.Augment{Crop: 1}, Batch: 16, Steps: 60, Threads: 1,
	}
}

// plain is a run of a ReLU MLP by plain SGD, with 5 steps to an epoch.
func plain() gengap.Config {
	return gengap.Config{Data: small().Data, Model: models.MLP(12), Batch: 16, Steps: 60, Threads: 1}
}

func train(t *testing.T, c gengap.Config, hs ...hooks.Hook) *gengap.Result {
	t.Helper()
	res, err := gengap.Train(t.Context(), c, hs...)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func flat(tensors []measures.Tensor) (all []float32) {
	for _, t := range tensors {
		all = append(all, t.Floats()...)
	}
	return all
}

// bitsOf returns the bits of a result's weights and statistics.
func bitsOf(t *testing.T, res *gengap.Result) (bits []uint32) {
	t.Helper()
	if err := res.Inspect(func(v measures.View) error {
		for _, x := range flat(append(v.Weights(), v.Statistics()...)) {
			bits = append(bits, math.Float32bits(x))
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return bits
}

// inOrder sorts records by step and key, and leaves anything else as it is.
func inOrder(value any) any {
	records, ok := value.([]gengap.Record)
	if !ok {
		return value
	}
	return slices.SortedStableFunc(slices.Values(records), func(a, b gengap.Record) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Key, b.Key))
	})
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := testutil.Diff(inOrder(want), inOrder(got), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func sameRun(t *testing.T, got, want *gengap.Result) {
	t.Helper()
	same(t, "the end", []any{got.Reason, got.Steps, got.Step}, []any{want.Reason, want.Steps, want.Step})
	same(t, "weights", bitsOf(t, got), bitsOf(t, want))
	same(t, "batch losses", got.BatchLosses(), want.BatchLosses())
	same(t, "history", got.History(), want.History())
	same(t, "values", got.Values(), want.Values())
}

func wantError(t *testing.T, err, kind error, parts ...string) {
	t.Helper()
	if err == nil || (kind != nil && !errors.Is(err, kind)) {
		t.Fatalf("got error %v, want one of kind %v", err, kind)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error %q does not say %q", err, part)
		}
	}
}

func defined(t *testing.T, res *gengap.Result, key string) float64 {
	t.Helper()
	v := res.Value(key)
	if v.Undefined != "" {
		t.Fatalf("%s is undefined: %s", key, v.Undefined)
	}
	return v.Number
}

// everyStep returns a hook that calls f after each update.
func everyStep(f func(e hooks.Event) error) hooks.Hook {
	return hooks.Func(hooks.EverySteps(1), func(_ context.Context, e hooks.Event) error { return f(e) })
}

// custom is a measure made of a function.
type custom struct {
	name    string
	measure func(ctx context.Context, v measures.View) ([]measures.Value, error)
}

func (c custom) Name() string { return c.name }
func (c custom) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return c.measure(ctx, v)
}

// scripted is a measure that takes given values at steps 1, 2, ….
func scripted(name string, values ...float64) measures.Measure {
	return custom{name, func(_ context.Context, v measures.View) ([]measures.Value, error) {
		return []measures.Value{{Key: name, Number: values[v.Step()-1]}}, nil
	}}
}

// calls is a measure with state: how often it has been taken.
type calls struct{}

func (calls) Name() string { return "calls" }
func (calls) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	var n float64
	err := v.LoadState(&n)
	return []measures.Value{{Key: "calls", Number: n + 1}}, errors.Join(err, v.SaveState(n+1))
}
