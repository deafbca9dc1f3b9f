package run_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

// heap returns the bytes that are live, and all that have ever been allocated.
func heap() (live, allocated float64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc), float64(stats.TotalAlloc)
}

// A run holds θ and its gradient, and at its end θ alone. All else is made when it is needed, and dropped.
func TestARunKeepsNoSpareCopyOfTheWeights(t *testing.T) {
	const width = 2048
	const theta = 4 * width * (width + 64 + 10)
	set := must(data.Digits().With(data.Options{TrainRows: 16, TestRows: 16}))
	config := inFolder(t, gengap.Config{Data: set, Model: models.MLP(width, width), Steps: 3, Batch: 8, Threads: 1})
	wantCopies := func(what string, bytes, most float64) {
		if copies := bytes / theta; !(copies <= most) {
			t.Errorf("%s: %.2f copies of θ, want at most %g", what, copies, most)
		}
	}
	baseLive, baseAllocated := heap()
	watch := hooks.Func(hooks.Schedule{Steps: 3, End: true}, func(_ context.Context, e hooks.Event) error {
		live, allocated := heap()
		if e.Kind() == hooks.End {
			wantCopies("held at the end", live-baseLive, 1.5)
		} else {
			wantCopies("held in training", live-baseLive, 2.5)
			wantCopies("allocated for θ, its gradient, θ₀ in both layouts, and a checkpoint", allocated-baseAllocated, 5.5)
		}
		return nil
	})
	window := trajectory.StepLength{Window: 3, Metric: measures.Loss}
	res := must(gengap.Train(t.Context(), config, watch, hooks.Measure(hooks.AtEnd(), window, norms.InitDistance{})))

	// A copy in PyTorch's layout and one in float64 make three.
	for m, most := range map[measures.Measure]float64{
		topology.NeuralPersistence{}: 3.5, norms.Path{}: 3.5, norms.InitDistance{}: 4.5, tangent.Sensitivity{Rows: 1}: 4.5,
	} {
		check(t, res.Inspect(func(v measures.View) error {
			_, before := heap()
			_, err := m.Measure(t.Context(), v)
			_, after := heap()
			wantCopies("allocated by "+m.Name(), after-before, most)
			return err
		}))
	}
}
