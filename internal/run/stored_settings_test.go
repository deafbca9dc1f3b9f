package run_test

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// A folder stores settings under the names of Go's types and fields. The run's own defaults are written out, but a
// zero within a layer or a hook is not. So renaming one, or changing what such a zero stands for, changes what stored
// runs mean. The file pins both.
const promises = "testdata/stored-settings.txt"

func TestStoredSettingsKeepTheirNamesAndDefaults(t *testing.T) {
	now := map[string]string{}
	known := slices.Concat(run.StoredTypes(), settings.Extras{}.Known(), []any{gengap.Config{}, gengap.TensorBoard{}, run.Running{}, data.Recipe{}})
	for _, v := range known {
		addNames(now, reflect.TypeOf(v).String(), reflect.TypeOf(v))
	}
	addDefaults(t, now, known)

	text := strings.ReplaceAll(string(must(os.ReadFile(promises))), "\r", "")
	for line := range strings.Lines(text) {
		name, promised, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " = ")
		if !alike(now[name], promised) {
			t.Errorf("stored runs rely on %s being %q, and it is now %q: keep it, or bring in a new format that translates it", name, promised, now[name])
		}
		delete(now, name)
	}
	var added string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		added += name + " = " + now[name] + "\n"
	}
	if os.Getenv("GENGAP_TEST_STORE") != "" {
		check(t, os.WriteFile(promises, []byte(text+added), 0o666))
	} else if added != "" {
		t.Errorf("these are new; GENGAP_TEST_STORE=1 adds them to %s:\n%s", promises, added)
	}
}

// alike allows numbers another processor's rounding.
func alike(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(a, b string) bool {
		x, err := strconv.ParseFloat(a, 64)
		y, err2 := strconv.ParseFloat(b, 64)
		return a == b || err == nil && err2 == nil && testutil.NearRelative(x, y, 1e-4)
	})
}

func addNames(now map[string]string, path string, t reflect.Type) {
	switch now[path] = t.Kind().String(); t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addNames(now, path+"[]", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() {
				now[path+".@unexported."+field.Name] = field.Type.Kind().String()
			}
		}
		for _, field := range spec.Fields(t) {
			addNames(now, path+"."+spec.Name(field), field.Type)
		}
	}
}

