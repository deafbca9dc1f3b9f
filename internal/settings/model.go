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
	{"resnet20", cifarResNet(20)},
	{"airbench", architecture{"[:64,256,256]", airbench}},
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

// validPadding ends the phrase of a cnn whose convolutions have no padding.
const validPadding = ",padding=valid"

func cnn(sizes string) (models.Model, error) {
	const form = "the channels, and any dense widths after a slash, as in cnn:32,64/128 or cnn:5x5x24,32/256" + validPadding
	sizes, unpadded := strings.CutSuffix(sizes, validPadding)
	before, after, dense := strings.Cut(sizes, "/")
	m := models.CNN(nil)
	m.NoPadding = unpadded
	for stage := range strings.SplitSeq(before, ",") {
		numbers, err := sizeList(strings.ReplaceAll(stage, "x", ","), form)
		if len(numbers) == 1 {
			numbers = []int{3, 3, numbers[0]}
		}
		if err == nil && (len(numbers) != 3 || numbers[0] != numbers[1]) {
			err = fmt.Errorf("%q is neither a number of channels nor square filters such as 5x5x24", stage)
		}
		if err != nil {
			return m, err
		}
		m.Sizes = append(m.Sizes, numbers[0])
		m.Channels = append(m.Channels, numbers[2])
	}
	if slices.Min(m.Sizes) == 3 && slices.Max(m.Sizes) == 3 {
		m.Sizes = nil
	}
	var err error
	if dense {
		m.Widths, err = sizeList(after, form)
	}
	return m, err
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

func cifarResNet(depth int) architecture {
	return architecture{"[:16,32,64] (and resnet32, …)", func(sizes string) (models.Model, error) {
		if sizes == "" {
			return models.CIFARResNet(depth), nil
		}
		channels, err := sizeList(sizes, "each stage's channels, as in resnet20:16,32,64")
		return models.CIFARResNet(depth, channels...), err
	}}
}

func airbench(sizes string) (models.Model, error) {
	if sizes == "" {
		return models.Airbench(), nil
	}
	channels, err := sizeList(sizes, "each group's channels, as in airbench:64,256,256")
	return models.Airbench(channels...), err
}

// findArchitecture also knows resnet20's kin, whose names give their depth.
func findArchitecture(name string) (architecture, bool) {
	var depth int
	if digits, ok := strings.CutPrefix(name, "resnet"); ok && Count(&depth, digits) == nil {
		return cifarResNet(depth), true
	}
	return architectures.find(name)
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
	if model, _ := r.givenModel(); model != nil { // setInit reports any error
		r.Config.Model, r.model = model, phraseOf(r.extras.ModelName(model))
		return nil
	}
	if r.startsFromONNX() { // its model depends on the data, so the library reads it
		return nil
	}
	p := phraseOf(text)
	r.model = p
	if layer, ok := r.extras.models[p.name]; ok {
		r.Config.Model, err = varied(layer, p, nil)
	} else if a, ok := findArchitecture(p.name); ok {
		r.Config.Model, err = a.build(p.options)
	} else if base, ok := dynamicModels.find(p.name); ok {
		r.Config.Model, err = dynamicOf(base, p)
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
	if graph, ok := layer.(nn.Graph); ok {
		return fmt.Sprintf("a graph of %d layers", len(graph))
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
	name, sizes := m.Family, sizesPhrase(m)
	if m.Family == "cifar-resnet" {
		name = fmt.Sprint("resnet", m.Depth)
		if slices.Equal(m.Channels, models.CIFARResNet(m.Depth).Channels) && len(m.Widths) == 0 {
			sizes = ""
		}
	}
	if a, ok := findArchitecture(name); ok {
		sized, err := a.build(sizes)
		exact = err == nil && reflect.DeepEqual(sized, m)
	}
	return strings.TrimSuffix(name+":"+sizes, ":"), exact
}

// sizesPhrase writes what follows the name of a model's family.
func sizesPhrase(m models.Model) string {
	stages := strings.Split(joinSizes(m.Channels), ",")
	for i, size := range m.Sizes[:min(len(m.Sizes), len(stages))] {
		if size != 3 {
			stages[i] = fmt.Sprintf("%dx%[1]dx%s", size, stages[i])
		}
	}
	text := strings.Trim(strings.Join(stages, ",")+"/"+joinSizes(m.Widths), "/")
	if m.NoPadding {
		text += validPadding
	}
	return text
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
	case on && flag == "batch-norm" && (sameType(layer, models.ViT{}) || sameType(layer, models.Transformer{})):
		return errors.New("is not for a transformer, which has layer norm")
	case on && static && flag != "no-bias" && len(m.Channels)+len(m.Widths) == 0:
		return errors.New("is for hidden layers, and a linear model has none")
	case !on && flag == "batch-norm" && strings.HasSuffix(m.Family, "resnet"):
		return errors.New("cannot be turned off in a resnet")
	case !on && flag == "batch-norm" && m.Family == "airbench":
		return errors.New("cannot be turned off in airbench")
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
	case models.ViT:
		return m.Options
	case models.Transformer:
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
	case models.ViT:
		m.Options = o
		return m, true
	case models.Transformer:
		m.Options = o
		return m, true
	}
	return layer, false
}
