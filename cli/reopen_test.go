package cli

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/nn"
)

// longRun has state of every kind, a window across step 30, and extras.
const longRun = "train --json --model mine --train-rows 50 --batch 8 --optim adam --noise gaussian:sigma=0.001 --steps 60 " +
	"--checkpoint-every 20 --measure probe:offset=0.5@10 --measure ph_dim:window=50 --out "

// wantUnbroken compares a resumed run with one that was never interrupted.
func wantUnbroken(t *testing.T, resumed reply, dir string) {
	t.Helper()
	want, got := decode[outcome](t, succeed(t, longRun+"whole", ownExtras...)), decode[outcome](t, resumed)
	if want.Dir, want.Report = dir, filepath.Join(dir, "report.html"); want.Values["ph_dim/euclidean"] == nil || *want.Values["probe"] != 60.5 {
		t.Fatalf("the unbroken run gave %+v", want)
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(outcome{})); diff != "" {
		t.Errorf("(-unbroken +resumed):\n%s", diff)
	}
	for what, suffix := range map[string]string{"weights": ".safetensors", "metrics": ".csv", "trajectory": ".npy"} {
		if exported(t, dir, what, suffix, ownExtras...) != exported(t, "whole", what, suffix, ownExtras...) {
			t.Errorf("the export %s differs", what)
		}
	}
}

// cancelledAt returns a context that ends when the probe is taken at a step.
func cancelledAt(t *testing.T, last int) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	former := onProbe
	t.Cleanup(func() { onProbe = former })
	onProbe = func(_ context.Context, step int) error {
		if step == last {
			cancel()
		}
		return nil
	}
	return ctx
}

func TestStoppingOnPersistenceSurvivesAResume(t *testing.T) {
	t.Chdir(t.TempDir())
	// No rise is as large as 1, so the first check after the burn-in stays the best.
	const line = "train --json --train-rows 50 --batch 10 --persistence-patience 4:burn-in=2,change=1 --measure probe@1 --out "
	if r := call(cancelledAt(t, 22), line+"run", ownExtras...); r.status != statusInterrupted {
		t.Fatalf("got %+v", r)
	}
	got, want := decode[outcome](t, succeed(t, "resume run --json", ownExtras...)), decode[outcome](t, succeed(t, line+"whole", ownExtras...))
	if got.Reason != hooks.Stopped || got.Step != 10 || got.Steps != 30 || got.Values["neural_persistence"] == nil || !cmp.Equal(got.keyed, want.keyed) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestInterruptedAndResumedEqualsUnbroken(t *testing.T) {
	t.Chdir(t.TempDir())
	r := call(cancelledAt(t, 30), longRun+"run", ownExtras...)
	if o := decode[outcome](t, r); r.status != statusInterrupted || o.Reason != hooks.Interrupted || o.Steps != 30 {
		t.Fatalf("got status %d and %+v", r.status, o)
	}
	wantText(t, r.stderr, "gengap: interrupted at step 30; carry on with: gengap resume run")
	call(t.Context(), "measure run", ownExtras...).wantFailure(t, statusBadInput, "gengap resume run")
	wantText(t, succeed(t, "export run weights w.safetensors", ownExtras...).stderr, "did not finish", "step 30")
	wantUnbroken(t, succeed(t, "resume run --json --threads 1", ownExtras...), "run")
}

func TestMeasuringLaterEqualsMeasuringThen(t *testing.T) {
	t.Chdir(t.TempDir())
	const train, ms = "train --json --steps 40 --model mlp:8 ", " --measure ph_dim:window=30,as=short --measure tangent_sensitivity:rows=9"
	then := decode[outcome](t, succeed(t, train+ms))
	succeed(t, train+"--measure none --out run")
	later := decode[outcome](t, succeed(t, "measure run --json"+ms))
	kept := decode[outcome](t, succeed(t, "resume run --json"))
	if then.Values["short/euclidean"] == nil || !cmp.Equal(then.Values, later.Values) || !cmp.Equal(then.Values, kept.Values) {
		t.Errorf("then %+v\nlater %+v\nkept %+v", then, later, kept)
	}
	call(t.Context(), "measure run --measure ph_dim:window=30 --memory 1kB").wantFailure(t, statusBadInput, "--memory")
}

type ownHook struct{}

func (ownHook) On(context.Context, hooks.Event) error { return nil }

func TestWhatTheCommandDoesNotKnowIsRefusedByName(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for dir, r := range map[string]struct {
		model nn.Layer
		hook  hooks.Hook
		name  string
	}{
		"hook":    {nil, ownHook{}, "cli.ownHook"},
		"layer":   {nn.Sequential{block{8}, nn.Dense{}}, hooks.Until{}, "cli.block"},
		"measure": {nil, hooks.Measure(hooks.AtEnd(), probe{}), "cli.probe"},
	} {
		if res, _ := gengap.Train(ctx, gengap.Config{Data: data.Digits(), Model: r.model, Steps: 3, Dir: dir}, r.hook); res == nil {
			t.Fatalf("the run with a %s did not begin", dir)
		}
		call(t.Context(), "resume "+dir).wantFailure(t, statusBadInput, r.name+" is not known")
	}
	wantText(t, succeed(t, "resume layer", ownExtras...).stdout, "Trained mine on digits for 3 steps")
	wantText(t, succeed(t, "resume measure", ownExtras...).stdout, "The step. probe 3 measure")
	call(t.Context(), "train --model mine --dropout 0.5", ownExtras...).wantFailure(t, statusBadInput, "--dropout cannot vary")
}
