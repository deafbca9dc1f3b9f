package settings

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// Written returns the flags of 'gengap train' that give the run of a header. They have been parsed
// again and compared with it. The error says why there are none, as for many a run that was made in Go.
func Written(h store.Header, extras Extras) (Values, error) {
	var c gengap.Config
	var recipe data.Recipe
	var hs []hooks.Hook
	known := slices.Concat(flagTypes(), extras.Known())
	if err := cmp.Or(spec.Rebuild(h.Settings, &c, known), spec.Rebuild(h.Data, &recipe, nil), spec.Rebuild(h.Hooks, &hs, known)); err != nil {
		return nil, fmt.Errorf("no flag stands for a part of it (%w)", err)
	}
	if recipe.Source == "" {
		return nil, errors.New("its data were made in memory")
	}
	w, recipe := writer{Values{}, extras}, builtin.PlainRecipe(recipe)
	w.data(recipe)
	w.model(c)
	w.training(c)
	w.hooks(hs)
	if running, _ := h.Running.(map[string]any); running["keep_trajectory"] == true {
		w.add("keep-trajectory", true)
	}
	if platform := strings.Fields(h.Platform); len(platform) > 0 && strings.HasPrefix(platform[len(platform)-1], "cuda") {
		w.add("device", platform[len(platform)-1])
	}
	r, err := Parse(w.values, extras)
	if err != nil {
		return nil, fmt.Errorf("no flag stands for a part of it (%w)", err)
	}
	if difference := r.differenceFrom(c, recipe, hs); difference != "" {
		return nil, fmt.Errorf("the nearest flags give another run (%s)", difference)
	}
	return w.values, nil
}

// flagTypes has a value of each type that flags can put in a Config or among its hooks.
func flagTypes() []any {
	types := append([]any{models.Model{}}, builtin.Schedules...)
	for _, d := range dynamicModels {
		types = append(types, d.value)
	}
	types = append(types, nn.LRU{}, nn.S4D{}, nn.S5{})
	for _, a := range activations {
		types = append(types, a.value)
	}
	for _, l := range losses {
		types = append(types, l.value)
	}
	for _, m := range methods {
		types = append(types, m.value.Optimizer)
	}
	return append(types, hookTypes...)
}

// differenceFrom names a setting in which a stored run differs from this one.
func (r *Run) differenceFrom(c gengap.Config, recipe data.Recipe, hs []hooks.Hook) string {
	parsed := r.Config
	parsed.Optimizer, parsed.Loss = r.optimiser.build(true), cmp.Or[nn.Loss](parsed.Loss, nn.CrossEntropy{})
	if o, name := optimiserOf(c.Optimizer); name != "" {
		c.Optimizer = o.rule()
	}
	c.Model = asFlagsHaveIt(c.Model)
	asked := slices.Concat(r.watchers(), r.until, r.patience)
	return spec.Difference(
		map[string]any{"settings": spec.Describe(c), "data": spec.Describe(recipe), "hooks": describeHooks(hs)},
		map[string]any{"settings": spec.Describe(parsed), "data": spec.Describe(data.Recipe{Source: r.Source, Options: r.Data}), "hooks": describeHooks(asked)},
	)
}

// asFlagsHaveIt writes a model's defaults in the way that Parse does.
func asFlagsHaveIt(layer nn.Layer) nn.Layer {
	if m, ok := layer.(models.SSM); ok {
		if m.System == nil {
			m.System = nn.LRU{}
		}
		if m.Skip == 1 {
			m.Skip = 0
		}
		layer = m
	}
	if o, with, ok := optionsOf(layer); ok && o.Activation == (nn.ReLU{}) {
		o.Activation = nil
		return with(o)
	}
	return layer
}

// A writer turns the parts of a run into flags. What it cannot write it leaves out.
type writer struct {
	values Values
	extras Extras
}

// add leaves out a zero, and the flag's default.
func (w writer) add(name string, value any) {
	text := textOf(value)
	if f := flagsByName()[name]; !reflect.ValueOf(value).IsZero() && text != f.Default {
		w.put(name, text)
	}
}

func (w writer) put(name, text string) {
	w.values[name] = Value{Texts: append(w.values[name].Texts, text)}
}

func textOf(value any) string {
	switch value := value.(type) {
	case encoding.TextMarshaler:
		if text, err := value.MarshalText(); err == nil {
			return string(text)
		}
	case float64:
		return strings.Replace(strconv.FormatFloat(value, 'g', -1, 64), "e-0", "e-", 1)
	}
	return fmt.Sprint(value)
}

// phraseText writes NAME[:key=value,…] from keys and values in turn, without the zeros.
func phraseText(name string, pairs ...any) string {
	separator := ":"
	for pair := range slices.Chunk(pairs, 2) {
		if !reflect.ValueOf(pair[1]).IsZero() {
			name, separator = fmt.Sprint(name, separator, pair[0], "=", textOf(pair[1])), ","
		}
	}
	return name
}

// changes returns the options in which a measure or layer differs from another of its type, as keys and texts in turn.
func changes(of, from any) (pairs []any) {
	for _, o := range Options(of) {
		field := func(v any) any { return reflect.Indirect(reflect.ValueOf(v)).FieldByIndex(o.index).Interface() }
		if !reflect.DeepEqual(field(of), field(from)) {
			pairs = append(pairs, o.Name, textOf(field(of)))
		}
	}
	return pairs
}

func sameType(a, b any) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

