package cli

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// signum is an optimiser that the command does not know by itself.
type signum struct{ LR, Momentum, Beta2 float64 }

func (o signum) Check() error {
	if o.Beta2 > 1 {
		return errors.New("beta2 is too large")
	}
	return nil
}

func (o signum) Update(s *optim.Step) error {
	for _, p := range s.Params {
		m := s.StateOf(p, "m")
		for i, g := range p.Gradient {
			m[i] = float32(o.Momentum)*m[i] + g
			p.Weights[i] -= float32(o.LR * s.Factor * o.Beta2 * math.Tanh(100*float64(m[i])))
		}
	}
	return nil
}

type rateless struct{ optim.Optimizer }

// tempered is the cross-entropy of outputs that are multiplied by a number.
type tempered struct{ By float64 }

func (l tempered) Rows(b *nn.Builder, output, target *gorgonia.Node) (*gorgonia.Node, error) {
	scaled, err := nn.Scale{By: l.By}.Build(b, output)
	if err != nil {
		return nil, err
	}
	return nn.CrossEntropy{}.Rows(b, scaled, target)
}

type power struct{ Exponent float64 }

func (p power) Factor(done int, _ optim.Length) float64 {
	return math.Pow(float64(done+1), -p.Exponent)
}
func (power) Check(optim.Length) error { return nil }

var ownTraining = []Extra{
	Optimizer("signum", signum{LR: 0.01, Momentum: 0.9, Beta2: 1}), Optimizer("rateless", rateless{optim.SGD{LR: 0.1}}),
	Loss("tempered", tempered{By: 2}), Schedule("power", power{Exponent: 0.5}), Measure(probe{}, "the step"),
}

const smallRun = "train --data digits --train-rows 100 --model mlp:8 --measure none "

func weightsIn(t *testing.T, dir string) string {
	t.Helper()
	return exported(t, dir, "weights", ".safetensors", ownTraining...)
}

func TestOwnOptimisersLossesAndSchedulesArePrintedBack(t *testing.T) {
	t.Chdir(t.TempDir())
	var extras settings.Extras
	for _, e := range ownTraining {
		if err := e.add(&extras); err != nil {
			t.Fatal(err)
		}
	}
	seen := map[string]string{}
	for _, flags := range []string{
		"--optim signum", "--optim signum --lr 0.02", "--optim signum --momentum 0", "--optim signum:beta2=0.5", "--optim signum --lr 0",
		"--optim signum --sam 0.1 --freeze fc1.bias --noise gaussian:sigma=0.01", "--optim rateless",
		"--loss tempered", "--loss tempered:by=3", "--schedule power", "--schedule power:exponent=1 --warm-up 2",
		"--group fc2:optim=signum:momentum=0.5,beta2=0.5,schedule=power:exponent=2,epochs=1", "--optim signum --group bias:lr=0.1",
	} {
		dir := t.TempDir() + "/run"
		succeed(t, smallRun+"--steps 9 --out "+dir+" "+flags, ownTraining...)
		header, err := store.Folder(dir).Header()
		if err != nil {
			t.Fatal(err)
		}
		values, err := settings.Command(header, extras)
		if err != nil {
			t.Fatalf("%s: %v", flags, err)
		}
		printed := "train --out " + dir + "-again"
		for _, argument := range values.Arguments() {
			printed += " " + strings.Join(argument, " ")
		}
		succeed(t, printed, ownTraining...)
		weights := weightsIn(t, dir)
		if weightsIn(t, dir+"-again") != weights {
			t.Errorf("%s is printed as %s, which gives other weights", flags, printed)
		}
		if other, ok := seen[weights]; ok {
			t.Errorf("%s trains as %s does", flags, other)
		}
		seen[weights] = flags
	}
}

func TestWrongUsesOfOwnOptimisersAndOfGroupsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for flags, want := range map[string]string{
		"--optim signum:beta2=2":                    "beta2 is too large",
		"--optim signum:beta=2":                     `unknown option "beta"`,
		"--optim signum --beta2 0.5":                "options follow its name",
		"--optim signum --weight-decay 0.1":         "no field WeightDecay",
		"--optim rateless --lr 0.1":                 "no field LR",
		"--optim rateless --noise gaussian:sigma=1": "needs a field LR",
		"--loss temperd":                            "tempered",
		"--schedule power:by=2":                     `unknown option "by"`,
		"--freeze fc3":                              "the layers with parameters are fc1, fc2",
		"--freeze fc":                               "nothing to train",
		"--freeze fc1 --group fc1.bias:lr=1":        "not frozen or in an earlier group",
		"--group conv:lr=1":                         `no layer or parameter "conv"`,
		"--group fc:epochs=1 --epochs 2":            "every group ends by step 4",
		"--group fc1:lr=1 --lr 0":                   "takes no groups",
		"--optim muon:steps=1000":                   "from 1 to 100",
	} {
		wantText(t, call(t.Context(), smallRun+flags, ownTraining...).must(t, statusBadInput).stderr, want)
	}
	for want, extra := range map[string]Extra{
		"is a ready one": Optimizer("mine", optim.Adam{}), "is taken": Optimizer("sgd", signum{}), "it is nil": Loss("mine", nil),
	} {
		if r := call(t.Context(), smallRun, extra); r.status == statusDone || !strings.Contains(r.stderr, want) {
			t.Errorf("want %q, got status %d and %q", want, r.status, r.stderr)
		}
	}
	wantText(t, succeed(t, "train --help", ownTraining...).stdout, "signum[:lr=0.01,momentum=0.9,beta2=1]", "tempered[:by=2]", "power[:exponent=0.5]")
}

func TestAProgramWithoutARunsOptimiserDoesAllButTakeItsSteps(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, smallRun+"--steps 260 --optim signum --out run", ownTraining...)
	if exported(t, "run", "weights", ".safetensors") != weightsIn(t, "run") {
		t.Error("the weights differ")
	}
	wantText(t, succeed(t, "measure run --measure param_norm").stdout, "param_norm")
	succeed(t, "report run")
	for _, line := range []string{"resume run --steps 300", "measure run --measure ph_dim:window=250", "export run trajectory path.npy"} {
		call(t.Context(), line).wantFailure(t, statusBadInput, "cli.signum is not known to this program")
	}
	wantText(t, succeed(t, "measure run --measure ph_dim:window=250", ownTraining...).stdout, "ph_dim")

	succeed(t, "resume run --steps 300", ownTraining...)
	succeed(t, smallRun+"--steps 300 --optim signum --out long", ownTraining...)
	if weightsIn(t, "run") != weightsIn(t, "long") {
		t.Error("the lengthened run ends elsewhere than one that was as long from the start")
	}
}

func TestARunIsLengthenedPastTheEndOfAGroup(t *testing.T) {
	t.Chdir(t.TempDir())
	const ending = "--optim muon --sam 0.1 --group fc1:schedule=linear,epochs=2 "
	succeed(t, smallRun+ending+"--steps 6 --out short")
	succeed(t, "resume short --steps 12")
	succeed(t, smallRun+ending+"--steps 12 --out long")
	if weightsIn(t, "short") != weightsIn(t, "long") {
		t.Error("the lengthened run ends elsewhere than one that was as long from the start")
	}
}
