package run_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/pacbayes"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// inOwnProcess reports whether the test is alone in its process, which it may then put limits on.
// If it is not, it is run again in such a process.
func inOwnProcess(t *testing.T) bool {
	const variable = "GENGAP_TEST_ALONE"
	if os.Getenv(variable) == t.Name() {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+t.Name())
	if said, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %.2000s", err, said)
	}
	return false
}

// leaveRoom sets ulimit -v to so many bytes more than the process has mapped.
func leaveRoom(t *testing.T, bytes uint64) {
	statm, err := os.ReadFile("/proc/self/statm")
	var pages uint64
	var l unix.Rlimit
	_, unread := fmt.Sscan(string(statm), &pages)
	if err = errors.Join(err, unread, unix.Getrlimit(unix.RLIMIT_AS, &l)); err == nil {
		l.Cur = pages*uint64(os.Getpagesize()) + bytes
		err = unix.Setrlimit(unix.RLIMIT_AS, &l)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatDoesNotFitInMemoryIsRefusedBeforehand(t *testing.T) {
	testutil.SkipIfShort(t)
	if !inOwnProcess(t) {
		return
	}
	set, err := data.Digits().With(data.Options{TrainRows: 40, TestRows: 10})
	if err != nil {
		t.Fatal(err)
	}
	stored := gengap.Config{Data: set, Model: models.MLP(2500, 2500), Optimizer: optim.SGD{}, Steps: 1, Threads: 1, Dir: t.TempDir()}
	if _, err := gengap.Train(t.Context(), stored); err != nil {
		t.Fatal(err)
	}
	leaveRoom(t, 500e6)
	refused := func(err error, words string) {
		t.Helper()
		if !errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), "under ulimit -v") {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	for words, c := range map[string]struct {
		width     int
		optimiser optim.Optimizer
		measure   measures.Measure
	}{
		"902,280,010 parameters needs about 18.1 GB": {30_000, optim.SGD{}, norms.Params{}},
		"902,280,010 parameters needs about 27.1 GB": {30_000, optim.Adam{}, norms.Params{}},
		"with the measure neural_persistence":        {4000, optim.SGD{}, topology.NeuralPersistence{}},
		"with its windows":                           {1000, optim.SGD{}, trajectory.PHDim{Window: 400}},
	} {
		config := gengap.Config{Data: set, Model: models.MLP(c.width, c.width), Optimizer: c.optimiser, Steps: 400, Threads: 1}
		_, err := gengap.Train(t.Context(), config, hooks.Measure(hooks.AtEnd(), c.measure))
		refused(err, words)
	}

	res, err := gengap.Open(t.Context(), stored.Dir)
	if err != nil {
		t.Fatal(err)
	}
	_, err = res.Measure(t.Context(), flatness.Hessian{})
	refused(err, "measuring a model of 6,440,010 parameters, with the measure hessian")
	if _, err := res.Measure(t.Context(), norms.Params{}); err != nil {
		t.Errorf("a measure that fits: %v", err)
	}

	huge := gengap.Config{Data: set, Model: models.MLP(30_000, 30_000)}
	_, err = gengap.Import(t.Context(), huge, gengap.Trained{Weights: "unread.safetensors"})
	refused(err, "importing a model of 902,280,010 parameters")
	if huge.Data, err = data.Digits().With(data.Options{Reserved: 1}); err != nil {
		t.Fatal(err)
	}
	_, err = pacbayes.Certify(t.Context(), huge, pacbayes.Options{})
	refused(err, "certifying a model of 902,280,010 parameters")
}

func TestARunThatDoesNotFitInMemoryIsNotOpened(t *testing.T) {
	testutil.SkipIfShort(t)
	const variable = "GENGAP_TEST_RUN"
	if os.Getenv(variable) == "" { // it is trained here, so that the other process's heap has not grown
		c := gengap.Config{Data: data.Digits(), Model: models.MLP(3000, 3000), Steps: 1, Threads: 1, Dir: t.TempDir()}
		if _, err := gengap.Train(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		t.Setenv(variable, c.Dir)
	}
	if !inOwnProcess(t) {
		return
	}
	leaveRoom(t, 200e6)
	_, err := gengap.Open(t.Context(), os.Getenv(variable))
	if !errors.Is(err, gengap.ErrInput) || !strings.Contains(err.Error(), "opening a model of 9,228,010 parameters needs about 369 MB") {
		t.Errorf("got %v", err)
	}
}
