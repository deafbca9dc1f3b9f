package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/internal/trainer/adversarial"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/optim"
)

// Init says where the weights start.
type Init struct {
	// Scheme is "pytorch" (the default: weights and biases uniform within ±1/√fan-in),
	// or one with zero biases: "he", "he-uniform", "xavier", "xavier-normal", "lecun",
	// "orthogonal" or "zeros".
	Scheme string
	// Scale multiplies what the scheme draws; default 1.
	Scale float64
	// File is a .safetensors file to take the weights from instead.
	File string
	// Adversarial, if set, goes on from there to fit random labels.
	Adversarial *Adversarial
}

// Adversarial pre-trains on random labels until they are fitted. Its zero value
// permutes the labels once, as Tan et al. 2024 do. The run records
// adversarial_fitted, adversarial_error and adversarial_steps.
type Adversarial struct {
	// Copies, if set, makes that many copies of each row, each with a label of its
	// own and a share Zeroed of its standardised values at zero (Liu et al. 2020).
	Copies int
	Zeroed float64 // default 0.1

	Optimizer optim.Optimizer // default optim.SGD{LR: 0.01}
	Batch     int             // default 128
	Error     float64         // the training error that counts as fitted
	Steps     int             // after which it gives up; default 500,000
}

func (i Init) check(set *data.Set) error {
	a := i.Adversarial
	switch {
	case !(i.Scale > 0) || math.IsInf(i.Scale, 1):
		return fmt.Errorf("the initial weights cannot be scaled by %v", i.Scale)
	case i.File != "" && (i.Scale != 1 || i.Scheme != defaults.Scheme):
		return errors.New("weights from a file take no scheme or scale")
	case a == nil:
		return nil
	case set.Classes() == 0:
		return errors.New("an adversarial start is for classification")
	case !(a.Zeroed >= 0 && a.Zeroed < 1 && a.Error >= 0 && a.Error < 1):
		return errors.New("an adversarial start's zeroed share and error must be at least 0 and below 1")
	case a.Zeroed > 0 && a.Copies == 0:
		return errors.New("an adversarial start zeroes values only in copies; give their number")
	}
	return cmp.Or(within("adversarial copies", a.Copies, (1<<27)/set.Train().Len()), within("the adversarial batch", a.Batch, math.MaxInt32),
		within("adversarial steps", a.Steps, maxSteps), a.Optimizer.Check())
}

// drawn reports whether θ₀ follows from the seed alone.
func (i Init) drawn() bool { return i.File == "" && i.Adversarial == nil }

// values returns the weights before any pre-training.
func (i Init) values(n *network.Network, seed uint64) (v network.Values, err error) {
	if v.Weights, err = n.Params.Initial(i.Scheme, i.Scale, seed); err != nil {
		return v, err
	}
	if v.Statistics, err = n.Statistics.Initial(i.Scheme, i.Scale, seed); err != nil || i.File == "" {
		return v, err
	}
	return weightfile.Read(i.File, n, v)
}

// pretrain fits random labels, and logs how well.
func (r *run) pretrain(ctx context.Context, start network.Values) (network.Values, error) {
	a, c := r.Init.Adversarial, r.Config
	rows := adversarial.Permuted(c.Data, c.Seed)
	if a.Copies > 0 {
		rows = adversarial.Copies(c.Data, a.Copies, a.Zeroed, c.Seed)
	}
	end, err := adversarial.Fit(ctx, r.device, trainer.Options{
		Network: r.network, Source: rows, Batch: min(a.Batch, rows.Len()), Optimizer: a.Optimizer,
		Schedule: optim.Constant{}, Steps: a.Steps, Seed: c.Seed, Phase: "adversarial/", KeepLastBatch: c.LastBatch == KeepLastBatch,
	}, start, a.Error, func(step int, loss float64) { r.report(Progress{Phase: "pre-training", Done: step, Loss: loss}) })
	if err != nil {
		return start, err
	}
	fitted := end.Error <= a.Error
	if !fitted {
		r.note("The adversarial start did not fit its random labels: %.1f%% were still wrong after %d steps. "+
			"A wider network, fewer rows, a higher rate or more steps for it would help.", 100*end.Error, end.Steps)
	}
	r.book.Log.Add(0, "", measures.Value{Key: "adversarial_fitted", Number: indicator(fitted)})
	r.book.Log.Add(0, "", measures.Value{Key: "adversarial_error", Number: end.Error})
	r.book.Log.Add(0, "", measures.Value{Key: "adversarial_steps", Number: float64(end.Steps)})
	return end.Values, nil
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
