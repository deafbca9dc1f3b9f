package parity

import (
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

type (
	layers = nn.Sequential
	config = gengap.Config
)

// tied is made of stock ops, and asks twice for one matrix.
type tied struct{}

func (tied) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	name, width, must := b.Name("tied"), x.Shape()[1], gorgonia.Must
	x = must(gorgonia.Tanh(must(gorgonia.Mul(x, b.Weight(name+".weight", width, width)))))
	x = must(gorgonia.Mul(x, b.Weight(name+".weight", width, width)))
	return gorgonia.BroadcastHadamardProd(x, b.Param(name+".gain", 1, width), nil, []byte{0})
}

func activated(f nn.Layer) nn.Layer { return models.MLP(9).With(models.Options{Activation: f}) }

var networks = map[string]nn.Layer{
	"mlp":     models.MLP(9),
	"wide":    models.MLP(37, 18),
	"no-bias": models.MLP(9).With(models.Options{NoBias: true}),
	"linear":  models.Linear(),
	"leaky":   layers{nn.Dense{Out: 9}, nn.LeakyReLU{}, activated(nn.LeakyReLU{Slope: 0.3})},
	"tanh":    activated(nn.Tanh{}),
	"sigmoid": activated(nn.Sigmoid{}),
	"gelu":    activated(nn.GELU{}),

	"conv":    layers{nn.Conv{Out: 17, Stride: 2, Pad: 1}, nn.ReLU{}, nn.Conv{Out: 3, Size: 2, NoBias: true}, nn.Dense{}},
	"strided": layers{nn.Conv{Out: 2, Size: 1, Pad: 1}, nn.Tanh{}, nn.Conv{Out: 3, Size: 4, Stride: 3, Pad: 2}, nn.Dense{}},
	"maxpool": layers{nn.Conv{Out: 3, Size: 1}, nn.MaxPool{Size: 3, Stride: 1}, nn.MaxPool{}, nn.Dense{}},
	"avgpool": layers{nn.Conv{Out: 3, Size: 1}, nn.AvgPool{Size: 3, Stride: 1}, nn.AvgPool{}, nn.Dense{}},
	"global":  layers{nn.Conv{}, nn.GELU{}, nn.GlobalAvgPool{}},
	"picture": layers{nn.Conv{Out: 3}, nn.Tanh{}, nn.Conv{Out: 2, Size: 4}}, // its output is 2×2×1

	"dropout":        layers{nn.Dense{Out: 9}, nn.ReLU{}, nn.Dropout{P: 0.2}, models.MLP(9).With(models.Options{Dropout: 0.6})},
	"dropout-images": layers{nn.Dropout{P: 0.1}, nn.Conv{Out: 2}, nn.Dropout{P: 0.3}, nn.Dense{}},
	"bn":             layers{nn.Dense{Out: 9}, nn.BatchNorm{}, nn.ReLU{}, nn.Dense{Out: 6}, nn.BatchNorm{Epsilon: 0.01, Momentum: 0.3}, nn.Dense{}},
	"bn-images":      layers{nn.Conv{Out: 3, Stride: 2, Pad: 1, NoBias: true}, nn.BatchNorm{}, nn.ReLU{}, nn.Dense{}},
	"residual": layers{
		nn.Residual{Body: layers{nn.Dense{Out: 5}, nn.Tanh{}, nn.Dense{Out: 7}}},
		nn.Residual{Body: layers{nn.Dense{Out: 6}, nn.ReLU{}}, Shortcut: nn.Dense{Out: 6, NoBias: true}},
		nn.Dense{},
	},
	"own": layers{tied{}, nn.Dense{}},

	"cnn":         models.CNN([]int{3, 4}, 6),
	"cnn-options": models.CNN([]int{3}, 6).With(models.Options{BatchNorm: true, Activation: nn.GELU{}, Dropout: 0.2, NoBias: true}),
	"lenet":       models.Model{Family: "lenet", Channels: []int{2, 4}, Widths: []int{6}},
	"vgg":         models.Model{Family: "vgg", Channels: []int{3}, Widths: []int{6}},
	"nin":         models.Model{Family: "nin", Channels: []int{6}},
	"resnet":      models.ResNet(3, 5),
}

// A run is one of the script's. By default it has the network "mlp", the data
// "table", SGD at the rate 0.05, and batches of 6, of which the fourth is shorter.
type run struct {
	network, data string
	config
}

func on(data, network string) run { return run{network: network, data: data} }
func with(c config) run           { return run{config: c} }

var (
	momentum = optim.SGD{LR: 0.05, Momentum: 0.9}
	weights  = gengap.ClassWeights{List: []float64{1, 5, 0.5, 1}}
	adam     = optim.Adam{LR: 0.01}
	adamW    = optim.AdamW{LR: 0.01, WeightDecay: 0.3}
	warmed   = optim.WarmUp{Steps: 4, Then: optim.Cosine{}}
)

