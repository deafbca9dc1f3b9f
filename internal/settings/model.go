package settings

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/internal/settings/defaults"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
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
	if sizes != "" && whole(&channels, 1)(sizes) != nil {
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
		if whole(&sizes[i], 1)(strings.TrimSpace(item)) != nil {
			return nil, fmt.Errorf("give %s; each is a whole number, 1 or more", form)
		}
	}
	return sizes, nil
}

func (r *Run) modelNames() []string {
	return slices.Concat(architectures.names(), dynamicModels.names(), slices.Sorted(maps.Keys(r.extras.models)))
}

func (r *Run) modelForms() []string {
	forms := r.modelNames()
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
		err = Unknown("model", p.name, r.modelNames())
	}
	return err
}

// ModelName returns what --model calls a layer, or else the name of its type.
func (e Extras) ModelName(layer nn.Layer) string {
	for _, name := range slices.Sorted(maps.Keys(e.models)) {
		if reflect.DeepEqual(layer, e.models[name]) {
			return name
		}
	}
	if name, ok := dynamicName(layer); ok {
		return name
	}
	m, ok := layer.(models.Model)
	if !ok {
		return fmt.Sprintf("%T", layer)
	}
	for _, a := range architectures {
		if named, err := a.value.build(""); err == nil && reflect.DeepEqual(named, m.With(models.Options{})) {
			return a.name
		}
	}
	return m.Family + ":" + strings.Trim(commaList(m.Channels)+"/"+commaList(m.Widths), "/")
}

func commaList(sizes []int) string {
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

func (r *Run) setActivation(text string) (err error) {
	p, layer := phraseOf(text), &r.layers.Activation
	if err := activations.into(layer)(p.name); err != nil {
		return err
	}
	if *layer == (nn.ReLU{}) {
		*layer = nil // as in a model made in Go
		return p.read(nil)
	}
	*layer, err = varied(*layer, p, nil)
	return err
}

// settleModel applies the flags that vary a model, where they can have an effect.
func (r *Run) settleModel() error {
	o, with, ready := optionsOf(r.Config.Model)
	m, static := r.Config.Model.(models.Model)
	ssm, isSSM := r.Config.Model.(models.SSM)
	for _, v := range []struct {
		flag  string
		on    bool
		apply func()
	}{
		{"activation", r.layers.Activation != nil, func() { o.Activation = r.layers.Activation }},
		{"dropout", r.layers.Dropout != 0, func() { o.Dropout = r.layers.Dropout }},
		{"batch-norm", r.layers.BatchNorm, func() { o.BatchNorm = r.layers.BatchNorm }},
		{"no-bias", r.layers.NoBias, func() { o.NoBias = r.layers.NoBias }},
	} {
		switch {
		case !r.Has(v.flag):
		case r.model.name == "lpv":
			return r.refuse(v.flag, "is for hidden layers, and an lpv system has none")
		case !ready:
			return r.refuse(v.flag, "cannot vary this model, whose layers are your own")
		case v.on && isSSM && ssm.Mixing != models.MLPMixing && (v.flag == "activation" || v.flag == "no-bias"):
			return r.refuse(v.flag, "is for --mixing mlp; a GLU has its own activations, and no bias")
		case v.on && static && v.flag != "no-bias" && len(m.Channels)+len(m.Widths) == 0:
			return r.refuse(v.flag, "is for hidden layers, and a linear model has none")
		case !v.on && v.flag == "batch-norm" && m.Family == "resnet":
			return r.refuse(v.flag, "cannot be turned off in a resnet")
		default:
			v.apply()
			r.Config.Model = with(o)
		}
	}
	return nil
}

func initNames() []string { return append(network.Schemes(), "adversarial") }

func (r *Run) setInit(text string) (err error) {
	start, p := &r.Config.Init, phraseOf(text)
	switch {
	case strings.EqualFold(filepath.Ext(text), ".safetensors"):
		start.File, err = filepath.Abs(text)
		return err
	case p.name == "adversarial":
		return r.setAdversarial(p)
	case slices.Contains(network.Schemes(), p.name):
		start.Scheme = p.name
		return p.read(nil)
	case strings.ContainsAny(p.name, `./\`):
		return errors.New("weights are read from a file whose name ends in .safetensors")
	}
	return Unknown("start", p.name, initNames())
}

func (r *Run) setAdversarial(p phrase) error {
	start, a, rate := &r.Config.Init, new(gengap.Adversarial), 0.0
	err := p.read(options{
		"copies": whole(&a.Copies, 1), "zeroed": number(&a.Zeroed, inside01), "lr": number(&rate, positive),
		"batch": whole(&a.Batch, 1), "steps": whole(&a.Steps, 1), "error": number(&a.Error, belowOne),
		"from": func(scheme string) error {
			if start.Scheme = scheme; !slices.Contains(network.Schemes(), scheme) {
				return Unknown("scheme", scheme, network.Schemes())
			}
			return nil
		},
	})
	if start.Adversarial = a; rate > 0 {
		a.Optimizer = optim.SGD{LR: rate}
	}
	return err
}

func (r *Run) settleInit() error {
	if start := r.Config.Init; start.Scale != 1 && (start.File != "" || start.Scheme == "zeros") {
		return r.refuse("init-scale", "is for weights that are drawn, not for zeros or those of a file")
	}
	return nil
}
