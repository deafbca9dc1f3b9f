package systems_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// anyArchitecture lists the measures that see a network only through its outputs, its
// activations, its derivatives and all of θ. One that walks the layers must not be added here.
var anyArchitecture = strings.Fields(`
	ph_dim box_dim lifetime_sum magnitude positive_magnitude ph_bound worst_gap step_length tail_index noise_scale
	activation_ph davies_bouldin tangent_sensitivity ntk params param_norm init_distance margin entropy
	sharpness hessian flatness mixup augmentation stability rademacher_fit disagreement
	test_set_bound conformal finite_class_bound compression_bound sgld_bound`)

func TestMeasuresOfLayersDeclineTheseNetworks(t *testing.T) {
	for name, model := range map[string]nn.Layer{
		"a GLU":                    models.SSM{System: nn.LRU{States: 1}, Width: 2, Blocks: 1},
		"a ReLU MLP, with no skip": models.SSM{System: nn.S4D{States: 1}, Width: 2, Blocks: 1, Mixing: models.MLPMixing, NoSkip: true},
		"an ODE":                   models.NeuralODE{Width: 2, Steps: 1},
		"an LPV system":            models.LPV{States: 1, Solver: nn.Euler},
		"a scan among dense ones":  layers{nn.Dense{Out: 2}, nn.ReLU{}, nn.Unroll{}, nn.S5{States: 1}, nn.Dense{}},
	} {
		setup := train(t, model).setup
		for _, entry := range catalog.Entries() {
			_, err := measures.PlanOf(entry.Measure, setup)
			if !errors.Is(err, measures.ErrNotApplicable) && !slices.Contains(anyArchitecture, entry.Measure.Name()) && !strings.HasPrefix(strings.ToLower(entry.Family), "dynamic") {
				t.Errorf("%s does not decline %s (%v); if it walks no layers, add it to anyArchitecture", entry.Measure.Name(), name, err)
			}
		}
	}
}

func TestAllOtherMeasuresRunOnThem(t *testing.T) {
	set, err := data.Digits().With(data.Options{TrainRows: 8, TestRows: 4, Binary: "5-9"})
	plantest.Must(t, err)
	all, _ := catalog.Preset("all")
	res, err := gengap.Train(t.Context(), gengap.Config{
		Data: set, Steps: 2, Threads: 1,
		Model: layers{nn.AvgPool{Size: 4}, nn.Unroll{}, nn.LRU{States: 1}, nn.ReLU{}, nn.StepMean{}, nn.ODE{Solver: nn.Euler, Steps: 2}},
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
