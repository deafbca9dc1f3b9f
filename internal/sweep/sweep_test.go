package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/window"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func folder(t *testing.T) Folder { return Folder(t.TempDir()) }

// wantAsFresh compares a folder's results with those of a sweep that was done in one go.
func wantAsFresh(t *testing.T, f Folder, text string) {
	t.Helper()
	fresh := plan(t, folder(t), text)
	if _, err := fresh.Run(t.Context(), Local{Program: program()}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(columns(t, fresh.Folder), columns(t, f)); diff != "" {
		t.Error(diff)
	}
}

func TestARowIsWhatTrainGives(t *testing.T) {
	table := do(t, plan(t, folder(t), "measure = 'none'\nseeds = 2\ngrid.lr = [0.2, 2e-1]"), "train train")
	set, _ := data.Digits().With(data.Options{TrainRows: 64, TestRows: 64})
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: models.MLP(8), Steps: 12, Optimizer: optim.SGD{LR: 0.2}, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if r := table.Runs[1]; table.Label(r) != "seed=1" || r.Values["test_loss"].Number != res.Value("test_loss").Number {
		t.Errorf("got %+v, want %v", r, res.Values())
	}
}

func TestASeedIsFinishedBeforeTheNextIsBegun(t *testing.T) {
	f := folder(t)
	do(t, plan(t, f, "measure = 'none'\nseeds = 1\ngrid.lr = [0.1]"), "train")
	var got []string
	for _, task := range plan(t, f, "measure = 'none'\nseeds = 2\ngrid.lr = [0.1, 0.2]").Missing {
		got = append(got, task.Label)
	}
	if diff := cmp.Diff([]string{"lr=0.2 seed=0", "lr=0.1 seed=1", "lr=0.2 seed=1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWhatIsMissingIsDone(t *testing.T) {
	f := folder(t)
	do(t, plan(t, f, "measure = 'path_norm'\ngrid.lr = [0.1, 1e30]"), "train train")
	do(t, plan(t, f, "measure = 'path_norm'\nthreads = 1\ngrid.lr = [1e30, 1e-1]"), "")
	for _, stage := range []struct{ measures, needs string }{
		{"'path_norm'", "train"},
		{"'step_length:window=5', 'path_norm'", "measure measure"},
		{"'step_length:window=6', 'path_norm'", "measure measure"},
		{"'step_length:window=6,metric=euclidean', 'path_norm', 'calls'", "measure measure"},
		{"'step_length:window=6', 'path_norm', 'calls@4'", "retrain retrain"}, // taken once, at the end, it would give 1
		{"'step_length:window=6', 'path_norm', 'calls@4'", ""},
	} {
		text := "measure = [" + stage.measures + "]\ngrid.lr = [0.2, 0.1, 1e30]"
		do(t, plan(t, f, text), stage.needs)
		wantAsFresh(t, f, text)
	}
	if c := columns(t, f); c["calls"] != "3;3;" || c["status"] != "finished;finished;diverged" || !strings.Contains(c["reason"], ";;at step") {
		t.Errorf("got %q", c)
	}
	if p := plan(t, f, "measure = 'none'\ngrid.lr = [0.2]"); len(do(t, p, "").Runs) != 1 || !strings.Contains(p.Notes[0], "(2)") {
		t.Errorf("a smaller sweep has the notes %q", p.Notes)
	}
}

func TestAnInterruptedRunGainsAMeasure(t *testing.T) {
	f := folder(t)
	ctx, cancel := context.WithCancel(t.Context())
	onCall = func(int) { cancel() }
	defer func() { onCall = func(int) {} }()
	table, err := plan(t, f, "measure = 'calls@4'\nseeds = 2").Run(ctx, Local{Program: program()})
	if !errors.Is(err, context.Canceled) || columns(t, f)["status"] != "interrupted;pending" || len(table.Keys) > 0 {
		t.Fatal(err, table)
	}
	const grown = "measure = ['step_length:window=11', 'calls@4']\nseeds = 2"
	do(t, plan(t, f, grown), "resume train")
	wantAsFresh(t, f, grown)
}

func TestFailuresAreRowsAndAreTriedAgain(t *testing.T) {
	f := folder(t)
	const grid = "\ngrid.batch = [8, 16]"
	do(t, plan(t, f, "measure = 'calls:batch=8'"+grid), "train train")
	if c := columns(t, f); c["status"] != "failed;finished" || c["reason"] != "at step 12: measure calls: =it broke;" || c["gap"][0] != ';' {
		t.Errorf("got %q", c)
	}
	do(t, plan(t, f, "measure = 'calls:batch=8'"+grid), "resume")
	do(t, plan(t, f, "measure = 'none'"+grid), "retrain")

	do(t, plan(t, f, "measure = 'calls:batch=16'"+grid), "measure measure")
	c := columns(t, f)
	if c["status"] != "finished;finished" || c["reason"] != ";measure calls: =it broke" || c["calls[batch=16]"] != "1;" || c["calls[batch=8]"] != ";1" {
		t.Errorf("got %q", c)
	}
	if do(t, plan(t, f, "measure = 'none'"+grid), "measure"); columns(t, f)["reason"] != ";" {
		t.Error("the reason outlived its measure")
	}
}

func TestTextStaysText(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("=1+1.csv", []byte("x,@y\n1,1.5\n2,2.5\n3,3.25\n4,4.5\n5,5.75\n6,6.5\n7,7.25\n8,8.5\n9,9.5\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	text := "measure = 'calls:as=batch,batch=2,act=undefined,offset=-3'\n[grid]\ndata = '=1+1.csv'\ntarget = '@y'\nbatch = [2, 3]"
	p, err := Prepare(t.Context(), parse(t, text), "out", program())
	if err != nil {
		t.Fatal(err)
	}
	release, err := p.Begin("")
	if err = errors.Join(err, release()); err != nil {
		t.Fatal(err)
	}
	out, _ := os.Getwd()
	t.Chdir(t.TempDir()) // the data's path is relative to where the sweep began
	if p, err = Reopen(t.Context(), Folder(out+"/out"), program(), nil); err != nil {
		t.Fatal(err)
	}
	do(t, p, "train train")
	c := columns(t, p.Folder)
	if c["data"] != "'=1+1.csv;'=1+1.csv" || c["target"] != "'@y;'@y" || c["batch"] != "2;3" ||
		c["batch[calls:batch=2,act=undefined,offset=-3]"] != ";-2" || c["undefined"] != `batch: no, "never";` {
		t.Errorf("got %q", c)
	}
}

func TestEveryRunIsCheckedFirst(t *testing.T) {
	for text, want := range map[string]string{
		"grid.lr = [0.1, -1]":                                                 `line 6: lr = "-1"`,
		"momentum = 0.9\ngrid.optim = ['sgd', 'adam']":                        "(in the run optim=adam)",
		"grid.crop = [1, 8]":                                                  "cannot be shifted by 8",
		"grid.until = ['none', 'tran_loss<=1']":                               "--until: this run has no key",
		"batch-norm = true\ngrid.batch = [2, 1]":                              "at least 2 rows",
		"grid.noise = ['stable:alpha=2,sigma=1,fc9=1']":                       "fc9",
		"grid.init = ['he', 'gone.safetensors']":                              "gone.safetensors",
		"measure = 'ph_dim:window=1000000'\nseeds = 1":                        "memory",
		"[[runs]]\nmeasure = 'margin'\n[[runs]]\nlr = 0.05\nmeasure = 'none'": "other measures",
	} {
		f := Folder(t.TempDir() + "/out")
		if _, err := Prepare(t.Context(), parse(t, small+text), f, program()); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) || exists(string(f)) {
			t.Errorf("%q gives %v, want %q and no folder", text, err, want)
		}
	}
}

func TestAnothersFolderIsLeftAlone(t *testing.T) {
	for _, name := range []string{resultsFile, manifestFile} {
		f := folder(t)
		if err := os.WriteFile(f.Path(name), []byte("{}"), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Prepare(t.Context(), parse(t, "seeds = 1"), f, program()); !errors.Is(err, fault.ErrInput) {
			t.Errorf("a folder with a %s of its own gives %v", name, err)
		}
	}
}

func TestWorkersShareAFolder(t *testing.T) {
	const text = "measure = 'calls'\nseeds = 4"
	p := plan(t, folder(t), text)
	release, err := p.Begin("")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := plan(t, p.Folder, "seeds = 1").Run(t.Context(), Local{}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second sweep gives %v", err)
	}
	var taken atomic.Int32
	onCall = func(int) { taken.Add(1) }
	defer func() { onCall = func(int) {} }()
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			w := &Worker{Folder: p.Folder, Program: program(), Threads: 1}
			for _, task := range p.Missing {
				_, err := w.Do(t.Context(), task.ID)
				if _, err2 := p.Folder.Collect(t.Context()); err != nil || err2 != nil {
					t.Error(err, err2)
				}
			}
		})
	}
	if workers.Wait(); release() != nil || taken.Load() != 4 {
		t.Errorf("4 runs were measured %d times", taken.Load())
	}
	wantAsFresh(t, p.Folder, text)
}

func TestAWorkerThatDiesIsARow(t *testing.T) {
	t.Setenv(workerMode, "1")
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := plan(t, folder(t), "measure = 'calls:batch=8,act=exit'\ngrid.batch = [4, 8, 16]")
	var last Event
	if _, err := p.Run(t.Context(), Local{Executable: executable, Watch: func(e Event) { last = e }}); err != nil {
		t.Fatal(err)
	}
	c := columns(t, p.Folder)
	if c["status"] != "finished;failed;finished" || c["reason"] != ";its worker ended (exit status 3): last words;" || last.Fraction != 1 {
		t.Errorf("got %q after %+v", c, last)
	}
	t.Setenv(inWorker, "1")
	if _, err := p.Run(t.Context(), Local{Executable: executable}); err == nil || !strings.Contains(err.Error(), "cannot start workers") {
		t.Errorf("a sweep within a worker gives %v", err)
	}
}

func TestMeasuringASweep(t *testing.T) {
	f := folder(t)
	const grid = "\nuntil = 'calls>=2@3'\ngrid.lr = [0.1, 1e30]"
	do(t, plan(t, f, "measure = 'calls'"+grid), "train train")
	only := Measuring{Given: settings.Values{"measure": {Texts: []string{"step_length:window=4"}}}}
	for i, needs := range []string{"measure", "", "measure"} {
		only.Again = i == 2
		p, err := PrepareMeasuring(t.Context(), f, program(), only)
		if err != nil {
			t.Fatal(err)
		}
		do(t, p, needs)
	}
	wantAsFresh(t, f, "measure = ['calls', 'step_length:window=4']"+grid)
}

// estimated does a sweep of one run, and returns its plan and the bytes of the run.
func estimated(t *testing.T, text string) (p *Plan, used int64) {
	t.Helper()
	p, err := Prepare(t.Context(), parse(t, text), folder(t), program())
	if err != nil {
		t.Fatal(err)
	}
	dir := do(t, p, "train").Runs[0].Dir
	for _, sub := range []string{dir, dir + "/checkpoints"} {
		files, _ := os.ReadDir(sub)
		for _, file := range files {
			info, _ := file.Info()
			used += info.Size()
		}
	}
	return p, used
}

func TestTheDiskHasRoomForDetails(t *testing.T) {
	p, used := estimated(t, "model = 'mlp:48,48'\nsteps = 6\ncheckpoint-every = 1\ntrain-rows = 40\nmeasure = 'activation_regions'\nseeds = 1\n")
	if p.Disk.Kept < used {
		t.Errorf("the run takes %d bytes, and the estimate is %+v", used, p.Disk)
	}
}

func TestTheDiskIsEstimatedFromAbove(t *testing.T) {
	text := "model = 'mlp:300'\noptim = 'adam'\nsteps = 20\ncheckpoint-every = 2\nkeep-trajectory = true\nmeasure = 'step_length:window=10'\nseeds = 1\n"
	p, used := estimated(t, text)
	var err error
	if p.Disk.Kept < used || p.Disk.Kept > used+used/10 || p.Disk.Scratch != 0 {
		t.Errorf("the run takes %d bytes, and the estimate is %+v", used, p.Disk)
	}
	const weights = 4 * (65*300 + 301*10)
	if p, err = Prepare(t.Context(), parse(t, text+fmt.Sprintf("memory = '%gMB'", float64(window.Workspace(10, weights/4)+5*weights)/1e6)), folder(t), program()); err == nil && p.Disk.Scratch != 10*weights {
		err = fmt.Errorf("a window that spills has the estimate %+v", p.Disk)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestANameThatMovesToAnotherMeasureIsTakenAgain(t *testing.T) {
	f := folder(t)
	do(t, plan(t, f, "measure = 'param_norm:as=size'\nseeds = 1"), "train")
	const moved = "measure = 'params:as=size'\nseeds = 1"
	r := do(t, plan(t, f, moved), "measure").Runs[0]
	if wantAsFresh(t, f, moved); r.Origin("size") != "params" || r.Origin("gap") != "gap" {
		t.Errorf("the names are %q", r.Renamed)
	}
	do(t, plan(t, f, moved), "")
}

func TestANewerFormatIsNotOverwritten(t *testing.T) {
	f := folder(t)
	if err := errors.Join(os.Mkdir(f.Path(stateDir), 0o777), writeJSON(f.Path(manifestFile), manifest{Format: format + 1})); err != nil {
		t.Fatal(err)
	}
	if _, err := Prepare(t.Context(), parse(t, "seeds = 1"), f, program()); err == nil || !strings.Contains(err.Error(), "use a newer one") {
		t.Errorf("got %v", err)
	}
}

// A kill can fall between the end of a run and the memo of it.
func TestAnEndThatWasNotNotedGivesTheSameRow(t *testing.T) {
	f := folder(t)
	const text = "measure = ['calls@4', 'path_norm:as=size']\ngrid.lr = [0.1, 1e30]"
	for _, r := range do(t, plan(t, f, text), "train train").Runs {
		m := f.memo(r.ID)
		if m.Status, m.Error = "", ""; f.writeMemo(r.ID, m) != nil {
			t.Fatal("the memo cannot be written")
		}
	}
	do(t, plan(t, f, text), "resume")
	wantAsFresh(t, f, text)
}

func TestALaterSweepLosesNoRowOfAnEarlierOne(t *testing.T) {
	const first, second = "measure = 'none'\ngrid.lr = [0.1, 0.2]", "measure = 'none'\nbatch = 8\ngrid.lr = [0.1, 0.2]"
	f := Folder(filepath.Join(t.TempDir(), "grid"))
	do(t, plan(t, f, first), "train train")
	table := contentOf(t, f.Results())

	beside := func(text string) *Plan {
		p, err := PrepareBeside(t.Context(), parse(t, small+text), f, program())
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	if do(t, beside(second), "train train"); contentOf(t, f.Results()) != table || columns(t, f+"-2")["lr"] != "0.1;0.2" {
		t.Error("a sweep with other runs should take a folder of its own")
	}
	if again, grown := beside(second), beside("seeds = 2\n"+first); again.Folder != f+"-2" || grown.Folder != f {
		t.Errorf("sweeps that lose no run went to %s and %s", again.Folder, grown.Folder)
	}

	if do(t, plan(t, f, second), "train train"); contentOf(t, f.Path("results-1.csv")) != table || contentOf(t, f.Results()) == table {
		t.Error("in a folder of the user's choice, the earlier table should be kept under a number")
	}
}