func allRuns() map[string]run {
	runs := map[string]run{
		"lenet":        on("large images", "lenet"),
		"picture":      on("pictures", "picture"),
		"lone row":     {"bn", "table", config{Batch: 11}},
		"lone image":   {"bn-images", "images", config{Batch: 11}},
		"own lone row": {"own", "table", config{Batch: 11}},

		"hinge":         with(config{Loss: nn.Hinge{}}),
		"squared error": with(config{Loss: nn.SquaredError{}}),
		"regression":    on("numbers", "mlp"),

		"weight decay":    with(config{Optimizer: optim.SGD{LR: 0.05, WeightDecay: 0.1}}),
		"momentum":        with(config{Optimizer: momentum}),
		"nesterov":        with(config{Optimizer: optim.SGD{LR: 0.05, Momentum: 0.8, Nesterov: true, WeightDecay: 0.1}}),
		"adam":            with(config{Optimizer: adam}),
		"adam options":    with(config{Optimizer: optim.Adam{LR: 0.01, Beta1: 0.7, Beta2: 0.9, Epsilon: 0.01, WeightDecay: 0.1}}),
		"adamw":           with(config{Optimizer: adamW}),
		"rmsprop":         with(config{Optimizer: optim.RMSProp{LR: 0.003}}),
		"rmsprop options": with(config{Optimizer: optim.RMSProp{LR: 0.003, Alpha: 0.9, Epsilon: 0.01, Momentum: 0.8, WeightDecay: 0.1}}),

		"step":           with(config{Optimizer: momentum, Schedule: optim.StepDecay{Steps: 7, Gamma: 0.5}}),
		"step by epoch":  with(config{Schedule: optim.StepDecay{Epochs: 2}}),
		"cosine":         with(config{Optimizer: adamW, Schedule: optim.Cosine{}}),
		"cosine floor":   with(config{Optimizer: optim.RMSProp{LR: 0.003, Momentum: 0.5}, Schedule: optim.Cosine{Steps: 25, Floor: 0.2}}),
		"warm-up":        with(config{Optimizer: adam, Schedule: optim.WarmUp{Steps: 4}}),
		"warm-up cosine": with(config{Schedule: warmed}),

		"clip":       with(config{Optimizer: optim.SGD{LR: 0.05, Momentum: 0.9, WeightDecay: 0.1}, Clip: 0.6}),
		"clip adam":  with(config{Optimizer: adam, Clip: 0.6}),
		"crop":       {"strided", "images", config{Augment: data.Augment{Crop: 2}}},
		"flip":       {"strided", "images", config{Augment: data.Augment{Flip: true}}},
		"reflect":    {"strided", "images", config{Augment: data.Augment{Crop: 3, Padding: data.ReflectPadding}}},
		"alternate":  {"strided", "images", config{Augment: data.Augment{Flip: true, AlternateFlips: true}}},
		"cutout":     {"strided", "images", config{Augment: data.Augment{Cutout: 4}}},
		"everything": {"cnn-options", "images", config{Optimizer: adamW, Schedule: warmed, Clip: 2, Augment: data.Augment{Crop: 1, Flip: true}}},

		"mixup":             with(config{Augment: data.Augment{Mixup: 0.4}}),
		"mixup hinge":       with(config{Loss: nn.Hinge{}, Augment: data.Augment{Mixup: 2}}),
		"mixup numbers":     {"mlp", "numbers", config{Batch: 11, Augment: data.Augment{Mixup: 1}}},
		"smoothing":         with(config{Loss: nn.CrossEntropy{Smoothing: 0.2}}),
		"weights":           with(config{ClassWeights: gengap.ClassWeights{ByName: map[string]float64{"1": 5, "2": 0.5}}}),
		"weights smoothing": with(config{ClassWeights: weights, Loss: nn.CrossEntropy{Smoothing: 0.3}}),
		"weights hinge":     with(config{ClassWeights: weights, Loss: nn.Hinge{}}),
		"balanced":          with(config{ClassWeights: gengap.ClassWeights{Balanced: true}}),
		"mirror views":      {"strided", "images", config{TestViews: gengap.MirrorViews}},
		"six views":         {"resnet", "images", config{TestViews: gengap.SixViews}},
		"recipe": {"cnn-options", "images", config{
			Loss: nn.CrossEntropy{Smoothing: 0.2}, ClassWeights: weights, TestViews: gengap.SixViews,
			Augment: data.Augment{Crop: 2, Padding: data.ReflectPadding, Flip: true, AlternateFlips: true, Cutout: 2, Mixup: 0.7},
		}},
	}
	for set, names := range map[string][]string{
		"table":  {"mlp", "wide", "no-bias", "leaky", "tanh", "sigmoid", "gelu", "dropout", "bn", "residual", "own"},
		"images": {"linear", "conv", "strided", "maxpool", "avgpool", "global", "dropout-images", "bn-images", "cnn", "cnn-options", "vgg", "nin", "resnet"},
	} {
		for _, name := range names {
			runs[name] = on(set, name)
		}
	}
	return runs
}
