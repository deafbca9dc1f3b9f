package cli

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func cellsOf(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestPredictReproducesTheTestError(t *testing.T) {
	t.Chdir(t.TempDir())
	trained := decode[outcome](t, succeed(t, "train --json --model mine --steps 20 --test-rows 90 --data-seed 4 --measure none --out run", ownExtras...))
	succeed(t, "export run model m.safetensors", ownExtras...)
	for _, arguments := range []string{"run", "run digits", "m.safetensors digits"} {
		got := decode[predicted](t, succeed(t, "predict --json "+arguments, ownExtras...))
		if *got.Values["error"] != *trained.Values["test_error"] || *got.Values["loss"] != *trained.Values["test_loss"] || len(got.Predictions) != 90 {
			t.Errorf("%s: got %d rows, an error of %v and a loss of %v", arguments, len(got.Predictions), *got.Values["error"], *got.Values["loss"])
		}
	}
	wantText(t, succeed(t, "predict run --out p.csv", ownExtras...).stdout, "Wrote p.csv: 90 rows. On the 90 rows with a label, the error is")

	succeed(t, "export run weights w.safetensors", ownExtras...)
	for line, part := range map[string]string{
		"predict":                           "MODEL is missing",
		"predict nowhere digits":            "no run's folder or model file",
		"predict m.safetensors":             "SOURCE is missing",
		"predict w.safetensors digits":      "but tensors alone",
		"predict run absent.csv":            "absent.csv",
		"predict run p.csv --out p.csv":     "is an input of this call",
		"predict run digits --invert nevr":  `"never"`,
		"predict run digits --invert never": "only PNG and JPEG",
		"predict run digits --data digits":  "--data is for",
	} {
		call(t.Context(), line, ownExtras...).wantFailure(t, statusBadInput, part)
	}
	call(t.Context(), "predict m.safetensors digits").wantFailure(t, statusBadInput, "cli.block is not known")
}

func TestPredictKeepsNamesAsTextAndNeedsNoTrainingData(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "old.csv", "<script>,=1+1,class\n"+strings.Repeat("1,a_b & 50%,=1+1\n2,@x,<script>\n3,@x,-1\n4,y,\"a_b & 50%, \"\"b\"\"\"\n", 8))
	succeed(t, "train --data old.csv --optim adam --lr 0.01 --epochs 100 --measure none --out run")
	if err := os.Remove("old.csv"); err != nil {
		t.Fatal(err)
	}
	write(t, "new.csv", "class,=1+1,<script>\n=1+1,a_b & 50%,1\n,@x,3\n+cmd\x1b,y,4\n")
	r := succeed(t, "predict run new.csv")
	rows := cellsOf(t, r.stdout)
	for i, want := range [][]string{
		{"row", "class", "label", "p_-1", "p_<script>", "p_=1+1", `p_a_b & 50%, "b"`}, {"1", "'=1+1", "'=1+1"}, {"2", "-1", ""}, {"3", `a_b & 50%, "b"`, `'+cmd\u001b`},
	} {
		if !slices.Equal(rows[i][:len(want)], want) {
			t.Errorf("got %q, want %q", rows[i], want)
		}
	}
	wantText(t, r.stderr, "On the 2 rows with a label, the error is 50")
	if got := decode[predicted](t, succeed(t, "predict run new.csv --json")); got.Predictions[0].Class != "=1+1" || got.Values["loss"] != nil {
		t.Errorf("got %+v", got)
	}
}

func TestPredictInRegression(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "old.csv", table)
	succeed(t, "train --data old.csv --model linear --measure none --out run")
	write(t, "new.csv", "price,z,x\n2.5,1,2\n,0,3\n")
	r := succeed(t, "predict run new.csv")
	if rows := cellsOf(t, r.stdout); !slices.Equal(rows[0], []string{"row", "prediction", "target"}) || rows[1][2] != "2.5" || rows[2][2] != "" {
		t.Errorf("got %q", rows)
	}
	wantText(t, r.stderr, "On the 1 row with a target, the RMSE is")
	call(t.Context(), "predict run new.csv --out old.csv").wantFailure(t, statusBadInput, "the run's data")
}

func TestTensorBoardInASweep(t *testing.T) {
	inSweepTest(t)
	write(t, "grid.toml", "train-rows = 32\nsteps = 3\nmodel = \"linear\"\nmeasure = [\"none\"]\ntensorboard = true\n[grid]\nlr = [0.01, 0.1]\n")
	succeed(t, "sweep grid.toml --out s --jobs 1")
	wantText(t, succeed(t, "export s tensorboard").stdout, "the values of 2 of 2 runs")
	live, _ := filepath.Glob("s/runs/*/tensorboard/events.out.tfevents.*")
	exported, _ := filepath.Glob("s/tensorboard/lr=0.*/events.out.tfevents.*")
	if len(live) != 2 || len(exported) != 2 {
		t.Fatalf("the events are %q and %q", live, exported)
	}
	run := filepath.Dir(filepath.Dir(live[0]))
	wantText(t, succeed(t, "export "+run+" tensorboard there").stdout, "steps up to 3")
	succeed(t, "resume "+run)
	call(t.Context(), "export "+run+" tensorboard grid.toml").wantFailure(t, statusBadInput, "is a file")
	call(t.Context(), "export "+run+" tensorboard --threads 2").wantFailure(t, statusBadInput, "--threads has no effect")
}
