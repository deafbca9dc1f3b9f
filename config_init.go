package gengap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings/defaults"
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
	// Whiten sets the first layer's filters to ±v/√(λ + 0.0005), for the eigenvectors v and eigenvalues λ
	// of the second moments of the patches in up to 5000 training rows. If the layer is too narrow for
	// all, it gets those of the largest λ. Further filters and the biases stay as drawn.
	Whiten bool
	// Identity makes a hidden layer's first filters copy its input channels, if it has filters enough.
	// It is for convolutions of odd size, and dense layers that read a flat row.
	Identity bool
	// File gives the weights and batch statistics instead: it is a finished run's folder, or a file as for
	// [Import]. A run or an ONNX file also gives its Model, if the Config has none.
	File string
	// Order lists the file's layers, as [Trained] does, with commas between them.
	Order string
	// NewHead draws the last dense or convolutional layer afresh. That is done anyway if the
	// given one has another shape, or is that of a run's folder with other classes.
	NewHead bool
	// Adversarial, if set, goes on from there to fit random labels.
	Adversarial *Adversarial

	// Reopened is set by [Opener.Settings]. It lets the run go on even if the run in File has been trained further.
	Reopened bool `spec:"-"`
}

// Adversarial pre-trains on random labels until they are fitted. Its zero value
// permutes the labels once, as Tan et al. 2024 do. The run records
// adversarial_fitted, adversarial_error and adversarial_steps.
type Adversarial struct {
	// Copies, if set, makes that many copies of each row, each with a label of its
	// own and the fraction Zeroed of its standardised values set to zero (Liu et al. 2020).
	Copies int
	Zeroed float64 // default 0.1

	Optimizer optim.Optimizer // default optim.SGD{LR: 0.01}
	Batch     int             // default 128
	Error     float64         // the training error that counts as fitted
	Steps     int             // the number after which it gives up; default 500,000
}

func (i Init) start() network.Start {
	return network.Start{Scheme: i.Scheme, Scale: i.Scale, Identity: i.Identity, Whiten: i.Whiten}
}

func (i Init) check(set *data.Set) error {
	a := i.Adversarial
	switch {
	case !(i.Scale > 0) || math.IsInf(i.Scale, 1):
		return fmt.Errorf("the initial weights cannot be scaled by %v", i.Scale)
	case i.File != "" && (i.Scale != 1 || i.Scheme != defaults.Scheme):
		return errors.New("weights from a file take no scheme or scale")
	case i.File != "" && (i.Whiten || i.Identity):
		return errors.New("weights from a file take no whitening or identity start")
	case i.File == "" && (i.NewHead || i.Order != ""):
		return errors.New("a new head and an order of layers are for weights from a file or a run")
	case a == nil:
		return nil
	case set.Classes() == 0:
		return errors.New("an adversarial start is for classification")
	case !(a.Zeroed >= 0 && a.Zeroed < 1 && a.Error >= 0 && a.Error < 1):
		return errors.New("an adversarial start's zeroed share and error must be at least 0 and below 1")
	case a.Zeroed > 0 && a.Copies == 0:
		return errors.New("an adversarial start zeroes values only in copies; give their number")
	}
	return cmp.Or(
		run.CheckRange("adversarial copies", a.Copies, (1<<27)/set.Train().Len()),
		run.CheckRange("the adversarial batch", a.Batch, math.MaxInt32),
		run.CheckRange("adversarial steps", a.Steps, run.MaxSteps),
		a.Optimizer.Check(),
	)
}

// seenBefore returns the rows that the starting weights were trained on.
func (c Config) seenBefore() (run.Seen, error) {
	return run.SeenBy(c.Init.File, c.Data, func(h store.Header) (*data.Set, error) {
		return Opener{}.data(context.Background(), c.Init.File, h)
	})
}
