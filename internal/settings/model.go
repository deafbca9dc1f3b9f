package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// An architecture makes a model of the sizes after its name.
type architecture struct {
	sizes string // how they are written
	build func(sizes string) (models.Model, error)
}

var architectures = menu[architecture]{
	{"linear", fixed(models.Linear)},
	{"mlp", architecture{":200,200", mlp}},
	{"cnn", architecture{":32,64/128", cnn}},
	{"fcn5", fixed(models.FCN5)},
	{"fcn7", fixed(models.FCN7)},
	{"lenet", fixed(models.LeNet)},
	{"standard-cnn", architecture{"[:64]", standardCNN}},
	{"vgg", fixed(models.VGG)},
	{"nin", fixed(models.NiN)},
	{"resnet", architecture{"[:16,32,64]", resNet}},
}

func fixed(model func() models.Model) architecture {
	return architecture{build: func(sizes string) (models.Model, error) {
		if sizes != "" {
			return models.Model{}, errors.New("this model's sizes are fixed")
		}
		return model(), nil
	}}
}

func mlp(sizes string) (models.Model, error) {
	widths, err := sizeList(sizes, "the hidden widths, as in mlp:200,200")
	return models.MLP(widths...), err
}

func cnn(sizes string) (models.Model, error) {
	const form = "the channels, and any dense widths after a slash, as in cnn:32,64/128"
	before, after, dense := strings.Cut(sizes, "/")
	channels, err := sizeList(before, form)
	var widths []int
	if dense && err == nil {
		widths, err = sizeList(after, form)
	}
	return models.CNN(channels, widths...), err
}

func standardCNN(sizes string) (models.Model, error) {
	channels := 64
	if sizes != "" && Count(&channels, sizes) != nil {
		return models.Model{}, errors.New("give the first block's channels, as in standard-cnn:64")
	}
	return models.StandardCNN(channels), nil
}

func resNet(sizes string) (models.Model, error) {
	if sizes == "" {
		return models.ResNet(), nil
	}
	channels, err := sizeList(sizes, "each block's channels, as in resnet:16,32,64")
	return models.ResNet(channels...), err
}

func sizeList(text, form string) ([]int, error) {
	items := strings.Split(text, ",")
	sizes := make([]int, len(items))
	for i, item := range items {
		if Count(&sizes[i], strings.TrimSpace(item)) != nil {
			return nil, fmt.Errorf("give %s; each is a whole number, 1 or more", form)
		}
	}
	return sizes, nil
}

func (e Extras) modelNames() []string {
	return slices.Concat(architectures.names(), dynamicModels.names(), slices.Sorted(maps.Keys(e.models)))
}

// modelForms returns the names with an example of their sizes, for the help.
func (e Extras) modelForms() []string {
	forms := e.modelNames()
	for i, a := range architectures {
		forms[i] += a.value.sizes
	}
	return forms
}

func (r *Run) setModel(text string) (err error) {
	p := phraseOf(text)
	r.model = p
	if a, ok := architectures.find(p.name); ok {
		r.Config.Model, err = a.build(p.options)
	} else if base, ok := dynamicModels.find(p.name); ok {
		r.Config.Model, err = dynamicOf(base, p)
	} else if layer, ok := r.extras.models[p.name]; ok {
		r.Config.Model, err = varied(layer, p, nil)
	} else {
		err = Unknown("model", p.name, r.extras.modelNames())
	}
	return err
}

func (r *Run) takeModel() string {
	text := r.extras.ownPhrase(r.Config.Model)
	if builtIn, exact := builtInPhrase(r.Config.Model); text == "" && exact {
		text = builtIn
	}
	if text != "" {
		r.Config.Model = nil
	}
	return text
}

// ModelName returns what --model calls a layer, or else the name of its type.
func (e Extras) ModelName(layer nn.Layer) string {
	if own := e.ownPhrase(layer); e.models[own] != nil {
		return own
	}
	builtIn, _ := builtInPhrase(layer)
	return cmp.Or(builtIn, fmt.Sprintf("%T", layer))
}

// ownPhrase returns the phrase that gives a layer as one of the program's own models, or "" if none does.
func (e Extras) ownPhrase(layer nn.Layer) (text string) {
	_, ready := layer.(models.Model) // its sizes are not options
	for _, name := range slices.Sorted(maps.Keys(e.models)) {
		if reflect.DeepEqual(layer, e.models[name]) {
			return name
		}
		if !ready && text == "" {
			text = variedPhrase(name, layer, e.models[name], nil)
		}
	}
	return text
}

