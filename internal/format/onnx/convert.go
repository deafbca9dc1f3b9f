package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/nn"
)

// Data describes the rows that a network is to be used on.
type Data struct {
	Shape   []int    // of an input: [features] or [channels, height, width]
	Outputs int      // the number of classes, or of regression targets
	Classes []string // none in regression
	// OtherTask lets the file have other outputs than the data, as in fine-tuning.
	OtherTask bool
	// KeepNormalisation has the model itself normalise its input, if the file does.
	KeepNormalisation bool
}

// A Network is a file's content in gengap's terms.
type Network struct {
	Model   nn.Graph
	Tensors weightfile.File // by the model's names for them
	// Mean and Deviation are set if the file begins by taking x to (x − mean)/deviation, which the model then
	// leaves to the data. They have one number, or one for each channel.
	Mean, Deviation []float64
	Notes           []string // sentences on all that was changed or assumed
	Files           []string // of weights, beside the model's

	ending string // the last operator, if it was left out
}

// An operator returns a node's first output.
type operator func(n *node) *value

const classicalDomain = "ai.onnx.ml"

// operators are those that are read, by their names. One of another domain than the standard has that as a prefix.
var operators = map[string]operator{
	"Constant": literal, "ConstantOfShape": filled, "Shape": shapeOf, "Gather": gather, "Expand": expand, "ReduceProd": reduceProd,
	"Identity": identity, "Dropout": dropout, "Cast": cast, "CastLike": castLike,
	"Reshape": reshape, "Flatten": flatten, "Squeeze": squeeze, "Unsqueeze": unsqueeze, "Transpose": transpose, "Slice": slice, "Concat": concat,

	"Add": sum, "Sum": sum, "Sub": subtract, "Mul": multiply, "Div": divide, "Neg": negate, "Sqrt": squareRoot, "Reciprocal": reciprocal,

	"Gemm": gemm, "MatMul": matMul, "Conv": conv, "Pad": pad,
	"MaxPool": maxPool, "AveragePool": averagePool, "ReduceMean": reduce(nn.GlobalAvgPool{}), "ReduceMax": reduce(nn.GlobalMaxPool{}),
	"GlobalAveragePool": globalPool(nn.GlobalAvgPool{}), "GlobalMaxPool": globalPool(nn.GlobalMaxPool{}),
	"BatchNormalization": batchNorm, "LayerNormalization": layerNorm, "InstanceNormalization": instanceNorm, "GroupNormalization": groupNorm,

	"Relu": activation(nn.ReLU{}), "Tanh": activation(nn.Tanh{}), "Sigmoid": activation(nn.Sigmoid{}), "HardSwish": activation(nn.HardSwish{}),
	"LeakyRelu": leakyReLU, "Gelu": gelu, "Erf": activation(nil), "Clip": clip, "HardSigmoid": hardSigmoid,

	"Softmax": softmax, "LogSoftmax": softmax, "ArgMax": argMax,

	classicalDomain + ".Scaler": scaler, classicalDomain + ".Normalizer": normalizer,
	classicalDomain + ".LinearClassifier": linearClassifier, classicalDomain + ".LinearRegressor": linearRegressor,
	classicalDomain + ".ZipMap": zipMap, classicalDomain + ".ArrayFeatureExtractor": lookUpLabel,
}

func standard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func operatorName(n *onnxpb.NodeProto) string {
	if standard(n.GetDomain()) {
		return n.GetOpType()
	}
	return n.GetDomain() + "." + n.GetOpType()
}

