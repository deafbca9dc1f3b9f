package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func TestTrainWithNoFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	r := succeed(t, "train")
	dir := regexp.MustCompile(`(?m)^Run folder: (runs.[\w-]+)$`).FindStringSubmatch(r.stdout)
	if dir == nil || r.stderr != "" {
		t.Fatalf("got %q, and on standard error %q", r.stdout, r.stderr)
	}
	o := decode[outcome](t, succeed(t, "resume --json "+dir[1]))
	wantText(t, r.stdout, "mlp:64,64 on digits for 450 steps (10 epochs)",
		fmt.Sprintf("gap is %.2f percentage points", 100*(*o.Values["test_error"]-*o.Values["train_error"])),
		fmt.Sprintf("neural_persistence %.3f,", *o.Values["neural_persistence"]))
	for _, key := range []string{"ph_dim/euclidean", "ph_dim/loss", "tangent_sensitivity"} {
		if !regexp.MustCompile(key+` \d`).MatchString(r.stdout) || o.Kinds[key] != "measure" {
			t.Errorf("%s lacks its headline or kind in %+v\n%s", key, o, r.stdout)
		}
	}
	wantOneScreen(t, r.stdout)
}

func TestTheCommandTrainsAsTheLibraryDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "run.toml", "model = 'mlp:9'\nsteps = 99\nmomentum = 0.5\nmeasure = ['ph_dim']\n")
	o := decode[outcome](t, succeed(t, "train --config run.toml --steps 30 --seed 4 --flip --measure neural_persistence --json"))
	res, err := gengap.Train(t.Context(), gengap.Config{
		Data: data.Digits(), Model: models.MLP(9), Optimizer: optim.SGD{LR: 0.05, Momentum: 0.5}, Steps: 30, Seed: 4,
		Augment: data.Augment{Flip: true},
	}, hooks.Measure(hooks.AtEnd(), topology.NeuralPersistence{}))
	if err != nil {
		t.Fatal(err)
	}
	if len(o.Values) != len(res.Values()) || o.Steps != 30 || o.Reason != hooks.Completed {
		t.Fatalf("got %+v, want %+v", o, res.Values())
	}
	for _, want := range res.Values() {
		if got := o.Values[want.Key]; got == nil || *got != want.Number {
			t.Errorf("%s differs from %v", want.Key, want.Number)
		}
	}
}

func TestAWrongCallGivesOneMessageAndNoFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"trian --lr 1":                         `unknown command "trian" (did you mean "train"?)`,
		"help trian":                           `did you mean "train"`,
		"completion bsah":                      `did you mean "bash"`,
		"train --epoch 3":                      `unknown flag --epoch (did you mean "--epochs"?)`,
		"train --learning_rate 1":              `did you mean "--lr"`,
		"train -lr 1":                          `unknown flag -lr (did you mean "--lr"?)`,
		"train --lr":                           "--lr needs a value",
		"train mnist":                          `unexpected argument "mnist"`,
		"train --data missing.csv":             "missing.csv",
		"train --config missing.toml":          "missing.toml",
		"train --init missing.safetensors":     "missing.safetensors",
		"train --device cuda:99":               "cannot use the device cuda:99",
		"train --patience 3":                   "--patience: the key validation_loss needs validation rows",
		"train --until tran_loss=1":            `--until: this run has no key "tran_loss" (did you mean "train_loss"?)`,
		"train --memory 1kB":                   "--memory",
		"resume":                               "DIR is missing",
		"resume missing":                       "there is no folder missing",
		"resume . --lr 1":                      "it is a flag of 'gengap train'",
		"measure .":                            "not a run's folder",
		"measures phdim":                       `did you mean "ph_dim"`,
		"data mnsit":                           `did you mean "mnist"`,
		"export . weigts w.safetensors":        `did you mean "weights"`,
		"export . trajectory t.npy --window=0": "--window 0",
	} {
		r := call(t.Context(), line)
		if r.wantFailure(t, statusBadInput, want); r.stdout != "" {
			t.Errorf("%s printed %q", line, r.stdout)
		}
	}
	if files, err := os.ReadDir("."); err != nil || len(files) > 0 {
		t.Errorf("left %v, %v", files, err)
	}
	wantText(t, decode[outcome](t, call(t.Context(), "train --bacth 3 --json")).Error, "--bacth")
}

func TestDivergence(t *testing.T) {
	t.Chdir(t.TempDir())
	call(t.Context(), "train --lr 1e9").wantFailure(t, statusFailed, "diverged")
	for line, undefined := range map[string]string{"train --json --lr 1e9": "gap", "train --json --init adversarial:lr=1e9": ""} {
		r := call(t.Context(), line)
		r.wantFailure(t, statusFailed, "diverged")
		o := decode[outcome](t, r)
		if o.Reason != hooks.Diverged || o.Dir == "" || o.Values == nil || o.Values["gap"] != nil || (undefined != "" && o.Undefined[undefined] == "") {
			t.Errorf("%s gave %+v", line, o)
		}
	}
}

func TestUndefinedValuesHaveTheirReason(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "train --steps 5 --measure ph_dim:window=50 --out run"
	wantText(t, succeed(t, line).stdout, "ph_dim/euclidean undefined: a window of 50 needs 49 steps")
	o := decode[outcome](t, succeed(t, line+" --json"))
	if value, listed := o.Values["ph_dim/euclidean"]; !listed || value != nil || o.Undefined["ph_dim/euclidean"] == "" {
		t.Errorf("got %+v", o)
	}
	call(t.Context(), line+" --lr 0.2").wantFailure(t, statusBadInput, "holds another run")
}

func TestGuessesAboutATableAreTold(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "houses.csv", table)
	r := succeed(t, "train --data houses.csv --measure none")
	wantText(t, r.stderr, "No target was named", `"price"`, "No task was named")
	wantText(t, r.stdout, "The loss is the mean squared error of standardised targets.")
	wantText(t, succeed(t, "data houses.csv").stdout, "10: 8 to train on, 2 to test on", "regression", "No target was named")
	f := decode[map[string]any](t, succeed(t, "data houses.csv --target z --json"))
	if f["rows"] != 10.0 || f["features"] != 2.0 || f["classes"] != 2.0 {
		t.Errorf("got %v", f)
	}
}

func TestControlCharactersStayText(t *testing.T) {
	t.Chdir(t.TempDir())
	const hostile = "\x1b[2J\a\x7f\u009b\u202e"
	write(t, "t.csv", "x,label\n"+strings.Repeat("1,a"+hostile+"\n2,b\n", 5))
	for _, line := range []string{
		"data t.csv", "data t.csv --json", "train --data t.csv --steps 1", "data " + hostile + ".csv --json", "train --" + hostile, hostile,
	} {
		r := call(t.Context(), line)
		if all := r.stdout + r.stderr; strings.ContainsAny(all, "\x1b\a\x7f\u009b\u202e") || !strings.Contains(all, "[2J") {
			t.Errorf("%q gave %q", line, all)
		}
	}
	if names := decode[facts](t, succeed(t, "data t.csv --json")).ClassNames; names[0] != "a"+hostile {
		t.Errorf("JSON has the classes %q", names)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	var stderr strings.Builder
	status := run(t.Context(), []string{"measures"}, fullDisk{}, &stderr)
	reply{"measures", "", stderr.String(), status}.wantFailure(t, statusFailed, "cannot write the result")
}
