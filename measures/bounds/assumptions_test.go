package bounds

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/numeric/confidence"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

var images = clusters([]int{1, 4, 4}, 64, 1, 0.1)

// standing gives a value's kind, or why it is undefined, and its note.
func standing(r gengap.Record) string {
	if r.Undefined != "" {
		return "undefined: " + r.Undefined
	}
	return string(r.Kind) + ": " + r.Note
}

func TestKindsFollowTheAssumptions(t *testing.T) {
	set, langevin := images.draw(0, 100, 60, data.Options{Validation: 0.2}), optim.Noise{Langevin: 0.1}
	text := filepath.Join(t.TempDir(), "text.csv")
	if err := os.WriteFile(text, []byte("colour,label\n"+strings.Repeat("red,a\nblue,b\n", 20)), 0o666); err != nil {
		t.Fatal(err)
	}
	rare := filepath.Join(t.TempDir(), "rare.csv") // the 38 test rows have colours that the 2 training rows lack
	if err := os.WriteFile(rare, []byte("colour,size,label\n"+strings.Repeat("red,1,a\nblue,2,b\ngreen,3,a\npink,4,b\n", 10)), 0o666); err != nil {
		t.Fatal(err)
	}
	load := func(path string, o data.Options) gengap.Config {
		return gengap.Config{Data: must(data.Loader{}.Load(t.Context(), path, o))}
	}
	const absent = "undefined: the run did not record"
	for name, c := range map[string]struct {
		config gengap.Config
		hook   hooks.Hook
		want   map[string][]string
	}{
		"biases": {want: map[string][]string{
			"margin_bound": {"bound term", "biases"}, "rademacher": {"certificate"}, "vc_bound": {"certificate"},
			"sgld_bound": {absent}, "conformal/coverage": {"measure", "20 validation rows"},
		}},
		"no biases": {
			config: gengap.Config{Model: models.CNN([]int{2}).With(models.Options{NoBias: true})},
			want:   map[string][]string{"margin_bound": {"certificate"}, "rademacher": {"certificate", "∞"}, "rademacher/frobenius": {"undefined", "maxpool1"}},
		},
		"batch normalisation": {
			config: gengap.Config{Model: models.MLP(4).With(models.Options{NoBias: true, BatchNorm: true})},
			want:   map[string][]string{"margin_bound": {"bound term", "biases"}, "vc_bound": {"certificate"}},
		},
		"sigmoids": {
			config: gengap.Config{Model: models.MLP(4).With(models.Options{NoBias: true, Activation: nn.Sigmoid{}})},
			want:   map[string][]string{"margin_bound": {"bound term", "sigmoid"}, "vc_bound": {absent}, "rademacher/massart": {"undefined"}},
		},
		"a residual block": {
			config: gengap.Config{Model: nn.Sequential{nn.Residual{Body: nn.Conv{Out: 2, Pad: 1}, Shortcut: nn.Conv{Out: 2, Size: 1}}, nn.Dense{}}},
			want: map[string][]string{
				"margin_bound": {"bound term", "biases"}, "rademacher": {"certificate", "∞"}, "rademacher/frobenius": {"undefined", "chain"},
				"rademacher/massart": {"measure"}, "vc_bound": {"certificate"},
			},
		},
		"categories": {
			config: load(text, data.Options{}),
			want:   map[string][]string{"finite_class_bound": {"bound term", "categories"}, "test_set_bound": {"certificate"}},
		},
		"categories of the test rows": {
			config: load(rare, data.Options{TestShare: 0.95}),
			want:   map[string][]string{"vc_bound": {"bound term", "categories"}, "test_set_bound": {"bound term", "categories"}},
		},
		"no categories, as every row is reserved": {
			config: load(rare, data.Options{TestShare: 0.95, Reserved: 1}),
			want:   map[string][]string{"vc_bound": {"certificate"}, "test_set_bound": {"certificate"}},
		},
		"an adversarial start": {
			config: gengap.Config{Noise: langevin, Init: gengap.Init{Adversarial: &gengap.Adversarial{Steps: 3}}},
			want:   map[string][]string{"sgld_bound": {"bound term", "θ₀"}, "test_set_bound": {"certificate"}},
		},
		"Adam": {config: gengap.Config{Noise: langevin, Optimizer: optim.Adam{LR: 0.01}}, want: map[string][]string{"sgld_bound": {absent}}},
		"a stopper on the test rows": {
			hook: hooks.Until{Key: "gap", Level: -1},
			want: map[string][]string{"test_set_bound": {"undefined", "gap"}, "conformal": {"undefined"}, "vc_bound": {"certificate"}},
		},
		"a stopper on the validation rows": {
			hook: hooks.Until{Key: "validation_loss"},
			want: map[string][]string{"test_set_bound": {"certificate"}, "conformal/coverage": {"measure", "30 test rows"}},
		},
	} {
		if c.config.Steps = 10; c.config.Data == nil {
			c.config.Data = set
		}
		var hs []hooks.Hook
		if c.hook != nil {
			hs = append(hs, c.hook)
		}
		run := bounded(t, c.config, hs...)
		for key, parts := range c.want {
			if got := standing(run.Value(key)); !strings.HasPrefix(got, parts[0]) || !strings.Contains(got, parts[len(parts)-1]) {
				t.Errorf("%s: %s is %q, want %q", name, key, got, parts)
			}
		}
	}
}

