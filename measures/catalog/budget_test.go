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
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/tangent"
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
	const headline = "only the headline"
	for name, c := range map[string]struct {
		config gengap.Config
		cut    map[string]string // words of the reason, by the headline's key
	}{
		"the default run":       {config: gengap.Config{Data: digits}},
		"fcn5":                  {config: gengap.Config{Data: mnist, Model: models.FCN5(), Steps: 299}},
		"a large CNN, for long": {config: gengap.Config{Data: mnist, Model: models.CNN([]int{64, 128}, 64), Steps: 20_000}},
		"a large CNN, briefly": {gengap.Config{Data: mnist, Model: models.CNN([]int{64, 128}, 64), Steps: 500}, map[string]string{
			"ph_dim/loss": "multiplications", "sharpness": headline, "tangent_sensitivity": "multiplications",
		}},
		"a smaller one": {gengap.Config{Data: mnist, Model: models.CNN([]int{32, 64}, 256), Steps: 500}, map[string]string{
			"tangent_sensitivity": headline,
		}},
		"a larger one": {gengap.Config{Data: mnist, Model: models.CNN([]int{128, 256}, 16), Steps: 500}, map[string]string{
			"ph_dim/loss": "multiplications", "sharpness": "multiplications", "tangent_sensitivity": "multiplications",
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
			} else if plan.Abridged != nil {
				cut[key] = headline
			}
		}
		if !maps.EqualFunc(cut, c.cut, strings.Contains) {
			t.Errorf("%s: it cuts %q, want %q", name, cut, slices.Sorted(maps.Keys(c.cut)))
		}
	}
}

// The network and the length are those of the ready settings cifar10-quick.
func TestTheDefaultPresetAddsLittleToAShortRunOnCIFAR(t *testing.T) {
	const rows, pixels = 2000, 3 * 32 * 32
	x, labels := make([]float32, rows*pixels), make([]int, rows)
	for i := range labels {
		x[i*pixels+i], labels[i] = 1, i%10
	}
	set, err := data.FromSlices(data.Slices{Shape: []int{3, 32, 32}, TrainX: x, TrainLabels: labels}, data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := setupOf(t, gengap.Config{Data: set, Model: models.Airbench(24, 48, 48), Batch: 250, Steps: 600, TestViews: gengap.MirrorViews})
	members, _ := Preset("default")
	var work float64
	var taken []string
	for _, m := range members {
		if plan, err := measures.PlanOf(m, s); err != nil {
			t.Fatal(err)
		} else if plan.Skip == "" {
			work += plan.Work
			taken = append(taken, plan.Keys[0])
		}
	}
	want := []string{"ph_dim/euclidean", "step_length/euclidean", "neural_persistence", "init_distance", "spectral_norm", "path_norm", "margin", "sharpness"}
	if share := work / (3 * 600 * 250 * s.Multiplications / 2); !(share <= 0.05) || !slices.Equal(taken, want) {
		t.Errorf("it takes %v, for %.3f of the training's work", taken, share)
	}
}

func TestMultiplicationsAreCounted(t *testing.T) {
	// LeNet's two convolutions and three dense layers. Activations and the loss add 2%.
	const want = 28*28*6*25 + 10*10*16*25*6 + 400*120 + 120*84 + 84*10
	if got := setupOf(t, gengap.Config{Data: likeMNIST(t), Model: models.LeNet()}).Multiplications; !(got >= want && got <= 1.03*want) {
		t.Errorf("got %v, want %d", got, want)
	}
}

// costly says that a measure is beyond any budget, though its headline is not.
type costly struct{ measures.Abridger }

func (c costly) Plan(s measures.Setup) (measures.Plan, error) {
	plan, err := measures.PlanOf(c.Abridger, s)
	plan.Work = 1e20
	return plan, err
}

func TestAHeadlineAloneIsTheSameNumber(t *testing.T) {
	config := gengap.Config{Data: data.Digits(), Model: models.CNN([]int{4}, 8).With(models.Options{BatchNorm: true}), Steps: 5}
	train := func(ms ...measures.Measure) *gengap.Result {
		res, err := gengap.Train(t.Context(), config, hooks.Measure(hooks.AtEnd(), ms...))
		if err != nil {
			t.Fatal(err)
		}
		return res
	}
	for part, m := range map[string]measures.Abridger{
		"sharpness/invariant":     flatness.Sharpness{Rows: 32, Steps: 3},
		"tangent_sensitivity/max": tangent.Sensitivity{Rows: 10, Probes: 4},
	} {
		abridged := measures.IfAffordable(costly{m})
		whole, alone := train(m), train(abridged)
		got, want := alone.Value(m.Name()), whole.Value(m.Name())
		if got.Number != want.Number || got.StdErr != want.StdErr || got.Options != want.Options {
			t.Errorf("alone it is %+v, and with its parts %+v", got, want)
		}
		if !strings.HasPrefix(got.Note, want.Note) || !strings.Contains(got.Note, "its parts were left out") || alone.Value(part).Undefined == "" {
			t.Errorf("%s has the note %q, and the part %v", m.Name(), got.Note, alone.Value(part))
		}
		for _, both := range [][]measures.Measure{{abridged, m}, {m, abridged}} {
			if res := train(both...); res.Value(part).Number != whole.Value(part).Number || res.Value(m.Name()).Note != want.Note {
				t.Errorf("asked for by name beside the preset, %s is %v", part, res.Value(part))
			}
		}
		if renamed := train(measures.As("other", abridged)).Value("other"); renamed.Number != want.Number {
			t.Errorf("under another name %s is %v", m.Name(), renamed)
		}
	}
}
