package run

import (
	"fmt"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/run/observe"
)

// Go ends a process whose allocation fails with a dump of its goroutines, and a container's limit
// ends it with no word at all. So a run works out its peak beforehand. Nearly all of that is
// copies of θ, and the counts here were checked against the live heap of real runs.

// The copies of θ that are held at the peak of work that neither trains nor measures.
const (
	CopiesToOpen   = 8 // θ₀ and the result, each as stored, as decoded and in the graph's layout
	CopiesToImport = 8
	CopiesToLoad   = 3 // a predictor, beside the file that has been read
)

// A footprint is the bytes of the host's memory that some work has yet to allocate.
type footprint struct {
	held      float64 // from start to end
	transient float64 // on top of that, at times when no measure runs
}

// bytesOf returns the size of a number of copies of θ.
func (s *session) bytesOf(copies int) float64 {
	return 4 * float64(copies) * float64(s.network().Params.Size()+s.network().Statistics.Size())
}

// onHost returns the bytes of the device's buffers if they lie in the host's memory, and otherwise 0.
func (s *session) onHost(bytes float64) float64 {
	if _, elsewhere := s.device.(backend.Accelerator); elsewhere {
		return 0
	}
	return bytes
}

// stateCopies counts θ and the optimiser's moments.
func (s *session) stateCopies() int {
	return s.Training.StateCopies()
}

// trainerBytes covers a trainer's state, its gradient, and a batch's activations.
func (s *session) trainerBytes() float64 {
	return s.onHost(s.bytesOf(s.stateCopies()+1) + s.network().ActivationBytes(s.Training.Batch))
}

// footprint returns what training takes besides the trainer, the windows and the measures.
func (l *Loop) footprint() (f footprint) {
	state := l.stateCopies()
	f.held = l.bytesOf(1) // θ₀
	if _, elsewhere := l.device.(backend.Accelerator); elsewhere {
		f.held += l.bytesOf(state) // the state, as fetched
	}
	f.transient = l.bytesOf(1) // a change of layout
	if l.Folder != "" {
		f.transient = l.bytesOf(state) // a checkpoint: the state in PyTorch's layout
	}
	if l.MayStop() {
		f.held += l.bytesOf(2) // the best weights, and their copy in a checkpoint or an evaluator
	}
	if l.longestReplay() > 0 {
		f.held += l.bytesOf(2*state) + l.trainerBytes() // two states to replay from, and the trainer that does it
	}
	return f
}

// checkMemoryToMeasure refuses measures of a finished run that the process lacks the memory for.
func (s *session) checkMemoryToMeasure(entries []*observe.Entry) error {
	f := footprint{held: s.onHost(s.bytesOf(1))} // the evaluator's copy
	if s.recorder.Resident() > 0 && !s.recorder.Past.Imported {
		f.held += s.bytesOf(s.stateCopies()) + s.trainerBytes() // a replay from a checkpoint
	}
	return s.checkMemory("measuring", f, entries)
}

// checkMemory refuses work that does not fit, and blames the first of these that is too much:
// the network alone, its windows, or a measure. Measures are taken one at a time.
func (s *session) checkMemory(work string, f footprint, entries []*observe.Entry) error {
	network, windows := fmt.Sprintf("%s a model of %s parameters", work, limit.Grouped(s.network().Params.Size())), s.recorder.Resident()
	check := func(subject string, bytes float64, advice string) error {
		if err := limit.CheckMemory(subject, bytes); err != nil {
			return fmt.Errorf("%w: %s", err, advice)
		}
		return nil
	}
	err := check(network, limit.Headroom*(f.held+f.transient), "take a smaller model or batch")
	if err == nil {
		err = check(network+", with its windows,", limit.Headroom*(f.held+f.transient)+windows,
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
