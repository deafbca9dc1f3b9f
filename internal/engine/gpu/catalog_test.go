//go:build !windows

package gpu_test

import (
	"math"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/measures/pacbayes"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// Many measures search, retrain or take a difference, which magnifies rounding. So
// this is a coarse check, that none breaks or reads stale data on a GPU.
func TestEveryMeasureRunsOnTheGPU(t *testing.T) {
	useGPU(t)
	c := config(models.MLP(6))
	c.Data = must(data.Digits().With(data.Options{TrainRows: 40, TestRows: 40, Validation: 0.02}))
	c.Noise = optim.Noise{Langevin: 0.001}
	here, there := must(gengap.Train(t.Context(), c)), must(gengap.Train(t.Context(), onGPU(c)))
	for _, entry := range catalog.Entries() {
		t.Run(entry.Measure.Name(), func(t *testing.T) {
			m := measures.IfApplicable(entry.Measure)
			for _, want := range must(here.Measure(t.Context(), m)) {
				if there.Value(want.Key).Step == 0 {
					must(there.Measure(t.Context(), m))
				}
				got := there.Value(want.Key)
				agrees := want.Undefined != "" || testutil.Near(got.Number, want.Number, 1e-2*math.Abs(want.Number)+1e-6)
				if got.Undefined != want.Undefined || got.Kind != want.Kind || !agrees {
					t.Errorf("got %+v, and on the CPU %+v", got.Value, want.Value)
				}
			}
		})
	}
}

func TestACertificateIsThatOfTheCPU(t *testing.T) {
	useGPU(t)
	c := gengap.Config{Data: must(data.Digits().With(data.Options{TrainRows: 200, TestRows: 30, Reserved: 1})), Model: models.CNN([]int{2}, 6)}
	figures := func(c gengap.Config) sights {
		res := must(pacbayes.Certify(t.Context(), c, pacbayes.Options{Steps: 20, Batch: 16, Passes: 2}))
		return sights{"certificate": {res.Certificate()}, "KL": {res.KL}}
	}
	agree(t, figures(onGPU(c)), figures(c), 1e-4)
}