func (w writer) data(recipe data.Recipe) {
	o := recipe.Options
	w.put("data", recipe.Source)
	w.add("test-data", o.TestData)
	w.table(o.Table)
	for name, value := range map[string]any{
		"target": o.Target, "task": o.Task, "binary": o.Binary, "train-rows": o.TrainRows, "test-rows": o.TestRows,
		"test-share": o.TestShare, "validation": o.Validation, "label-noise": o.LabelNoise, "pixels": o.Pixels,
		"unscaled": o.Unscaled, "data-seed": o.Seed, "shape": o.Shape, "axes": o.Axes, "target-unit": o.TargetUnit,
		"data-version": o.Version,
	} {
		w.add(name, value)
	}
}

func (w writer) model(c gengap.Config) {
	w.put("model", w.modelPhrase(c.Model))
	if m, _, ok := optionsOf(c.Model); ok {
		var plain Run
		plain.extras = w.extras
		_ = plain.setModel(w.modelPhrase(c.Model)) // a name that is not known fails later, with the rest
		base, _, _ := optionsOf(plain.Config.Model)
		for _, a := range activations[1:] {
			if sameType(a.value, m.Activation) {
				w.add("activation", phraseText(a.name, changes(m.Activation, a.value)...))
			}
		}
		for name, pair := range map[string][2]any{
			"dropout": {m.Dropout, base.Dropout}, "batch-norm": {m.BatchNorm, base.BatchNorm}, "no-bias": {m.NoBias, base.NoBias},
		} {
			if pair[0] != pair[1] {
				w.put(name, textOf(pair[0]))
			}
		}
	}
	for _, l := range losses[1:] {
		if sameType(l.value, c.Loss) {
			w.put("loss", l.name)
		}
	}
	w.add("init", startText(c.Init))
	w.add("init-scale", c.Init.Scale)
}

// modelPhrase is ModelName with the options of a program's own model.
func (w writer) modelPhrase(layer nn.Layer) string {
	if _, ready := layer.(models.Model); !ready {
		for _, name := range slices.Sorted(maps.Keys(w.extras.models)) {
			if own := w.extras.models[name]; sameType(own, layer) && len(changes(layer, own)) > 0 {
				if text := phraseText(name, changes(layer, own)...); w.gives(text, layer) {
					return text
				}
			}
		}
	}
	return w.extras.ModelName(layer)
}

func (w writer) gives(model string, layer nn.Layer) bool {
	r := Run{extras: w.extras}
	return r.setModel(model) == nil && reflect.DeepEqual(r.Config.Model, layer)
}

func startText(start gengap.Init) string {
	a := start.Adversarial
	if a == nil {
		return cmp.Or(start.File, start.Scheme)
	}
	rule, _ := a.Optimizer.(optim.SGD)
	return phraseText("adversarial",
		"copies", a.Copies, "zeroed", a.Zeroed, "lr", rule.LR, "batch", a.Batch, "steps", a.Steps, "error", a.Error, "from", start.Scheme)
}

func (w writer) optimiser(rule optim.Optimizer) {
	o, name := optimiserOf(rule)
	if name == "" {
		return
	}
	w.add("optim", name)
	for _, f := range o.fields() {
		switch value := f.given().Interface(); {
		case f.flag == "lr", f.flag == "weight-decay" && o.weightDecay != o.method.WeightDecay: // even a 0
			w.put(f.flag, textOf(value))
		case f.flag != "weight-decay":
			w.add(f.flag, value)
		}
	}
}

func (w writer) training(c gengap.Config) {
	w.optimiser(c.Optimizer)
	w.schedule(c.Schedule)
	w.noise(c.Noise)
	w.put("batch", textOf(c.Batch))
	w.put("seed", textOf(c.Seed))
	for name, value := range map[string]any{
		"clip": c.Clip, "crop": c.Augment.Crop, "flip": c.Augment.Flip, "epochs": c.Epochs, "steps": c.Steps,
		"then-steps": c.ThenSteps, "last-batch": c.LastBatch, "eval-every": whenText(c.Evaluate),
	} {
		w.add(name, value)
	}
}

func (w writer) schedule(s optim.Schedule) {
	switch s := s.(type) {
	case optim.StepDecay:
		w.add("schedule", phraseText("step", "epochs", s.Epochs, "steps", s.Steps, "gamma", s.Gamma))
	case optim.Cosine:
		w.add("schedule", phraseText("cosine", "steps", s.Steps, "floor", s.Floor))
	case optim.WarmUp:
		w.add("warm-up", s.Steps)
		w.schedule(s.Then)
	}
}

func (w writer) noise(n optim.Noise) {
	if n.Langevin != 0 {
		w.add("noise", phraseText("gaussian", "sigma", n.Langevin))
	}
	if n.Alpha == 0 {
		return
	}
	pairs := []any{"alpha", n.Alpha, "sigma", textOf(n.Stable), "isotropic", n.Isotropic}
	for _, layer := range slices.Sorted(maps.Keys(n.LayerAlpha)) {
		pairs = append(pairs, layer, n.LayerAlpha[layer])
	}
	w.add("noise", phraseText("stable", pairs...))
}

// Arguments returns the values as the words of a call, a flag with its value in each item, in the order of the help.
func (v Values) Arguments() (arguments [][]string) {
	for _, f := range Flags(Extras{}) {
		for _, text := range v[f.Name].Texts {
			switch {
			case f.Arg != "":
				arguments = append(arguments, []string{"--" + f.Name, text})
			case text == "true":
				arguments = append(arguments, []string{"--" + f.Name})
			default:
				arguments = append(arguments, []string{"--" + f.Name + "=" + text})
			}
		}
	}
	return arguments
}

// StoredModelName is ModelName for a layer as a run's folder describes it. It is empty if no flag can give the layer.
func (e Extras) StoredModelName(tree any) string {
	var layer nn.Layer
	if spec.Rebuild(tree, &layer, slices.Concat(flagTypes(), e.types)) != nil || layer == nil {
		return ""
	}
	return e.ModelName(layer)
}
