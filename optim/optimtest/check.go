// Package optimtest checks that an optimiser keeps the contract of package optim, by using it in tiny training runs.
package optimtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/atomicfile"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// Check trains a few tiny networks with an optimiser, and returns the first fault that it finds. An optimiser passes if it
//
//   - has only options that a run's folder can store, and never changes them;
//   - never fails or panics, and keeps the weights finite, also where a gradient is zero;
//   - lowers the training loss of a small MLP in 30 steps, so give it options that do;
//   - heeds the schedule's factor;
//   - gives the same bits in a second run, on more threads, and across a resume.
//
// Check writes to a temporary folder, which it removes.
func Check(ctx context.Context, o optim.Optimizer) (err error) {
	if err := checkStored(o); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "optimtest")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	defer atomicfile.Disposable(dir)()

	set, err := data.Digits().With(data.Options{TrainRows: 56, TestRows: 8})
	if err != nil {
		return err
	}
	before := spec.Typed(o)
	for i, t := range trials(o) {
		t.Data, t.Batch, t.Steps, t.Threads = set, 16, steps, 1
		err := t.check(ctx, filepath.Join(dir, fmt.Sprint(i)))
		if change := spec.Difference(before, spec.Typed(o)); change != "" {
			err = fmt.Errorf("it changed its own fields (%s); keep state in Step.State", change)
		}
		if err != nil {
			return fmt.Errorf("%T, on %s: %w", o, t.name, err)
		}
	}
	return nil
}

// trials returns the runs, of which Check sets the data and the length.
func trials(o optim.Optimizer) []trial {
	busy := models.Options{BatchNorm: true, Dropout: 0.2}
	return []trial{
		{"an MLP", true, gengap.Config{Model: models.MLP(12), Optimizer: o}},
		{"a CNN with batch normalisation, dropout and clipping", false, gengap.Config{
			Model: models.CNN([]int{3}, 6).With(busy), Optimizer: o, Clip: 1, Schedule: optim.Cosine{},
		}},
		{"two groups, one of them only biases, beside a frozen layer", false, gengap.Config{
			Model: models.MLP(6, 1), Optimizer: o, Freeze: []string{"fc1"}, Groups: []optim.Group{{Params: []string{"bias"}}},
		}},
		{"a network whose gradient is zero", false, gengap.Config{Model: dead{}, Optimizer: o}},
	}
}

// checkStored refuses an optimiser that would not come back whole from a run's folder.
func checkStored(o optim.Optimizer) error {
	var extras settings.Extras
	if builtin.MethodOf(o).Optimizer != nil {
		return nil
	}
	if err := extras.AddOptimizer("checked", o); err != nil {
		return err
	}
	var back optim.Optimizer
	err := fault.Guard(func() error { return spec.Rebuild(spec.Typed(o), &back, append(builtin.Types(), extras.Known()...)) })
	if err == nil && !reflect.DeepEqual(spec.Typed(back), spec.Typed(o)) {
		err = errors.New("it comes back changed")
	}
	if err != nil {
		return fmt.Errorf("%T cannot be stored with a run: %w", o, err)
	}
	return nil
}
