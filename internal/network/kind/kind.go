// Package kind says what each kind of layer computes in evaluation mode.
//
// A layer's file in package nn defines its kind once, as a set of properties. Code that
// analyses a network asks for the property that it needs, and declines a layer that lacks
// it. So a new kind is covered by every measure that can apply, and by no other.
package kind

import (
	"maps"
	"slices"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/numeric/linear"
)

// Properties describe a kind of layer. At most one field is set. If none is, nothing is
// known of what the layer computes.
type Properties struct {
	// Identity says that the layer returns its input.
	Identity bool
	// Linear describes a layer that computes x ↦ Ax + b.
	Linear *Linear
	// Normalisation reads the constants of a layer that standardises each channel by
	// running statistics. In training, such a layer uses those of the batch.
	Normalisation func(s Settings, channels int, p Parameters) (Normalisation, error)
	// Activation describes the function that the layer applies to each number.
	Activation func(s Settings) Activation
	// Pool describes a layer that reduces windows of each channel to one number.
	Pool *Pool
	// Sum says that the layer adds up its inputs.
	Sum bool
	// Concat says that the layer lays its inputs end to end: their channels, or the numbers of flat rows.
	Concat bool
	// Product says that the layer multiplies its two inputs, number by number, with broadcasting.
	Product bool
}

// Known reports whether the properties say what the layer computes, in a form that norms and bounds can use.
// A product is not such, as it has no Lipschitz constant.
func (p Properties) Known() bool {
	return p.Identity || p.Linear != nil || p.Normalisation != nil || p.Activation != nil || p.Pool != nil || p.Sum || p.Concat
}

// Trained reports whether the layer is linear, and its parameters are its operator's weights.
func (p Properties) Trained() bool { return p.Linear != nil && p.Linear.Weights != Fixed }

// Dense reports whether the layer multiplies its flattened input by a trained matrix.
func (p Properties) Dense() bool { return p.Linear != nil && p.Linear.Weights == Matrix }

// Convolution reports whether the layer convolves its input with trained filters.
func (p Properties) Convolution() bool { return p.Linear != nil && p.Linear.Weights == Filters }

// Settings are what one layer adds to its kind. They are the fields of measures.Layer
// with the same names.
type Settings struct {
	Slope, Epsilon    float64
	Size, Stride, Pad int
	Options           any // the value from package nn, or nil in a list that was written by hand
}

// Parameters gives one layer's parameters and statistics in float64, by the last part of
// their names, such as "weight".
type Parameters interface {
	Has(name string) bool
	// Get returns a copy of a tensor, which must have the given shape. A side of 0 stands
	// for any length.
	Get(name string, shape ...int) (Array, error)
}

// WeightAndBias returns a layer's weight, which must have the given shape, and its bias, which
// is nil if there is none.
func WeightAndBias(p Parameters, shape ...int) (weight Array, bias []float64, err error) {
	weight, err = p.Get("weight", shape...)
	if err != nil || !p.Has("bias") {
		return weight, nil, err
	}
	b, err := p.Get("bias", weight.Shape[0])
	return weight, b.Data, err
}

// An Array is a tensor of finite numbers in row-major order, in PyTorch's layout.
type Array struct {
	Shape []int
	Data  []float64
}

// Linear describes a layer that computes x ↦ Ax + b.
type Linear struct {
	Weights Weights
	// Operator returns A and b, for inputs of a shape. A nil shape is unknown.
	Operator func(s Settings, input []int, p Parameters) (linear.Operator, error)
	// Filters, which a convolution has, returns the geometry of A and its groups without reading the weights.
	Filters func(s Settings, input []int) (g ops.Geometry, groups int)
}

// Weights says where the weights of a linear layer's operator come from.
type Weights int

// The sources of weights.
const (
	Fixed   Weights = iota // constants: the layer has no parameters
	Matrix                 // the parameters weight, [out, in], and bias
	Filters                // the parameters weight, [out, in/groups, height, width], and bias
)

// A Normalisation computes Scale·(x − Mean)/StdDev + Shift, with one number of each for a
// channel. Scale and Shift are the parameters weight and bias.
type Normalisation struct {
	Scale, Shift, Mean, StdDev []float64
	FixedScale                 bool // the layer has no weight, and Scale is 1
}

// Pool describes a pooling.
type Pool struct {
	Max    bool // it keeps each window's largest value, and not the mean
	Global bool // the window is the whole image, and the output is a flat row
	// Window returns that of any other pooling, for inputs of a shape.
	Window func(s Settings, input []int) ops.Pooling
}

// Other is the kind of layers that have no properties: a user's own ops, and the layers
// for sequences and differential equations.
const Other = "other"

// defined is written only while packages are initialised.
var defined = map[string]Properties{}

// Define declares a kind and returns its name, which also starts the names of its layers.
// Call it in the declaration of a package-level variable.
func Define(name string, p Properties) string {
	if _, twice := defined[name]; twice || name == Other {
		panic("the kind of layer " + name + " is defined twice")
	}
	defined[name] = p
	return name
}

// Of returns the properties of a kind. A kind that nobody has defined has none.
func Of(name string) Properties { return defined[name] }

// Names returns the defined kinds in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(defined)) }