// checkOperators names the operators that are not read.
func (f *File) checkOperators() error {
	unknown := map[string]bool{}
	for _, n := range f.model.GetGraph().GetNode() {
		if name := operatorName(n); operators[name] == nil {
			unknown[cmp.Or(strings.Trim(fmt.Sprintf("%.60q", name), `"`), "one with no name")] = true
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return fmt.Errorf("it has operators that gengap does not read: %s", some(slices.Sorted(maps.Keys(unknown))))
}

// some joins the start of a list that may be very long.
func some(items []string) string {
	const most = 40
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// A converter is the state of one call to Convert.
type converter struct {
	Network
	data   Data
	opset  int
	beside sideFiles

	initializers map[string]*onnxpb.TensorProto
	values       map[string]*value
	steps        []*step // in order, from the input
	rows         int     // in the batch that the file was written for; 1 if it takes any
	held         int64   // the numbers that have been read from the file
	allowance    int64   // the numbers that may still be worked out
	at           *onnxpb.NodeProto
}

// Convert returns the file's network, for some data.
func (f *File) Convert(data Data) (*Network, error) {
	c := f.converter(data)
	err := c.try(func() {
		graph := f.model.GetGraph()
		c.enter(graph.GetInput(), f.model.GetProducerName())
		c.run(graph.GetNode())
		c.leave(graph.GetOutput())
	})
	if err != nil {
		return nil, err
	}
	network := c.Network // a copy, which does not keep the converter's values alive
	network.Files = c.beside.paths
	return &network, nil
}

func (f *File) converter(data Data) *converter {
	c := &converter{
		data: data, beside: sideFiles{dir: f.dir}, allowance: freeNumbers, rows: 1,
		initializers: map[string]*onnxpb.TensorProto{}, values: map[string]*value{},
	}
	for _, set := range f.model.GetOpsetImport() {
		if standard(set.GetDomain()) {
			c.opset = clamped(set.GetVersion())
		}
	}
	for _, t := range f.model.GetGraph().GetInitializer() {
		c.initializers[t.GetName()] = t
	}
	return c
}

// try returns a refusal as an error, which names the node at fault.
func (c *converter) try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			if err = cause.error; c.at != nil {
				err = fmt.Errorf("its %s: %w", describe(c.at), err)
			}
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

func describe(n *onnxpb.NodeProto) string {
	return fmt.Sprintf("%s node %.80q", n.GetOpType(), cmp.Or(n.GetName(), strings.Join(n.GetOutput(), ",")))
}

func (c *converter) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// value returns what a name stands for.
func (c *converter) value(name string) *value {
	if t := c.initializers[name]; c.values[name] == nil && t != nil {
		c.values[name] = c.stored(t)
	}
	require(c.values[name] != nil, "%.80q is neither a stored tensor nor the first output of an earlier node", name)
	return c.values[name]
}

// run converts the nodes, which the format keeps in order.
func (c *converter) run(nodes []*onnxpb.NodeProto) {
	for _, c.at = range nodes {
		n := &node{converter: c, op: c.at.GetOpType(), unread: map[string]*onnxpb.AttributeProto{}}
		outputs := c.at.GetOutput()
		require(len(outputs) > 0, "it has no output")
		c.spend(200) // a node takes as long as so many numbers
		for _, name := range c.at.GetInput() {
			var v *value
			if name != "" {
				v = c.value(name)
			}
			n.inputs = append(n.inputs, v)
		}
		for _, a := range c.at.GetAttribute() {
			n.unread[a.GetName()] = a
		}
		y := operators[operatorName(c.at)](n)
		for _, name := range slices.Sorted(maps.Keys(n.unread)) {
			refuse("its attribute %.40q is not read", name)
		}
		require(c.rows == 1 || y.step == nil || len(y.shape) > 0 && y.shape[0] == 1, "it works across the rows of a batch")
		require(c.values[outputs[0]] == nil && c.initializers[outputs[0]] == nil, "its output has the name of another value")
		c.values[outputs[0]] = y
	}
	c.at = nil
}

// enter finds the network's input, and how the data's rows lie in it.
func (c *converter) enter(inputs []*onnxpb.ValueInfoProto, producer string) {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in *onnxpb.ValueInfoProto) bool { return c.initializers[in.GetName()] != nil })
	require(len(inputs) == 1, "it has %d inputs, and must have one", len(inputs))
	var declared []int // 0 for a side of any length
	for _, side := range inputs[0].GetType().GetTensorType().GetShape().GetDim() {
		declared = append(declared, max(0, clamped(side.GetDimValue())))
	}
	require(len(declared) > 0 && len(declared) <= maxAxes, "it does not give its input's shape, with the batch first")
	c.rows = max(1, declared[0])
	c.allowance += 100 * int64(sizeOf(c.data.Shape))
	c.steps = []*step{{name: nn.Input, shape: c.data.Shape}}
	c.values[inputs[0].GetName()] = c.viewOfInput(declared[1:], strings.Contains(producer, "tf2onnx") || strings.Contains(producer, "keras"))
}

// viewOfInput lays a row out in the declared shape. lastByHabit says that the file's writer puts channels last,
// and decides only where the shapes cannot.
func (c *converter) viewOfInput(declared []int, lastByHabit bool) *value {
	x := whole(c.steps[0])
	fits := func(v *value) bool {
		return slices.EqualFunc(declared, v.shape[1:], func(wanted, side int) bool { return wanted == 0 || wanted == side })
	}
	if len(c.data.Shape) == 3 && c.data.Shape[0] > 1 {
		last := c.transposed(x, 0, 2, 3, 1)
		flat := len(declared) == 1 && declared[0] == x.size()
		switch {
		case flat && lastByHabit:
			c.note("The network takes flat rows, and was written from TensorFlow. So each image is given pixel by pixel, with its channels last.")
			return last.withShape([]int{1, x.size()})
		case flat:
			c.note("The network takes flat rows. Each image is given channel by channel, as PyTorch flattens it.")
			return x.withShape([]int{1, x.size()})
		case fits(last) && (lastByHabit || !fits(x)):
			c.note("The network takes images with their channels last. Its weights are rearranged to have them first.")
			return last
		}
	}
	if fits(x) {
		return x
	}
	if len(c.data.Shape) == 3 && c.data.Shape[0] == 1 {
		if last := x.withShape([]int{1, c.data.Shape[1], c.data.Shape[2], 1}); fits(last) {
			return last
		}
	}
	long := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(side int) bool { return side == 1 })
	}
	ours, theirs := long(c.data.Shape), long(declared)
	require(sizeOf(declared) == x.size() && (len(c.data.Shape) == 1 || len(theirs) == 1 || slices.Equal(ours, theirs)),
		"it takes inputs of shape %v, and the data's have the shape %v, channels first", declared, c.data.Shape)
	return x.withShape(append([]int{1}, declared...))
}
