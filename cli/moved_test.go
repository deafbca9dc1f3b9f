package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/run/store"
)

// inProject goes to an empty folder that is far enough down for the places above a run to be within the test's own.
func inProject(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "1", "2", "3", "4", "project")
	if err := os.MkdirAll(filepath.Join(dir, "tables"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("GENGAP_DATA", t.TempDir())
}

func move(t *testing.T, from, to string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil || os.Rename(from, to) != nil {
		t.Fatalf("cannot move %s to %s", from, to)
	}
}

var reopenings = []string{"resume run", "measure run", "export run metrics m.csv"}

func TestDataThatHasMovedIsFound(t *testing.T) {
	inProject(t)
	write(t, "old.csv", table)
	succeed(t, "train --data old.csv --target x --task regress --data-seed 3 --out run")
	move(t, "old.csv", "../old.csv")
	write(t, "old.csv", strings.Replace(table, "4.5", "4.6", 1))
	for _, line := range reopenings {
		wantText(t, succeed(t, line).stderr, "not where it was", filepath.Join("4", "old.csv"))
	}
	if res, err := gengap.Open(t.Context(), "run"); err != nil || !strings.HasSuffix(res.Config.Data.Recipe().Source, filepath.Join("4", "old.csv")) {
		t.Errorf("the library did not find it: %v", err)
	}

	move(t, "../old.csv", "far/a/b/new.csv")
	for _, line := range reopenings {
		call(t.Context(), line).wantFailure(t, statusBadInput, "old.csv is not the data")
		call(t.Context(), line+" --data old.csv").wantFailure(t, statusBadInput, "is not the data")
		succeed(t, line+" --data far/a/b/new.csv")
	}
	move(t, "old.csv", "other.csv")
	call(t.Context(), "resume run").wantFailure(t, statusBadInput, "say where with --data")

	write(t, "run/old.csv", strings.ReplaceAll(table, "\n", "\r\n")) // as a checkout on Windows has it
	succeed(t, "resume run")
}

func TestAResumeStoresWhatItIsGiven(t *testing.T) {
	inProject(t)
	write(t, "old.csv", table)
	call(cancelledAt(t, 3), "train --data old.csv --steps 9 --measure probe@1 --out run", ownExtras...).must(t, statusInterrupted)
	write(t, "old.csv", table+"11,0,3.5\n")
	call(t.Context(), "resume run", ownExtras...).wantFailure(t, statusBadInput, "has changed")
	write(t, "old.csv", table)
	move(t, "old.csv", "far/a/b/new.csv")
	call(cancelledAt(t, 6), "resume run --data far/a/b/new.csv --memory 5MB --checkpoint-every 7 --keep-trajectory", ownExtras...).must(t, statusInterrupted)
	succeed(t, "resume run", ownExtras...)
	res, err := gengap.Open(t.Context(), "run")
	if err != nil {
		t.Fatal(err)
	}
	if end, _ := store.Folder("run").End(); res.Config.Memory != 5e6 || res.Config.CheckpointEvery != 7 || end.Trajectory != 10 {
		t.Errorf("it kept %d iterates, with %+v", end.Trajectory, res.Config)
	}
}

func TestASweepThatHasMovedFindsItsData(t *testing.T) {
	inProject(t)
	write(t, "tables/prices.csv", table)
	write(t, "grid.toml", "data = 'tables/prices.csv'\nmodel = 'linear'\nsteps = 3\nmeasure = 'none'\nseeds = 2\n")
	first := decode[sweepJSON](t, succeed(t, "sweep grid.toml --out sweeps/grid --json"))
	move(t, "sweeps", "../copy/sweeps")
	move(t, "tables", "../copy/tables")
	t.Chdir("../copy/sweeps")
	move(t, strings.TrimPrefix(first.Runs[1].Dir, "sweeps"+string(filepath.Separator)), "lost")
	if again := decode[sweepJSON](t, succeed(t, "sweep grid --measure params --json")); again.Runs[1].ID != first.Runs[1].ID || again.Runs[1].Values["params"] == nil {
		t.Errorf("got %+v", again)
	}

	move(t, "../tables/prices.csv", "renamed.csv")
	write(t, "other.csv", table+"11,0,3.5\n")
	call(t.Context(), "sweep grid").wantFailure(t, statusBadInput, "say where with --data")
	call(t.Context(), "sweep grid --data other.csv").wantFailure(t, statusBadInput, "have changed")
	move(t, strings.TrimPrefix(first.Runs[1].Dir, "sweeps"+string(filepath.Separator)), "lost again")
	if again := decode[sweepJSON](t, succeed(t, "sweep grid --data renamed.csv --json")); again.Runs[1].ID != first.Runs[1].ID || again.Runs[1].Values["params"] == nil {
		t.Errorf("got %+v", again)
	}
	succeed(t, "sweep grid")

	write(t, "renamed.csv", table+"11,0,3.5\n")
	call(t.Context(), "sweep grid").wantFailure(t, statusBadInput, "have changed")
	wantText(t, call(t.Context(), "measure grid --measure param_norm").must(t, statusFailed).stderr, "it has changed")
}

// Format 1 did not record that a table was in Windows-1252. Saving a table anew leaves just such folders.
func TestStoredRunsReadWindows1252(t *testing.T) {
	inProject(t)
	rows := "size,colour,label\n"
	for i := range 40 {
		rows += fmt.Sprintf("%d.5,%s,%d\n", i*7%40, []string{"grün", "rot"}[i%2], i%3%2)
	}
	write(t, "rows.csv", rows)
	write(t, "grid.toml", "data = 'rows.csv'\nmodel = 'linear'\nsteps = 3\nmeasure = 'none'\nseeds = 2\n")
	succeed(t, "train --data rows.csv --steps 3 --measure none --data-version 1 --out run")
	succeed(t, "train --data rows.csv --steps 3 --measure none --out today")
	succeed(t, "export run model model.safetensors")
	succeed(t, "sweep grid.toml --out grid")
	predicted := succeed(t, "predict model.safetensors rows.csv").stdout

	write(t, "rows.csv", strings.ReplaceAll(rows, "ü", "\xfc"))
	call(t.Context(), "train --data rows.csv").wantFailure(t, statusBadInput, "--encoding")
	call(t.Context(), "sweep grid.toml --out new").wantFailure(t, statusBadInput, "--encoding")
	call(t.Context(), "predict today rows.csv").wantFailure(t, statusBadInput, "--encoding")
	for _, line := range append(reopenings, "sweep grid --measure params") {
		succeed(t, line)
	}
	if _, err := gengap.Open(t.Context(), "run"); err != nil {
		t.Error(err)
	}
	if again := succeed(t, "predict model.safetensors rows.csv").stdout; again != predicted {
		t.Errorf("got %s, want %s", again, predicted)
	}
}
