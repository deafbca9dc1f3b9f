package systems_test

import (
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/nn"
)

func TestAllOtherMeasuresRunOnThem(t *testing.T) {
	set, err := data.Digits().With(data.Options{TrainRows: 8, TestRows: 4, Binary: "5-9"})
	plantest.Must(t, err)
	all, _ := catalog.Preset("all")
	res, err := gengap.Train(t.Context(), gengap.Config{
		Data: set, Steps: 2, Threads: 1,
		Model: chain{nn.AvgPool{Size: 4}, nn.Unroll{}, nn.LRU{States: 1}, nn.ReLU{}, nn.StepMean{}, nn.ODE{Solver: nn.Euler, Steps: 2}},
	}, hooks.Measure(hooks.AtEnd(), all...))
	plantest.Must(t, err)
	const params = 1 + 1 + 4*2 + 2 + 2*2 + 2 // ν and θ; B and C; D; the field
	if bits, top := res.Value("finite_class_bound/bits"), res.Value("hessian/top"); bits.Number != 32*params || top.Undefined != "" || top.Number == 0 {
		t.Errorf("got %+v and %+v", bits, top)
	}
	if margin := res.Value("margin/normalised"); margin.Undefined == "" {
		t.Errorf("the margin was divided by a product of norms: %+v", margin)
	}
}
