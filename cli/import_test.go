package cli

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

// amongImports moves to a new folder that holds the files made by PyTorch.
func amongImports(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "import"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

const (
	importRows  = "import --data rows.safetensors "
	importedMLP = "--model mlp:6,6,6,6,6,6 --activation tanh"
	importedCNN = "--model cnn:4,4/5 --batch-norm"
	importNamed = importRows + "--model mlp:6,6,6 --activation tanh --weights named.safetensors"
)

func TestImportAgreesWithPyTorch(t *testing.T) {
	amongImports(t)
	var expected map[string]struct{ Outputs, Losses []float64 }
	content, _ := os.ReadFile("expected.json")
	if err := json.Unmarshal(content, &expected); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ flags, said string }{
		"mlp":      {importedMLP, "by the numbers in their names: fc1 ← 1, fc2 ← 3, fc3 ← 5, fc4 ← 7, fc5 ← 9, fc6 ← 11, fc7 ← 13."},
		"mlp-bf16": {importedMLP, "fc6 ← 11"},
		"cnn":      {importedCNN + " --mean 0.4,0.6 --deviation 0.25,0.5", "bn2 ← features.5, fc1 ← classifier.1"},
		"cnn-f16":  {importedCNN, "no bias for conv1"},
		"named":    {"--model mlp:6,6,6 --activation tanh --order up,down", "in the order given: fc1 ← stem, fc2 ← up, fc3 ← down, fc4 ← head."},
	} {
		wantText(t, succeed(t, fmt.Sprintf("%s%s --weights %s.safetensors --out %[3]s", importRows, c.flags, name)).stderr, c.said)
		res, err := gengap.Open(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		var outputs []float32
		err = res.Inspect(func(v measures.View) error {
			for _, rows := range []measures.Rows{{From: res.Config.Data.Train()}, {From: res.Config.Data.Test()}} {
				got, err := v.Outputs(t.Context(), rows)
				if err != nil {
					return err
				}
				outputs = append(outputs, got.Float32s()...)
			}
			return nil
		})
		want := expected[name]
		if err != nil || !res.Imported || !slices.EqualFunc(outputs, want.Outputs, func(a float32, b float64) bool { return testutil.Near(float64(a), b, 1e-5) }) {
			t.Errorf("%s: %v, outputs %v, want %v", name, err, outputs, want.Outputs)
		}
		for i, key := range []string{"train_loss", "test_loss"} {
			if got := res.Value(key).Number; !testutil.Near(got, want.Losses[i], 1e-5) {
				t.Errorf("%s: %s is %v, want %v", name, key, got, want.Losses[i])
			}
		}
	}
}

func TestImportRefusals(t *testing.T) {
	amongImports(t)
	mlp := importRows + "--weights mlp.safetensors "
	for line, part := range map[string]string{
		importNamed:                                 "down and up have one shape",
		importNamed + " --order up":                 "--order",
		importNamed + " --order up,dwn":             `did you mean "down"`,
		importNamed + " --mean 1,2,3":               "one for each channel",
		importNamed + " --mean x":                   "not a number",
		importNamed + " --mean NaN":                 "finite",
		importNamed + " --mean ()":                  "is empty",
		importNamed + " --trained-on 0-24":          "no row 24",
		importNamed + " --trained-on 0-5,5":         "listed twice",
		importNamed + " --trained-on 5-3":           "neither",
		importNamed + " --trained-on 0-99999999999": "neither",
		importNamed + " --trained-on expected.json": "neither",
		importNamed + " --deviation 0":              "positive",
		importNamed + " --train-rows 5":             "as they are",
		importNamed + " --standardise --mean 1":     "either",
		mlp:                                         "--model is missing",
		mlp + importedMLP + " --no-bias":            "has no bias",
		mlp + "--model mlp:6,7":                     "[7 6]: the model has fc2; the file has none",
		mlp + importedMLP + " --batch-norm":         "running statistics",

		importRows + "--model linear --weights pickle.pt":                        "[1 1]: the model has none; the file has weight",
		importRows + "--model linear --weights expected.json":                    "not a safetensors file",
		importRows + "--model mlp:7 --weights mlp.safetensors":                   "inputs of shape [2 8 6], channels first, and 3 classes",
		"import --model linear --weights mlp.safetensors --data digits":          "--trained-on",
		importRows + "--model linear --weights absent":                           "absent",
		"import --model linear --weights mlp.safetensors --data cnn.safetensors": "no rows of train_x",
	} {
		r := call(t.Context(), line+" --out run")
		if _, err := os.Stat("run"); r.status != statusBadInput || err == nil {
			t.Errorf("%s: status %d, and the folder's absence is %v", line, r.status, err)
		}
		wantText(t, r.stderr, part)
	}
}

func TestAnImportedRunHasNoPast(t *testing.T) {
	amongImports(t)
	line := importRows + importedMLP + " --out run --weights "
	succeed(t, line+"mlp.safetensors")
	succeed(t, "measure run --measure neural_persistence --measure step_length:window=2 --measure ntk")
	again := decode[outcome](t, succeed(t, line+"mlp.safetensors --json"))
	for key, defined := range map[string]bool{"neural_persistence": true, "ntk": true, "ntk/drift": false, "step_length/euclidean": false} {
		if (again.Values[key] != nil) != defined || strings.Contains(again.Undefined[key], "imported") == defined {
			t.Errorf("%s is %v, with the reason %q", key, again.Values[key], again.Undefined[key])
		}
	}
	call(t.Context(), line+"mlp-bf16.safetensors").wantFailure(t, statusBadInput, "other weights")
	call(t.Context(), "export run init x.safetensors").wantFailure(t, statusBadInput, "no θ₀")
	wantText(t, succeed(t, "measure run --measure none").stdout, "Imported mlp")
	if err := os.Rename("rows.safetensors", "moved.safetensors"); err != nil {
		t.Fatal(err)
	}
	succeed(t, "measure run --measure margin --data moved.safetensors")
	if err := os.Rename("moved.safetensors", "rows.safetensors"); err != nil {
		t.Fatal(err)
	}
	call(t.Context(), "resume run").wantFailure(t, statusBadInput, "no training to resume")
	call(t.Context(), "train --out run").wantFailure(t, statusBadInput, "were imported")

	if err := os.Remove(filepath.Join("run", "end.msgpack")); err != nil {
		t.Fatal(err)
	}
	call(t.Context(), "measure run").wantFailure(t, statusBadInput, "import the weights again")
	succeed(t, line+"mlp.safetensors")
	succeed(t, "measure run --measure none")
}

// afterHeader cuts the header off a .safetensors file.
func afterHeader(file string) string { return file[8+binary.LittleEndian.Uint64([]byte(file)):] }

func TestExportsComeBackAsTheyWere(t *testing.T) {
	t.Chdir(t.TempDir())
	const model = " --model resnet:2,3 --json"
	trained := decode[outcome](t, succeed(t, "train --steps 20 --train-rows 100 --measure none --out first"+model))
	weights, rows := exported(t, "first", "weights", ".safetensors"), exported(t, "first", "data", ".safetensors")
	for dir, source := range map[string]string{"file": "data-of-first.safetensors", "named": "digits --train-rows 100 --data-seed 0 --standardise"} {
		got := decode[outcome](t, succeed(t, "import --weights weights-of-first.safetensors --out "+dir+" --data "+source+model))
		if *got.Values["test_loss"] != *trained.Values["test_loss"] ||
			exported(t, dir, "weights", ".safetensors") != weights || afterHeader(exported(t, dir, "data", ".safetensors")) != afterHeader(rows) {
			t.Errorf("%s: the import differs from the run", source)
		}
	}
	succeed(t, "train --steps 1 --train-rows 100 --data-seed 1 --measure none --out other"+model)
	exported(t, "other", "data", ".safetensors")
	for _, line := range []string{
		"train --data-seed 1 --init weights-of-first.safetensors", "train --data-seed 1 --init weights-of-file.safetensors",
		"import --weights weights-of-first.safetensors --data data-of-other.safetensors",
		"import --weights weights-of-first.safetensors --data digits --data-seed 1 --mean 0.3",
	} {
		wantText(t, call(t.Context(), line+model).must(t, statusBadInput).stderr, "were trained on at least", "(--data-seed 0)")
	}
	raw := succeed(t, "import --weights weights-of-first.safetensors --out raw --data digits --data-seed 0 --mean 0.3 --model resnet:2,3")
	wantText(t, raw.stderr, "by name", "not standardised", "very split")
	succeed(t, "measure raw --measure none")
}

func TestImportTakesTheRowsThatWereTrainedOn(t *testing.T) {
	t.Chdir(t.TempDir())
	table := "x,label\n"
	for i := range 10 {
		table += fmt.Sprintf("%d,%d\n", i, i%2)
	}
	for name, content := range map[string]string{"table.csv": table, "rows.txt": "\ufeff[8.0e+00, 1-2]\r\n5\r\n"} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	succeed(t, "train --data table.csv --model linear --steps 1 --measure none --out first")
	exported(t, "first", "init", ".safetensors")
	succeed(t, "import --data table.csv --model linear --weights init-of-first.safetensors --trained-on rows.txt --mean 1 --deviation 2 --out run")
	res, err := gengap.Open(t.Context(), "run")
	if err != nil {
		t.Fatal(err)
	}
	for rows, want := range map[*data.Rows][]float32{res.Config.Data.Train(): {3.5, 0, 0.5, 2}, res.Config.Data.Test(): {-0.5, 1, 1.5, 2.5, 3, 4}} {
		got := make([]float32, rows.Len())
		for i := range got {
			rows.Input(i, got[i:])
		}
		if !slices.Equal(got, want) {
			t.Errorf("the inputs are %v, want %v", got, want)
		}
	}
}