// addDefaults notes what each zero value does.
func addDefaults(t *testing.T, now map[string]string, known []any) {
	images := digits(data.Options{TrainRows: 12, TestRows: 4})
	sequences := must(data.Load(t.Context(), "lpv:length=6", data.Options{TrainRows: 12, TestRows: 4, Version: 1}))
	trains := func(name string, c gengap.Config) {
		if c.Steps, c.Threads, c.LastBatch = 3, 1, gengap.KeepLastBatch; c.Optimizer == nil {
			c.Optimizer = optim.SGD{LR: 0.05} // a run stores these, so their defaults are free to change
		}
		res := train(t, c)
		now["losses with "+name] = fmt.Sprintf("%.7g %.7g", res.BatchLosses()[2], defined(t, res, "test_loss"))
	}
	trains("no settings", gengap.Config{Data: digits(data.Options{TrainRows: 40, TestRows: 4})})
	trains("regression", gengap.Config{Data: sequences})
	trains("noise and augmentation", gengap.Config{Data: images, Noise: optim.Noise{Langevin: 0.1, Stable: 0.01, Alpha: 1.7}, Augment: data.Augment{Crop: 1, Flip: true}})
	trains("an adversarial start", gengap.Config{Data: images, Init: gengap.Init{Adversarial: &gengap.Adversarial{Copies: 12, Steps: 3}}})
	for _, scheme := range []string{"he", "he-uniform", "xavier", "xavier-normal", "lecun", "orthogonal"} {
		trains("the scheme "+scheme, gengap.Config{Data: images, Model: models.MLP(4), Init: gengap.Init{Scheme: scheme}})
	}
	for _, family := range []string{"cnn", "lenet", "vgg", "nin", "resnet"} {
		trains("the family "+family, gengap.Config{Data: images, Model: models.Model{Family: family, Channels: []int{2}, Widths: []int{3}}})
	}
	for _, layer := range []nn.Layer{nn.Conv{}, nn.MaxPool{}, nn.AvgPool{}, nn.LeakyReLU{}, nn.GELU{}, nn.BatchNorm{}, nn.Dropout{P: 0.5}, nn.Residual{Body: nn.Tanh{}}} {
		trains(fmt.Sprintf("%T", layer), gengap.Config{Data: images, Model: nn.Sequential{nn.Conv{Out: 2, NoBias: true}, layer, nn.Dense{}}})
	}
	for _, layer := range []nn.Layer{nn.LRU{}, nn.S4D{}, nn.S5{}, nn.StepDense{}, nn.GLU{}} {
		trains(fmt.Sprintf("%T", layer), gengap.Config{Data: sequences, Model: nn.Sequential{nn.Unroll{}, nn.StepDense{Out: 2}, layer, nn.StepMean{}, nn.Dense{}}})
	}
	for name, model := range map[string]nn.Layer{
		"models.SSM": models.SSM{}, "models.NeuralODE": models.NeuralODE{}, "models.LPV": models.LPV{},
		"nn.LPV": nn.Sequential{nn.Unroll{}, nn.LPV{}}, "nn.ODE": nn.Sequential{nn.Dense{Out: 3}, nn.ODE{}, nn.Dense{}},
	} {
		trains(name, gengap.Config{Data: sequences, Model: model, Optimizer: optim.SGD{LR: 0.001}})
	}

	var setup measures.Setup
	c := gengap.Config{Data: digits(data.Options{Validation: 0.1}), Model: models.MLP(4, 4), Steps: 1, Noise: optim.Noise{Langevin: 0.01}}
	check(t, train(t, c).Inspect(func(v measures.View) error { setup = v.Setup(); return nil }))
	for _, v := range append(known, optim.StepDecay{Steps: 2}, optim.WarmUp{Steps: 9}) {
		name := fmt.Sprintf("%T", v)
		switch v := v.(type) {
		case optim.Muon:
			trains(name, gengap.Config{Data: images, Model: models.MLP(4), Optimizer: v})
		case interface {
			Rule(int, float64) backend.Rule
		}:
			now["the rule of "+name] = strings.Trim(fmt.Sprint(v.Rule(3, 1).Coefficients()), "[]")
		case optim.Average:
			length := optim.Length{StepsPerEpoch: 3, Steps: 8}
			now["some weights of "+name] = fmt.Sprint(v.Weight(1, length), v.Weight(6, length), v.Weight(8, length))
		case optim.Plateau:
			_, rates := ratesOf(t, gengap.Config{Data: images, Optimizer: optim.SGD{LR: 1e-9}, Schedule: v, Steps: 13, Threads: 1})
			now["some rates under "+name] = fmt.Sprint(rates[11], rates[12])
		case optim.Schedule:
			if length := (optim.Length{StepsPerEpoch: 3, Steps: 10}); v.Check(length) == nil {
				now["a factor of "+name] = fmt.Sprint(v.Factor(5, length))
			}
		case nn.Loss:
			trains(name, gengap.Config{Data: images, Model: models.Linear(), Loss: v})
		case hooks.Until, hooks.Plateau, hooks.Patience, topology.EarlyStopping:
			plan := must(v.(hooks.Planner).Plan(setup))
			now["the plan of "+name] = fmt.Sprint(plan.Watch, spec.Describe(plan.When))
		case measures.Measure:
			if strings.HasPrefix(name, "measures.") { // a wrapper, with nothing in it
				continue
			}
			if plan, err := measures.PlanOf(v, setup); err == nil {
				now["the options of "+name] = v.Name() + ":" + spec.Options(plan.Options)
			}
		}
	}
	each, c := hooks.EverySteps(1), plain()
	script := hooks.Measure(hooks.AtEnd(), scripted("x", 1, 0.9949, 0.99, 2, 2, 2, 2, 2, 2))
	for _, h := range []hooks.Hook{hooks.Plateau{Key: "x", When: each}, hooks.Patience{Key: "x", When: each}} {
		now[fmt.Sprintf("the last step under %T", h)] = fmt.Sprint(train(t, c, h, script).Steps)
	}
}
