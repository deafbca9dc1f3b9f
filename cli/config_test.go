package cli

import (
	"testing"

	"github.com/gengap/gengap"
)

func TestReadySettingsAreListedPrintedAndEdited(t *testing.T) {
	t.Chdir(t.TempDir())
	wantText(t, succeed(t, "train --print").stdout, "mnist-quick", "cifar10-quick", "cifar10-90", "cifar10-94")
	write(t, "own.toml", succeed(t, "train --config cifar10-quick --print").stdout)
	const flags = " --data digits --epochs 1"
	ready, own := succeed(t, "summary --config cifar10-quick"+flags).stdout, succeed(t, "summary --config own.toml"+flags).stdout
	if ready != own {
		t.Errorf("the ready settings give\n%s\nand their printed file\n%s", ready, own)
	}
	wantText(t, ready, "airbench:", "on digits", "8×7×7", "frozen", "FLOP in")
	if s := decode[gengap.Summary](t, succeed(t, "summary --json")); s.Params != 65*64+65*64+65*10 || s.ForwardFLOP != 2*64*(64+64+10) {
		t.Errorf("the default model's summary is %+v", s)
	}

	wantText(t, succeed(t, "summary --config mnist-quick --model cnn:4 --optim sgd"+flags).stderr, "beta1", "left out")
	call(t.Context(), "train --config cifar10-quik").wantFailure(t, statusBadInput, `"cifar10-quick"`)
	call(t.Context(), "train --config cifar10-quick --print --epochs 2").wantFailure(t, statusBadInput, "as they are")
	write(t, "wrong.toml", "optim = \"sgd\"\nbeta1 = 0.5\n")
	call(t.Context(), "train --config wrong.toml --seed 1").wantFailure(t, statusBadInput, "line 2: beta1")
}

func TestASweepVariesReadySettings(t *testing.T) {
	t.Chdir(t.TempDir())
	const top = "config = \"mnist-quick\"\ndata = \"digits\"\nmodel = \"cnn:2\"\nmeasure = \"none\"\n"
	write(t, "grid.toml", top+"[grid]\noptim = [\"adam\", \"sgd\"]\nlr = [0.1, 0.2]\n")
	if plan := decode[planned](t, succeed(t, "sweep grid.toml --dry-run --json")); plan.Runs != 4 {
		t.Errorf("the plan is %+v", plan)
	}
	write(t, "grid.toml", "[grid]\nconfig = [\"mnist-quick\"]\n")
	call(t.Context(), "sweep grid.toml").wantFailure(t, statusBadInput, "for the whole sweep")
}

func TestARunsFolderGivesItsModel(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "train --model cnn:5x5x2/4,padding=valid --activation tanh --steps 2 --measure none --out first")
	wantText(t, succeed(t, "train --init first --binary 0-4 --dropout 0.1 --steps 2 --measure none --out second").stderr, "fc2 is a new head")
	wantText(t, contentOf(t, "second/report.html"), "cnn:5x5x2/4,padding=valid", "--activation tanh", "--dropout 0.1")
	succeed(t, "resume first --steps 3")
	succeed(t, "resume second --steps 3")
	again := call(t.Context(), "train --init first --binary 0-4 --dropout 0.1 --steps 3 --measure none --out second")
	wantText(t, again.must(t, statusBadInput).stderr, "its starting weights are not those")
	write(t, "grid.toml", "init = \"first\"\nsteps = 1\nmeasure = \"none\"\n[grid]\nnew-head = [false, true]\n")
	if plan := decode[planned](t, succeed(t, "sweep grid.toml --dry-run --json")); plan.Runs != 2 {
		t.Errorf("the plan is %+v", plan)
	}
	call(t.Context(), "train --init .").wantFailure(t, statusBadInput, "--init .")
	call(t.Context(), "train --new-head").wantFailure(t, statusBadInput, "--new-head is for")
}
