// Package observe is what hooks and measures see of a run. A [Snapshot] holds a copy of the weights at
// one step, a [View] of it implements measures.View, and a [Registry] takes the run's measures of it.
package observe

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// A Snapshot is a run at one step, with what has been computed of it.
type Snapshot struct {
	Recorder *replay.Recorder
	States   *store.States // of hooks and measures; all snapshots of a run share them
	Start    Start

	now    trainer.State
	live   *network.Storage // holds the values of now, until they are fetched from the device
	isLive bool             // now is the step that ShowLive was last given

	evaluator *network.Evaluator
	loaded    bool // the evaluator holds the values of now
	distances map[measures.Window]*mat.SymDense
	reads     *reads

	start, earlier, scratch *Snapshot // made on demand for Initial, Revisit and With

	noWeights    error // why the snapshot has no weights, if it has none
	noTrajectory error // why no trajectory leads to it, if none does
}

// A Start says where θ₀ came from.
type Start struct {
	// SawData says why it may depend on the data. Draw, if set, gives the θ₀ of any seed and training rows.
	SawData string
	Draw    func(seed uint64, rows network.Inputs) (network.Values, error)
	// Whitened says that Draw reads the rows.
	Whitened bool
	// Adversarial says that it was pre-trained on random labels.
	Adversarial bool
}

// NewSnapshot returns a snapshot that shows nothing yet. If the recorder has no
// LastStep, its run is taken to end at whichever step is shown.
func NewSnapshot(r *replay.Recorder) *Snapshot {
	s := &Snapshot{Recorder: r, States: new(store.States{}.Clone()), reads: newReads(r.Data), distances: map[measures.Window]*mat.SymDense{}}
	if r.LastStep == nil {
		r.LastStep = s.Step
	}
	return s
}

// Show makes the snapshot a copy of a step's values.
func (s *Snapshot) Show(step int, v network.Values) {
	s.now.Weights = append(s.now.Weights[:0], v.Weights...)
	s.now.Statistics = append(s.now.Statistics[:0], v.Statistics...)
	s.moveTo(step)
}

// ShowLive points the snapshot at values on a device, which must not change while it is
// used at this step. They are copied to the host only if they are asked for.
func (s *Snapshot) ShowLive(step int, live network.Storage) {
	if s.isLive && s.now.Step == step {
		return // what has been computed of this step still holds
	}
	s.moveTo(step)
	s.live = new(live)
	s.isLive = true
}

// moveTo forgets all that was computed of the former step.
func (s *Snapshot) moveTo(step int) {
	s.now.Step = step
	s.live = nil
	s.isLive = false
	s.loaded = false
	clear(s.distances)
}

// Now returns the step and the values that are shown. They are valid until another step is shown.
func (s *Snapshot) Now() trainer.State {
	if s.live != nil {
		s.live.ReadInto(&s.now.Values)
		s.live = nil
	}
	return s.now
}

// Step returns the step that is shown.
func (s *Snapshot) Step() int { return s.now.Step }

func (s *Snapshot) network() *network.Network { return s.Recorder.Past.Training.Network }

// Evaluator returns an evaluator that holds the values shown.
func (s *Snapshot) Evaluator() (*network.Evaluator, error) {
	if s.noWeights != nil {
		return nil, s.noWeights
	}
	if s.evaluator == nil {
		evaluator, err := s.network().NewEvaluator(s.Recorder.Device)
		if err != nil {
			return nil, err
		}
		s.evaluator = evaluator
	}
	switch {
	case s.loaded:
	case s.live != nil:
		s.evaluator.Copy(*s.live)
	default:
		s.evaluator.Write(s.now.Values)
	}
	s.loaded = true
	return s.evaluator, nil
}
