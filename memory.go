package gengap

import (
	"fmt"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/run/observe"
)

// Go ends a process whose allocation fails with a dump of its goroutines, and a container's limit
// ends it with no word at all. So a run works out its peak beforehand. Nearly all of that is
// copies of θ, and the counts here were checked against the live heap of real runs.

// The copies of θ at the peak of work that neither trains nor measures.
const (
	copiesToOpen   = 8 // θ₀ and the result, each as stored, as decoded and in the graph's layout
	copiesToImport = 8
	copiesToLoad   = 3 // a predictor, beside the file that has been read
)

// A footprint is the bytes of the host's memory that some work is still to take.
type footprint struct {
	held    float64 // from start to end
	passing float64 // on top of that, at times when no measure runs
}

// bytesOf returns the size of some copies of θ.
func (s *lab) bytesOf(copies int) float64 {
	return 4 * float64(copies) * float64(s.network.Params.Size()+s.network.Statistics.Size())
}

// onHost returns the bytes of the device's buffers if they lie in the host's memory, and otherwise 0.
func (s *lab) onHost(bytes float64) float64 {
	if _, elsewhere := s.device.(backend.Accelerator); elsewhere {
		return 0
	}
	return bytes
}

// stateCopies counts θ and the optimiser's moments.
func (s *lab) stateCopies() int {
	return 1 + s.recorder.Past.Training.Optimizer.Rule(1, 1).Moments()
}

// trainerBytes covers a trainer's state, its gradient, and a batch's activations.
func (s *lab) trainerBytes() float64 {
	return s.onHost(s.bytesOf(s.stateCopies()+1) + s.network.ActivationBytes(s.batch()))
}

// compileIfItFits is compile, for a run that the process has the memory for. It checks again
// afterwards, when the trainer's own buffers need no estimate.
func (r *run) compileIfItFits() error {
	var entries []*observe.Entry
	for _, w := range r.watchers {
		entries = append(entries, w.entries...)
	}
	rest := r.footprint()
	whole := footprint{rest.held + r.trainerBytes(), rest.passing}
	if err := r.checkMemory("training", whole, entries); err != nil {
		return err
	}
	if err := r.compile(); err != nil {
		return err
	}
	return r.checkMemory("the rest of training", rest, entries)
}

// footprint leaves out the trainer, the windows and the measures.
func (r *run) footprint() (f footprint) {
	state := r.stateCopies()
	f.held = r.bytesOf(2) + r.onHost(r.bytesOf(1)) // θ₀, the view's copy, and its evaluator's
	f.passing = r.bytesOf(1)                       // a change of layout
	if r.Dir != "" {
		f.passing = r.bytesOf(2 + 3*state) // a checkpoint: the state as fetched, in PyTorch's layout, and encoded
	}
	if r.stops {
		f.held += r.bytesOf(1) // the best weights
	}
	if r.longestReplay() > 0 {
		f.held += r.bytesOf(2*state) + r.trainerBytes() // two states to replay from, and the trainer that does it
	}
	return f
}

// checkMeasuring refuses measures of a finished run that the process lacks the memory for.
func (s *lab) checkMeasuring(entries []*observe.Entry) error {
	f := footprint{held: s.onHost(s.bytesOf(1))} // the evaluator's copy
	if s.recorder.Resident() > 0 && !s.recorder.Past.Imported {
		f.held += s.bytesOf(s.stateCopies()) + s.trainerBytes() // a replay from a checkpoint
	}
	return s.checkMemory("measuring", f, entries)
}

// checkMemory refuses work that does not fit, and blames the first of these that is too much:
// the network alone, its windows, or a measure. Measures are taken one at a time.
func (s *lab) checkMemory(work string, f footprint, entries []*observe.Entry) error {
	network, windows := fmt.Sprintf("%s a model of %s parameters", work, limit.Grouped(s.network.Params.Size())), s.recorder.Resident()
	check := func(subject string, bytes float64, advice string) error {
		if err := limit.CheckMemory(subject, bytes); err != nil {
			return fmt.Errorf("%w: %s", err, advice)
		}
		return nil
	}
	err := check(network, limit.Headroom*(f.held+f.passing), "take a smaller model or batch")
	if err == nil {
		err = check(network+", with its windows,", limit.Headroom*(f.held+f.passing)+windows,
			"take a shorter window, or a smaller memory budget (--memory) so that it spills to disk")
	}
	for _, e := range entries {
		if err != nil {
			break
		}
		err = check(fmt.Sprintf("%s, with the measure %s,", network, e.Measure.Name()), limit.Headroom*(f.held+e.Memory)+windows,
			"leave the measure out, or take a smaller model")
	}
	return err
}
