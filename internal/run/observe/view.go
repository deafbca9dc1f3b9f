// Package observe implements measures.View, on a copy of a network's values.
package observe

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/sealed"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// A Scene is a run at one step, with what has been computed of it.
type Scene struct {
	Recorder *replay.Recorder
	States   *store.States // of hooks and measures; all snapshots of a run share them
	Start    Start

	reads     *reads
	now       trainer.State
	live      *network.Storage // holds now's values, if they have not been fetched yet
	isLive    bool             // now is the step that ShowLive was last given
	evaluator *network.Evaluator
	loaded    bool // the evaluator holds now's values
	distances map[measures.Window]*mat.SymDense

	start, earlier, scratch *Scene // for Initial, Revisit and With
	// Why the scene has no weights, and why it has no trajectory.
	unseen, detached error
}

// A Start says where θ₀ came from.
type Start struct {
	// SawData says why it may depend on the data. If it is empty, Draw gives any seed's θ₀.
	SawData string
	Draw    func(seed uint64) (network.Values, error)
	// Adversarial says that it was pre-trained on random labels.
	Adversarial bool
}

// NewScene returns a scene that shows nothing yet. If the recorder has no
// LastStep, its run is taken to end at whichever step is shown.
func NewScene(r *replay.Recorder) *Scene {
	s := &Scene{Recorder: r, States: new(store.States{}.Clone()), reads: newReads(r.Data), distances: map[measures.Window]*mat.SymDense{}}
	if r.LastStep == nil {
		r.LastStep = s.Step
	}
	return s
}

// Show turns to a step's values, which it copies.
func (s *Scene) Show(step int, v network.Values) {
	s.now.Weights, s.now.Statistics = append(s.now.Weights[:0], v.Weights...), append(s.now.Statistics[:0], v.Statistics...)
	s.turnTo(step)
}

// ShowLive turns to the values on a device, which must not change while the scene is
// used at this step. They come to the host only if they are asked for.
func (s *Scene) ShowLive(step int, live network.Storage) {
	if s.isLive && s.now.Step == step {
		return // what has been computed of this step still holds
	}
	s.turnTo(step)
	s.live = new(live)
	s.isLive = true
}

func (s *Scene) turnTo(step int) {
	s.now.Step = step
	s.live = nil
	s.isLive = false
	s.loaded = false
	clear(s.distances)
}

// Now returns what is shown, until the scene turns to another step.
func (s *Scene) Now() trainer.State {
	if s.live != nil {
		s.live.ReadInto(&s.now.Values)
		s.live = nil
	}
	return s.now
}

// Step returns the step that is shown.
func (s *Scene) Step() int { return s.now.Step }

func (s *Scene) network() *network.Network { return s.Recorder.Past.Training.Network }

// Evaluator returns an evaluator of what is shown.
func (s *Scene) Evaluator() (*network.Evaluator, error) {
	if s.unseen != nil {
		return nil, s.unseen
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

// A View is a scene as one hook or measure sees it.
type View struct {
	sealed.Marker
	scene *Scene
	owner string
}

var _ measures.View = View{}

// For returns the view whose state is kept under a name.
func (s *Scene) For(owner string) View { return View{scene: s, owner: owner} }

func (v View) Setup() measures.Setup {
	n, r := v.scene.network(), v.scene.Recorder
	setup := measures.Setup{
		Data: v.scene.reads.set, Memory: r.Memory, Params: n.Params.Size(), Multiplications: n.Multiplications, FirstOrderOnly: n.FirstOrderOnly,
		Optimizer: optimiser(r.Past.Training, 1), Imported: r.Past.Imported, Watched: slices.Clone(v.scene.States.Watched),
		StartSawData: v.scene.Start.SawData, AdversarialStart: v.scene.Start.Adversarial,
	}
	if r.Past.Training.Steps > 0 || r.LastStep() <= v.Step() {
		setup.Steps = r.LastStep()
	}
	if setup.Imported {
		setup.StartSawData, setup.AdversarialStart = "the weights were imported", false
	}
	for _, l := range n.Layers {
		setup.Layers = append(setup.Layers, measures.Layer{
			Name: l.Name, Kind: measures.LayerKind(l.Kind), Inputs: slices.Clone(l.Inputs), Shape: slices.Clone(l.Shape),
			Slope: l.Slope, Epsilon: l.Epsilon, Size: l.Size, Stride: l.Stride, Pad: l.Pad, Options: l.Options,
		})
	}
	return setup
}

// Tensors splits a flat vector into copies of its named parts, in PyTorch's layout.
func Tensors(layout network.Layout, flat []float32) []measures.Tensor {
	if flat == nil {
		return nil
	}
	torch, tensors := layout.ToTorch(flat), make([]measures.Tensor, len(layout))
	for i, e := range layout {
		tensors[i] = measures.Tensor{Name: e.Name, Value: dense(e.Of(torch), e.Shape...)}
	}
	return tensors
}

func dense(values []float32, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
}

func (v View) Step() int    { return v.scene.Step() }
func (v View) Threads() int { return v.scene.Recorder.Threads }

func (v View) Weights() []measures.Tensor {
	return Tensors(v.scene.network().Params, v.scene.Now().Weights)
}

func (v View) Statistics() []measures.Tensor {
	return Tensors(v.scene.network().Statistics, v.scene.Now().Statistics)
}

func (v View) Optimizer() measures.Optimizer {
	return optimiser(v.scene.Recorder.Past.Training, max(1, v.Step()))
}

func optimiser(o trainer.Options, step int) measures.Optimizer {
	rule := o.Optimizer.Rule(step, o.Schedule.Factor(step-1, o.Length()))
	described := measures.Optimizer{
		Rate: rule.LR, Batch: o.Batch, SGD: rule.Func == kernel.Descend || rule.Func == kernel.Momentum,
		WeightDecay: rule.Decay, Clip: o.Clip, Langevin: o.Noise.Langevin, Stable: o.Noise.Stable, Augmented: o.Augment != data.Augment{},
	}
	if described.SGD {
		described.Momentum = rule.M
	}
	return described
}

func (v View) Random(purpose string) *rand.Rand {
	source := random.New(v.scene.Recorder.Past.Training.Seed, "measure/"+purpose).At(uint64(v.Step()))
	return rand.New(&source)
}

func (v View) LoadState(pointer any) error {
	if saved, ok := v.scene.States.Saved[v.owner]; ok {
		decoder := msgpack.NewDecoder(bytes.NewReader(saved))
		decoder.DisallowUnknownFields(true) // a field that was renamed would start from zero
		if err := decoder.Decode(pointer); err != nil {
			return fmt.Errorf("loading its state: %w", err)
		}
	}
	return nil
}

func (v View) SaveState(value any) error {
	saved, err := msgpack.Marshal(value)
	if err != nil {
		return fmt.Errorf("saving its state: %w", err)
	}
	v.scene.States.Saved[v.owner] = saved
	return nil
}
