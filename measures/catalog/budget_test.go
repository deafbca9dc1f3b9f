package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

// A witness notes the setup of a run.
type witness struct{ setup *measures.Setup }

func (witness) Name() string { return "witness" }

func (w witness) Plan(s measures.Setup) (measures.Plan, error) {
	*w.setup = s
	return measures.Plan{}, nil
}

func (witness) Measure(context.Context, measures.View) ([]measures.Value, error) { return nil, nil }

func setupOf(t *testing.T, c gengap.Config) (s measures.Setup) {
	t.Helper()
	if _, err := gengap.Check(c, hooks.Measure(hooks.AtEnd(), witness{&s})); err != nil {
		t.Fatal(err)
	}
	return s
}

// likeMNIST has the shapes of MNIST, and enough rows for the default preset.
func likeMNIST(t *testing.T) *data.Set {
	x, labels := make([]float32, 300*784), make([]int, 300)
	for i := range labels {
		x[i*784+i], labels[i] = 1, i%10
	}
	set, err := data.FromSlices(data.Slices{Shape: []int{1, 28, 28}, TrainX: x, TrainLabels: labels}, data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestTheDefaultPresetKeepsToItsBudget(t *testing.T) {
	digits, mnist := data.Digits(), likeMNIST(t)
	const window, short = "window of the weights would take 20.5 GB", "window needs 299 steps, and the run has 298"
	for name, c := range map[string]struct {
		config gengap.Config
		cut    map[string]string // words of the reason, by the headline's key
	}{
		"the default run":       {config: gengap.Config{Data: digits}},
		"fcn5":                  {config: gengap.Config{Data: mnist, Model: models.FCN5(), Steps: 299}},
		"a large CNN, for long": {config: gengap.Config{Data: mnist, Model: models.CNN([]int{64, 128}, 64), Steps: 20_000}},
		"a large CNN, briefly": {gengap.Config{Data: mnist, Model: models.CNN([]int{64, 128}, 64), Steps: 500}, map[string]string{
			"ph_dim/loss": "multiplications", "sharpness": "multiplications",
		}},
		"a wide MLP": {gengap.Config{Data: digits, Model: models.MLP(4096, 4096), Epochs: 10, Memory: 100e9}, map[string]string{
			"ph_dim/euclidean": window, "step_length/euclidean": window, "ph_dim/loss": "1e+12 multiplications", "sharpness": "1.4 GB of memory",
		}},
		"a short run": {gengap.Config{Data: digits, Steps: 298}, map[string]string{
			"ph_dim/euclidean": short, "step_length/euclidean": short, "ph_dim/loss": short,
		}},
	} {
		setup, cut := setupOf(t, c.config), map[string]string{}
		members, _ := Preset("default")
		for i, key := range keysOf(t, "default", measures.Dense) {
			if plan, err := measures.PlanOf(members[i], setup); err != nil {
				t.Fatal(err)
			} else if plan.Skip != "" {
				cut[key] = plan.Skip
			}
		}
		if !maps.EqualFunc(cut, c.cut, strings.Contains) {
			t.Errorf("%s: it cuts %q, want %q", name, cut, slices.Sorted(maps.Keys(c.cut)))
		}
	}
}

func TestMultiplicationsAreCounted(t *testing.T) {
	// LeNet's two convolutions and three dense layers. Activations and the loss add 2%.
	const want = 28*28*6*25 + 10*10*16*25*6 + 400*120 + 120*84 + 84*10
	if got := setupOf(t, gengap.Config{Data: likeMNIST(t), Model: models.LeNet()}).Multiplications; !(got >= want && got <= 1.03*want) {
		t.Errorf("got %v, want %d", got, want)
	}
}
