package observe

import (
	"context"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/measures"
)

// beside returns a scene of the same run for another step, made at first use.
func (s *Scene) beside(other **Scene) *Scene {
	if *other == nil {
		*other = s.sibling(s.Recorder)
	}
	(*other).States, (*other).Start = s.States, s.Start
	return *other
}

// sibling returns an empty scene of the same data, which shares this one's state and its record of what is read.
func (s *Scene) sibling(r *replay.Recorder) *Scene {
	other := NewScene(r)
	other.States, other.Start, other.reads = s.States, s.Start, s.reads
	return other
}

func (v View) Initial() measures.View {
	start := v.scene.beside(&v.scene.start)
	if v.scene.Recorder.Past.Imported {
		start.unseen = measures.ErrImported
	} else if start.now.Weights == nil {
		start.Show(0, v.scene.Recorder.Past.Initial.Values)
	}
	return start.For(v.owner)
}

// pastless says why no trajectory leads to the scene, if none does.
func (s *Scene) pastless() error {
	if s.Recorder.Past.Imported {
		return measures.ErrImported
	}
	return s.detached
}

func (v View) Revisit(ctx context.Context, size int, visit func(measures.View) error) error {
	if err := v.scene.pastless(); err != nil {
		return err
	}
	earlier := v.scene.beside(&v.scene.earlier)
	return v.scene.Recorder.Revisit(ctx, size, v.scene.Now(), func(step int, values network.Values) error {
		earlier.Show(step, values)
		return visit(earlier.For(v.owner))
	})
}

func (v View) Iterates(ctx context.Context, size int, visit func(step int, theta *tensor.Dense) error) error {
	if err := v.scene.pastless(); err != nil {
		return err
	}
	return v.scene.Recorder.Iterates(ctx, size, v.scene.Now(), func(step int, weights []float32) error {
		return visit(step, dense(v.scene.network().Params.ToTorch(weights), len(weights)))
	})
}

func (v View) Distances(ctx context.Context, w measures.Window) (*mat.SymDense, error) {
	if err := v.scene.pastless(); err != nil {
		return nil, err
	}
	w = v.scene.Recorder.Canonical(w)
	if v.scene.distances[w] == nil {
		distances, err := v.scene.Recorder.Distances(ctx, w, v.scene.Now())
		if err != nil {
			return nil, err
		}
		v.scene.distances[w] = distances
	}
	return v.scene.distances[w], nil
}
