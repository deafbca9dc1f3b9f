package run_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
)

// firstWeight reads θ₀.
type firstWeight struct{}

func (firstWeight) Name() string { return "first_weight" }
func (firstWeight) Measure(_ context.Context, v measures.View) ([]measures.Value, error) {
	return []measures.Value{{Key: "first_weight", Number: float64(flat(v.Initial().Weights())[0])}}, nil
}

var damages = map[string]func(content []byte) []byte{
	"emptied":  func([]byte) []byte { return nil },
	"cut":      func(content []byte) []byte { return content[:len(content)*2/3] },
	"one flip": func(content []byte) []byte { content[len(content)/2] ^= 0x40; return content },
}

func copyOf(t *testing.T, dir string) string {
	to := filepath.Join(t.TempDir(), "run")
	check(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

func filesIn(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && name != "lock" {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// With any file but the header damaged, a run opens as it was or not at all, and Train gives the unbroken result.
func TestNoDamageToAFileChangesTheResult(t *testing.T) {
	c := small()
	c.Steps, c.CheckpointEvery, c.KeepTrajectory = 24, 8, true
	hs := []hooks.Hook{hooks.Measure(hooks.EverySteps(5), calls{}, firstWeight{}, span{Size: 11})}
	later := []measures.Measure{trajectory.StepLength{Window: 11}, firstWeight{}}
	for name, start := range map[string]struct {
		gengap.Init
		killedAt int
	}{
		"finished": {}, "killed": {killedAt: 19}, "finished, from an adversarial start": {Init: gengap.Init{Adversarial: &gengap.Adversarial{Steps: 3}}},
	} {
		c.Init = start.Init
		want, whole := breakAt(t, 0, false, inFolder(t, c), hs...), inFolder(t, c)
		wantLater := must(must(gengap.Open(t.Context(), copyOf(t, want.Config.Dir))).Measure(t.Context(), later...))
		if breakAt(t, start.killedAt, true, whole, hs...); start.killedAt > 0 {
			check(t, os.Remove(filepath.Join(whole.Dir, "end.msgpack")))
		}
		for _, file := range filesIn(whole.Dir) {
			for how, damage := range damages {
				if file == "run.msgpack" || (start.Adversarial != nil || testing.Short()) && how != "cut" {
					continue
				}
				t.Run(name+"/"+file+"/"+how, func(t *testing.T) {
					c := whole
					c.Dir = copyOf(t, whole.Dir)
					path := filepath.Join(c.Dir, file)
					check(t, os.WriteFile(path, damage(must(os.ReadFile(path))), 0o666))
					switch opened, err := gengap.Open(t.Context(), c.Dir); {
					case err != nil && start.killedAt == 0 && (file == "log.msgpack" || file == "end.msgpack"):
						wantError(t, err, gengap.ErrInput, file, "damaged", "gengap resume")
					case err != nil:
						t.Fatal(err)
					case opened.Step > opened.Steps:
						t.Errorf("it has the weights of step %d, and a log up to %d", opened.Step, opened.Steps)
					}
					got := breakAt(t, 0, false, c, hs...)
					same(t, "weights and log", []any{bitsOf(t, got), got.BatchLosses(), got.History()}, []any{bitsOf(t, want), want.BatchLosses(), want.History()})
					same(t, "later measures", must(must(gengap.Open(t.Context(), c.Dir)).Measure(t.Context(), later...)), wantLater)
				})
			}
		}
	}
}

func TestMendingKeepsWhatItReplaces(t *testing.T) {
	c := inFolder(t, plain())
	f := store.Folder(c.Dir)
	must(train(t, c).Measure(t.Context(), calls{}))
	end, log := must(os.ReadFile(f.Path("end.msgpack"))), damages["one flip"](must(os.ReadFile(f.Path("log.msgpack"))))
	check(t, os.WriteFile(f.Path("log.msgpack"), log, 0o666))
	if notes := strings.Join(train(t, c).Notes, " "); !strings.Contains(notes, "must be taken again") || !strings.Contains(notes, "from step 0") {
		t.Errorf("notes: %s", notes)
	}
	aside := must(os.ReadFile(must(filepath.Glob(f.Path("log-from-byte-*.damaged")))[0]))
	same(t, "the copies", []any{must(os.ReadFile(f.Path("end.damaged"))), aside, len(aside) > len(log)/2}, []any{end, log[len(log)-len(aside):], true})
}

func TestWithNoCheckpointLeftARunBeginsAgain(t *testing.T) {
	c := inFolder(t, small())
	want := breakAt(t, 0, false, small())
	breakAt(t, 30, false, c)
	for _, path := range must(filepath.Glob(filepath.Join(c.Dir, "checkpoints", "*"))) {
		check(t, os.Truncate(path, 9))
	}
	same(t, "the step of its weights", must(gengap.Open(t.Context(), c.Dir)).Step, 0)
	got := breakAt(t, 0, false, c)
	if sameRun(t, got, want); len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "Began again") {
		t.Errorf("notes: %q", got.Notes)
	}
}

func TestADamagedHeaderIsNeverWrittenOver(t *testing.T) {
	c := inFolder(t, plain())
	train(t, c)
	check(t, os.Truncate(filepath.Join(c.Dir, "run.msgpack"), 100))
	_, err := gengap.Train(t.Context(), c)
	_, err2 := gengap.Open(t.Context(), c.Dir)
	for _, err := range []error{err, err2} {
		wantError(t, err, gengap.ErrInput, "run.msgpack", "damaged", "put back a copy")
	}
}

func TestAKilledWritersLitterIsRemoved(t *testing.T) {
	c := inFolder(t, plain())
	res := train(t, c)
	want := filesIn(c.Dir)
	for _, name := range []string{"window-ABCDEFGHIJKLMNOPQRSTUVWXYZ.scratch", "trajectory.npy.ABCDEFGH.partial", "checkpoints/step-000000070.msgpack.ABCDEFGH.partial"} {
		check(t, os.WriteFile(filepath.Join(c.Dir, name), nil, 0o666))
	}
	must(res.Measure(t.Context(), calls{}))
	same(t, "files", filesIn(c.Dir), want)
}

func TestALongLogIsReadAsItWasWritten(t *testing.T) {
	c := inFolder(t, plain())
	c.Steps = 4
	many := everyStep(func(e hooks.Event) error {
		for i := range 9000 {
			e.Record(measures.Value{Key: "k" + string(rune('A'+i)), Number: float64(i * e.Step()), StdErr: float64(i % 3)})
		}
		return nil
	})
	want, got := train(t, c, many).History(), must(gengap.Open(t.Context(), c.Dir)).History()
	if len(got) != len(want) || len(want) < 36000 {
		t.Fatalf("%d values of %d came back", len(got), len(want))
	}
	for i, r := range got {
		if w := want[i]; r.Key != w.Key || r.Step != w.Step || r.Number != w.Number || r.StdErr != w.StdErr {
			t.Fatalf("got %+v, want %+v", r, w)
		}
	}
}