// A mean and a deviation such as MNIST's 0.1307 and 0.3081 are taken from the training rows.
func TestWeightsFromElsewhere(t *testing.T) {
	set := must(data.Digits().With(data.Options{Unscaled: true}))
	c := gengap.Config{Data: set, Model: models.Linear(), Steps: 1}
	file := filepath.Join(t.TempDir(), "weights.safetensors")
	writeZeros(t, file)
	plain := must(gengap.Import(t.Context(), c, gengap.Trained{Weights: file}))
	normalised := must(gengap.Import(t.Context(), c, gengap.Trained{Weights: file, Mean: []float64{0.3}}))
	for run, bits := range map[*gengap.Result]float64{plain: 0, normalised: 192} {
		must(run.Measure(t.Context(), TestSet{}, FiniteClass{}))
		slack := math.Sqrt(((650*32+bits)*math.Ln2 - math.Log(0.035)) / float64(2*set.Train().Len()))
		testutil.WantNearRelative(t, "finite_class_bound", run.Value("finite_class_bound").Number, run.Value("train_error").Number+slack, 1e-12)
	}
	c.Init.File = file
	for _, run := range []*gengap.Result{plain, bounded(t, c)} {
		if got := standing(run.Value("test_set_bound")); !strings.HasPrefix(got, "bound term") {
			t.Errorf("test_set_bound is %q", got)
		}
	}
}

// writeZeros writes a linear model of the digits as safetensors.
func writeZeros(t *testing.T, path string) {
	const header = `{"fc1.weight":{"dtype":"F32","shape":[10,64],"data_offsets":[0,2560]},` +
		`"fc1.bias":{"dtype":"F32","shape":[10],"data_offsets":[2560,2600]}}`
	content := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, 2600))
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}

// The formulas are written out here, with each thing that has to be paid for.
func TestStandardisationStatisticsAndNoisyLabelsArePaidFor(t *testing.T) {
	const n, steps = 40000, 5
	run := bounded(t, gengap.Config{
		Data:  clusters([]int{1}, 64, 0.5, 0.02).draw(0, n, 50, data.Options{LabelNoise: 0.5}),
		Model: nn.Sequential{nn.Dense{}, nn.BatchNorm{}}, Noise: optim.Noise{Langevin: 0.1}, Steps: steps,
	})
	clean, nats := run.Value("clean_train_error").Number, 192*math.Ln2-math.Log(0.035)
	d, energy := run.Value("vc_bound/dimension").Number, run.Value("sgld_bound/energy").Number
	budget := logLikelihoodRatio(energy, 0.035/2) + nats + 4*32*math.Ln2 + math.Log(4*math.Sqrt(n)*(steps+1)*(steps+2))
	for key, want := range map[string]float64{
		"finite_class_bound": clean + math.Sqrt((12*32*math.Ln2+nats)/(2*n)),
		"vc_bound":           clean + math.Sqrt(2*d*math.Log(math.E*n/d)/n) + math.Sqrt(nats/(2*n)),
		"sgld_bound":         confidence.KLInverse(clean, budget/n),
		"test_set_bound":     confidence.BinomialUpper(int(math.Round(50*run.Value("test_error").Number)), 50, 0.035),
	} {
		testutil.WantNearRelative(t, key, run.Value(key).Number, want, 1e-12)
	}
}

// The weights of full-batch descent give the gradients away, when the noise is all but nothing.
func TestEnergyIsTheSquaredStepsOverTheNoise(t *testing.T) {
	const rate, sigma = 0.1, 1e-9
	var last []float32
	want := 0.0
	config := gengap.Config{Data: images.draw(0, 30, 5, data.Options{}), Batch: 30, Steps: 6, Optimizer: optim.SGD{LR: rate}, Noise: optim.Noise{Langevin: sigma}}
	run := bounded(t, config)
	err := run.Inspect(func(v measures.View) error {
		return v.Revisit(t.Context(), 7, func(v measures.View) error {
			theta := measures.Flatten(v.Weights())
			for i := range last {
				want += math.Pow(float64(theta[i]-last[i]), 2) / (sigma * sigma * rate)
			}
			last = theta
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	testutil.WantNearRelative(t, "the energy", run.Value("sgld_bound/energy").Number, want, 1e-4)
}

func TestAGivenMarginIsUsedAsItIs(t *testing.T) {
	run := bounded(t, gengap.Config{Data: images.draw(0, 30, 5, data.Options{}), Steps: 5})
	must(run.Measure(t.Context(), SpectralMargin{Rho: 1e9}))
	testutil.WantNearRelative(t, "ρ", run.Value("margin_bound/rho").Number, 1e9, 0)
	testutil.WantNearRelative(t, "the ramp loss", run.Value("margin_bound/ramp_loss").Number, 1, 1e-6)
}

func TestBadOptionsAndRegressionAreRefused(t *testing.T) {
	s := measures.Setup{Data: data.Digits(), Layers: []measures.Layer{{Kind: measures.Dense}}}
	for m, option := range map[measures.Measure]string{
		TestSet{Delta: 1}: "delta", FiniteClass{Delta: -1}: "delta", VC{Delta: 2}: "delta", Rademacher{Delta: 1}: "delta", SGLD{Delta: 1}: "delta",
		SpectralMargin{Rho: -1}: "rho", SpectralMargin{Rho: math.Inf(1)}: "rho", Conformal{Alpha: 1}: "alpha",
	} {
		if _, err := measures.PlanOf(m, s); !strings.Contains(fmt.Sprint(err), option) {
			t.Errorf("%#v gives %v", m, err)
		}
	}
	s.Data = must(data.FromSlices(data.Slices{TrainX: []float32{1, 2, 3}, TrainY: []float32{1, 2, 4}}, data.Options{}))
	for _, m := range []measures.Measure{TestSet{}, FiniteClass{}, VC{}, Rademacher{}, SpectralMargin{}, SGLD{}} {
		if _, err := measures.PlanOf(m, s); !errors.Is(err, measures.ErrNotApplicable) {
			t.Errorf("%s in regression gives %v", m.Name(), err)
		}
	}
}