// builtInPhrase returns the phrase of a ready model, or "" for any other layer. It is exact if it gives all
// of the layer, which it does not if the layer has models.Options, or sizes that its family's phrase lacks.
func builtInPhrase(layer nn.Layer) (text string, exact bool) {
	m, ok := layer.(models.Model)
	if !ok {
		return dynamicPhrase(layer)
	}
	for _, a := range architectures {
		if named, err := a.value.build(""); err == nil && reflect.DeepEqual(named, m.With(models.Options{})) {
			return a.name, isZero(m.Options)
		}
	}
	sizes := strings.Trim(joinSizes(m.Channels)+"/"+joinSizes(m.Widths), "/")
	if a, ok := architectures.find(m.Family); ok {
		sized, err := a.build(sizes)
		exact = err == nil && reflect.DeepEqual(sized, m)
	}
	return m.Family + ":" + sizes, exact
}

func joinSizes(sizes []int) string {
	texts := make([]string, len(sizes))
	for i, n := range sizes {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, ",")
}

var (
	activations = menuOf(builtin.Activations)
	losses      = menuOf(builtin.Losses)
)

func activationForms() []string {
	forms := activations.names()
	forms[slices.Index(forms, "leaky-relu")] += "[:slope=" + textOf(defaults.LeakySlope) + "]"
	return forms
}

// activation binds the activation of models.Options, where nil stands for ReLU.
func activation(layer *nn.Layer) binding {
	set := func(text string) error {
		p := phraseOf(text)
		base, err := activations.parse(p.name)
		if err != nil {
			return err
		}
		*layer, err = varied(base, p, nil)
		if *layer == (nn.ReLU{}) {
			*layer = nil
		}
		return err
	}
	take := func() string {
		for _, a := range activations {
			if text := variedPhrase(a.name, *layer, a.value, nil); text != "" {
				*layer = nil
				return text
			}
		}
		return ""
	}
	return binding{set, take}
}

// layerOption completes the declaration of a field of models.Options. A program's own model
// keeps the options that it came with, unless the flag is given.
func (r *Run) layerOption(f Flag, bind func(*models.Options) binding) Flag {
	get := func() models.Options { return optionsOf(r.Config.Model) }
	put := func(o models.Options) { r.Config.Model, _ = withOptions(r.Config.Model, o) }
	option := through(get, put, bind)
	f.value = binding{
		set: func(text string) error {
			if !r.Has(f.Name) {
				return nil
			}
			return option.set(text)
		},
		take: func() string {
			if r.extras.ownPhrase(r.Config.Model) != "" {
				return ""
			}
			return option.take()
		},
	}
	f.check = func() error {
		o := get()
		return checkLayerOption(r.Config.Model, f.Name, bind(&o).take() != "")
	}
	return f
}

// checkLayerOption refuses a flag that can have no effect on a model. on says that its value is not zero.
func checkLayerOption(layer nn.Layer, flag string, on bool) error {
	_, ready := withOptions(layer, models.Options{})
	m, static := layer.(models.Model)
	ssm, isSSM := layer.(models.SSM)
	switch {
	case sameType(layer, models.LPV{}):
		return errors.New("is for hidden layers, and an lpv system has none")
	case !ready:
		return errors.New("cannot vary this model, whose layers are your own")
	case on && isSSM && ssm.Mixing != models.MLPMixing && (flag == "activation" || flag == "no-bias"):
		return errors.New("is for --mixing mlp; a GLU has its own activations, and no bias")
	case on && static && flag != "no-bias" && len(m.Channels)+len(m.Widths) == 0:
		return errors.New("is for hidden layers, and a linear model has none")
	case !on && flag == "batch-norm" && m.Family == "resnet":
		return errors.New("cannot be turned off in a resnet")
	}
	return nil
}

// optionsOf returns the Options of a ready model, and none for any other layer.
func optionsOf(layer nn.Layer) models.Options {
	switch m := layer.(type) {
	case models.Model:
		return m.Options
	case models.SSM:
		return m.Options
	case models.NeuralODE:
		return m.Options
	}
	return models.Options{}
}

// withOptions returns a model with other Options, or the same layer and false if it has none.
func withOptions(layer nn.Layer, o models.Options) (_ nn.Layer, ok bool) {
	switch m := layer.(type) {
	case models.Model:
		return m.With(o), true
	case models.SSM:
		m.Options = o
		return m, true
	case models.NeuralODE:
		m.Options = o
		return m, true
	}
	return layer, false
}
