// Package trainer takes training steps. A step is a pure function of the options
// and the state, so any stretch of a run can be replayed.
package trainer

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/optim"
)

// ErrDiverged says that the loss or a weight ceased to be finite.
var ErrDiverged = errors.New("the training diverged")

// Options are all that shapes a step.
type Options struct {
	Network   *network.Network
	Source    backend.Source
	Batch     int // at most the number of rows
	Optimizer optim.Optimizer
	Schedule  optim.Schedule
	Steps     int // the run's length, for the schedule; 0 if it has none
	Clip      float64
	Noise     optim.Noise
	Augment   data.Augment
	Seed      uint64
	Phase     string // sets the random streams of pre-training apart
	// KeepLastBatch leaves the last batch of an epoch as short as it comes, as PyTorch does.
	KeepLastBatch bool
}

// LastBatchIsTiny reports whether an epoch of full batches would leave over less than half of one.
func LastBatchIsTiny(rows, batch int) bool {
	return rows > batch && 0 < rows%batch && 2*(rows%batch) < batch
}

// batch returns where an epoch's i-th batch starts in the order of the rows, and its size. A tiny last
// batch would take a full step along a very noisy gradient, so it and the one before share their rows evenly.
func (o Options) batch(i int) (start, size int) {
	rows, last := o.Source.Len(), o.StepsPerEpoch()-1
	if o.KeepLastBatch || i < last-1 || !LastBatchIsTiny(rows, o.Batch) {
		return i * o.Batch, min(o.Batch, rows-i*o.Batch)
	}
	shared := rows - (last-1)*o.Batch
	if i == last {
		return rows - shared/2, shared / 2
	}
	return i * o.Batch, shared - shared/2
}

// StepsPerEpoch counts a shorter last batch too.
func (o Options) StepsPerEpoch() int { return (o.Source.Len() + o.Batch - 1) / o.Batch }

// Length returns the run's length as a schedule sees it.
func (o Options) Length() optim.Length {
	return optim.Length{StepsPerEpoch: o.StepsPerEpoch(), Steps: o.Steps}
}

// Check refuses a schedule or a noise that does not suit the run.
func (o Options) Check() error { return cmp.Or(o.Schedule.Check(o.Length()), o.checkNoise()) }

func (o Options) stream(purpose string) random.Stream { return random.New(o.Seed, o.Phase+purpose) }

// State is all that changes in training.
type State struct {
	Step int
	network.Values
	Moments [][]float32 // the optimiser's; nil means zeros
}

// A Trainer holds a State on a device.
type Trainer struct {
	Options
	device       network.Device
	storage      network.Storage
	gradients    network.Buffer
	moments      []network.Buffer
	coefficients network.Buffer
	clock        backend.Buffer[uint32]
	noise        *noise
	check        finiteCheck
	passes       map[int]*pass // by the size of their batch

	step    int
	shuffle random.Stream
	order   []uint32 // of the rows in epoch ordered
	ordered int
	latest  *pass

	// What is written to the device each step lives here, so as not to be allocated.
	clockWords [2]uint32
	ruleWords  [8]float32
}

// New compiles the steps. The state is all zeros until Load.
func New(device network.Device, o Options) (*Trainer, error) {
	t := &Trainer{Options: o, device: device, shuffle: o.stream("shuffle"), order: make([]uint32, o.Source.Len()), ordered: -1}
	if err := t.allocate(); err != nil {
		return nil, err
	}
	var err error
	if t.noise, err = newNoise(t); err != nil {
		return nil, err
	}
	if t.check, err = newFiniteCheck(device, t.storage); err != nil {
		return nil, err
	}
	t.passes = map[int]*pass{}
	for _, i := range []int{0, max(0, o.StepsPerEpoch()-2), o.StepsPerEpoch() - 1} {
		if _, size := o.batch(i); t.passes[size] == nil && err == nil {
			t.passes[size], err = t.compile(size)
		}
	}
	return t, err
}

func (t *Trainer) allocate() (err error) {
	floats := func(n int) network.Buffer {
		buffer, failure := t.device.Floats(n)
		err = errors.Join(err, failure)
		return buffer
	}
	if t.storage, err = t.Network.NewStorage(t.device); err != nil {
		return err
	}
	t.clock, err = t.device.Words(len(t.clockWords))
	t.gradients, t.coefficients = floats(t.Network.Params.Size()), floats(len(t.ruleWords))
	for range t.Optimizer.Rule(1, 1).Moments() {
		t.moments = append(t.moments, floats(t.Network.Params.Size()))
	}
	return err
}

// Load replaces the state.
func (t *Trainer) Load(s State) {
	t.step, t.latest = s.Step, nil
	t.storage.Write(s.Values)
	for i, moment := range t.moments {
		if s.Moments == nil {
			moment.Write(make([]float32, moment.Len()))
		} else {
			moment.Write(s.Moments[i])
		}
	}
}

// State returns a copy of the state.
func (t *Trainer) State() State {
	s := State{Step: t.step, Values: t.storage.Read()}
	for _, moment := range t.moments {
		s.Moments = append(s.Moments, network.Fetch(moment))
	}
	return s
}

// Done returns the number of updates made.
func (t *Trainer) Done() int { return t.step }

// Storage returns the live values, which must only be read.
func (t *Trainer) Storage() network.Storage { return t.storage }

// Step makes one update, and returns the minibatch's mean loss before it. It
// allocates nothing, except for stock ops and Noise.AlphaAt. A step that fails is
// not counted.
func (t *Trainer) Step() (loss float64, err error) {
	epoch := t.step / t.StepsPerEpoch()
	if t.ordered != epoch {
		source := t.shuffle.At(uint64(epoch))
		random.Permute(&source, t.order)
		t.ordered = epoch
	}
	start, size := t.batch(t.step % t.StepsPerEpoch())
	p := t.passes[size]
	p.index = t.order[start:][:size]
	p.rows.Write(p.index)

	step, factor := t.step+1, t.Schedule.Factor(t.step, t.Length())
	if !(factor >= 0) || math.IsInf(factor, 1) {
		return 0, fmt.Errorf("the schedule's factor for step %d is %v", step, factor)
	}
	t.clockWords = [2]uint32{uint32(step), uint32(uint64(step) >> 32)}
	t.clock.Write(t.clockWords[:])
	rule := t.Optimizer.Rule(step, factor)
	t.ruleWords = rule.Coefficients()
	t.coefficients.Write(t.ruleWords[:])
	if err := t.noise.prepare(step, rule.LR); err != nil {
		return 0, err
	}
	if err := p.program.Run(); err != nil {
		return 0, err
	}

	if p.losses.Read(p.lossValues); t.device.Err() != nil {
		return 0, t.device.Err()
	}
	t.step, t.latest = step, p
	return Mean(p.lossValues), nil
}

// Mean returns the mean of losses, summed in float64.
func Mean(losses []float32) float64 {
	sum := 0.0
	for _, loss := range losses {
		sum += float64(loss)
	}
	return sum / float64(len(losses))
}
