package cli

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

const (
	importTorch = importRows + "--model cnn:2,2/3 --batch-norm --json --weights past/final.pt "
	withPast    = "--init past/start.pt --checkpoints past "
)

// fromPyTorch returns what PyTorch computed of the run in the folder past.
func fromPyTorch(t *testing.T) (want struct {
	Values map[string]float64
	Keys   []string
},
) {
	t.Helper()
	content, _ := os.ReadFile("past/expected.json")
	if err := json.Unmarshal(content, &want); err != nil {
		t.Fatal(err)
	}
	return want
}

func TestAnImportsPastAgreesWithPyTorch(t *testing.T) {
	amongImports(t)
	want := fromPyTorch(t)
	said := succeed(t, importTorch+withPast+"--out run").stderr
	wantText(t, said, "in the state_dict's order", "4 checkpoints, numbered from 0: epoch-1.pt to epoch-10.pt, and then the imported weights")
	call(t.Context(), importTorch+"--out run").wantFailure(t, statusBadInput, "another start")
	call(t.Context(), "export run weights past/start.pt").must(t, statusBadInput)
	if err := os.RemoveAll("past"); err != nil {
		t.Fatal(err)
	}
	got := decode[outcome](t, succeed(t, "measure run --json --measure init_distance --measure step_length --measure worst_gap "+
		"--measure positive_magnitude:scale=1 --measure lifetime_sum:window=5 --measure sgld_bound --measure disagreement"))
	for key, number := range want.Values {
		if got.Values[key] == nil || !testutil.Near(*got.Values[key], number, 1e-5) {
			t.Errorf("%s is %v (%s), want %v", key, got.Values[key], got.Undefined[key], number)
		}
	}
	wantText(t, got.Undefined["lifetime_sum/euclidean"], "4 were imported")
	wantText(t, got.Undefined["sgld_bound"], "cannot be replayed")
	wantText(t, got.Undefined["disagreement"], "cannot be replayed")
	res, err := gengap.Open(t.Context(), "run")
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, res.Value("step_length/euclidean").Note, "not of consecutive steps")
	wantText(t, res.Value("positive_magnitude/euclidean").Note, "of 4 checkpoints")
	wantText(t, res.Value("worst_gap").Note, "at checkpoint", "not of consecutive steps")
	wantText(t, succeed(t, "export run trajectory path.npy").stdout, "checkpoints 0 to 3")
	succeed(t, "export run init start.safetensors")
	succeed(t, "report run")

	if err := os.Truncate("run/trajectory.npy", 200); err != nil {
		t.Fatal(err)
	}
	call(t.Context(), "measure run --measure step_length").wantFailure(t, statusBadInput, "import the checkpoints again")
}

func TestAnImportWithoutAFolderHasItsPast(t *testing.T) {
	amongImports(t)
	model := models.CNN([]int{2, 2}, 3)
	model.BatchNorm = true
	res, err := gengap.Import(t.Context(), gengap.Config{Model: model}, gengap.Trained{
		Weights: "past/final.pt", DataFile: "rows.safetensors",
		Checkpoints: []string{"past/epoch-1.pt", "past/epoch-2.pt", "past/epoch-10.pt", "past/final.pt", "past/start.pt"},
	})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, strings.Join(res.Notes, " "), "those after it are left out")
	if _, err := res.Measure(t.Context(), trajectory.StepLength{}); err != nil {
		t.Fatal(err)
	}
	const key = "step_length/euclidean"
	if got, want := res.Value(key).Number, fromPyTorch(t).Values[key]; !testutil.Near(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A start next to the final weights would make any bound that took it for a prior very small.
func TestAnImportedStartChangesNoBound(t *testing.T) {
	amongImports(t)
	const line = importRows + importedMLP + " --weights mlp.safetensors --out "
	const measure = " --json --measure margin_bound --measure compression_bound:untuned=true --measure init_distance"
	succeed(t, line+"without")
	succeed(t, line+"with --init mlp-bf16.safetensors")
	without, with := decode[outcome](t, succeed(t, "measure without"+measure)), decode[outcome](t, succeed(t, "measure with"+measure))
	if without.Values["margin_bound"] == nil || with.Values["init_distance"] == nil {
		t.Fatalf("values are missing: %v", with.Undefined)
	}
	for key, want := range without.Values {
		if got := with.Values[key]; want != nil && (got == nil || *got != *want) {
			t.Errorf("%s changes with the start", key)
		}
	}
}

func TestAnExportedImportHasItsFilesKeys(t *testing.T) {
	amongImports(t)
	first := decode[outcome](t, succeed(t, importTorch+"--out run"))
	succeed(t, "export run weights out.safetensors")
	file, err := os.Open("out.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }() // it is only read
	header, err := weightfile.ReadHeader(file)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := header.Tensors()
	if keys, want := slices.Sorted(maps.Keys(got)), fromPyTorch(t).Keys; !slices.Equal(keys, want) {
		t.Fatalf("the keys are %v, want %v", keys, want)
	}
	original, _ := weightfile.Open("past/final.pt")
	for name, want := range original {
		if !slices.Equal(got[name].Data, want.Data) || !slices.Equal(got[name].Shape, want.Shape) {
			t.Errorf("%s has changed", name)
		}
	}
	counter := got["module.stem_norm.num_batches_tracked"]
	if count, _ := counter.Ints(); !slices.Equal(count, []int{12}) || len(counter.Shape) != 0 {
		t.Errorf("the counter is %v", counter)
	}
	again := decode[outcome](t, succeed(t, strings.Replace(importTorch, "past/final.pt", "out.safetensors", 1)+"--out again"))
	if *again.Values["test_loss"] != *first.Values["test_loss"] {
		t.Error("the export comes back as another network")
	}
}

func TestTrainingStartsFromAFileOfPyTorch(t *testing.T) {
	amongImports(t)
	succeed(t, "train --model mlp:3 --steps 1 --measure none --init digits.pth --out run")
	succeed(t, "export run init start.safetensors")
	got, _ := weightfile.Open("start.safetensors")
	want, _ := weightfile.Open("digits.pth")
	if len(want) != 4 || !slices.Equal(got["fc2.weight"].Data, want["module.2.weight"].Data) {
		t.Errorf("the run starts from %v, want %v", got, want)
	}
}

func TestAWrongPastIsRefused(t *testing.T) {
	amongImports(t)
	for flags, words := range map[string]string{
		"--init past/final.pt":         "holds the final weights",
		"--init mlp.safetensors":       "and the final weights do not",
		"--checkpoints past/final.pt":  "the first checkpoint, holds the final weights",
		"--checkpoints past":           "no number says which",
		"--checkpoints past/absent*":   "has no files",
		"--checkpoints past/expected*": "not a safetensors file",
	} {
		call(t.Context(), importTorch+flags+" --out run").wantFailure(t, statusBadInput, words)
		if _, err := os.Stat("run"); err == nil {
			t.Fatalf("%s left a folder", flags)
		}
	}
}
