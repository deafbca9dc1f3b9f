package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/files/filename"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/sweep"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

// awkward gives keys and details whose names no file may have on Windows, or that differ only in case.
type awkward struct{}

func (awkward) Name() string { return "nul" }

func (awkward) Measure(_ context.Context, v measures.View) (values []measures.Value, _ error) {
	for i, name := range []string{"con", "CON", `a<b>:"c"|?*\`, "end. ", strings.Repeat("long", 100)} {
		table := measures.Detail{Name: name, Columns: []measures.Column{{Name: "x", Numbers: []float64{1, 2}}, {Name: "y", Numbers: []float64{3, 5}}}}
		values = append(values, measures.Value{Key: "nul/" + name, Number: float64(v.Weights()[0].Floats()[i]), Details: []measures.Detail{table}})
	}
	return append(values, measures.Value{Key: "nul", Number: float64(v.Step())}), nil
}

func TestEveryNameThatIsMadeIsLegalOnWindows(t *testing.T) {
	testutil.SkipIfShort(t)
	t.Chdir(t.TempDir())
	own := Measure(awkward{}, "awkward names")
	const grid = "train-rows = 40\ntest-rows = 40\nsteps = 4\nmeasure = ['nul@2']\ntensorboard = true\n[grid]\n" +
		"model = ['mlp:3', 'cnn:2/3']\nnoise = ['none', 'stable:alpha=1.7000000000000001,sigma=0.001000000000000001,fc1=1.50000000000000001']\nlr = [0.1, 0.2]\n"
	var program sweep.Program
	s, err := settings.ParseSweep("grid", []byte(grid), nil)
	if err := errors.Join(err, own.add(&program.Extras)); err != nil {
		t.Fatal(err)
	}
	dir := sweep.DefaultFolder("aux..toml")
	plan, err := sweep.Prepare(t.Context(), s, sweep.Folder(dir), program)
	if err == nil {
		_, err = plan.Run(t.Context(), sweep.Local{Program: program})
	}
	if err != nil {
		t.Fatal(err)
	}
	run := decode[outcome](t, succeed(t, "train --json --train-rows 40 --steps 4 --measure nul@2 --keep-trajectory --tensorboard", own)).Dir
	for _, line := range []string{"report " + run + " --figures one", "report " + dir + " --figures many --keep-unfitted", "export " + dir + " tensorboard"} {
		succeed(t, line, own)
	}
	write(t, store.Folder(run).Scratch(), "")

	const longestPath = 200 // of 260, the rest being for the working folder
	seen := map[string]bool{}
	_ = fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, _ error) error {
		if name := entry.Name(); path != "." && (filename.Legal(name) != name || seen[strings.ToLower(path)] || len(path) > longestPath) {
			t.Errorf("%s is not legal on Windows, is there twice, or is too long", path)
		}
		seen[strings.ToLower(path)] = true
		return nil
	})
	for _, pattern := range []string{"one/*long*", "many/*long*", dir + "/tensorboard/*/events*"} {
		if found, _ := filepath.Glob(pattern); len(found) == 0 {
			t.Errorf("nothing is named %s", pattern)
		}
	}
}
