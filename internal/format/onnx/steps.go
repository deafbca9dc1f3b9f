package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/nn"
)

// A step is a layer in the making. At most one of layer, join and scale is set. A step with none of them, such as
// a softmax or a padding, must be absorbed by another or be left out.
type step struct {
	node   *onnxpb.NodeProto // that it came from
	op     string            // that node's operator, or what it acts as
	name   string            // in the model
	inputs []*step
	shape  []int // of a row's output: [features] or [channels, height, width]

	layer  nn.Layer
	params map[string]*value // by the last part of their names
	join   nn.Join
	// scale and shift make it x·scale + shift. Each has one number, or one for each channel or place. shift may be nil.
	scale, shift []float64
	pads         [4]int
}

func (s *step) is(op string) bool { return s.op == op }

// whole returns the plain view of a step.
func whole(s *step) *value { return &value{shape: append([]int{1}, s.shape...), step: s} }

// add completes a step, and lists it.
func (c *converter) add(s *step, shape []int, inputs ...*step) *step {
	require(slices.Min(shape) > 0, "it gives no numbers")
	check(limit.Features.Check("its output", shape...))
	if int64(len(c.steps)) > 5*limit.Layers.Most { // some will be folded
		check(limit.Layers.Passed("the network"))
	}
	s.node, s.op, s.shape, s.inputs = c.at, cmp.Or(s.op, c.at.GetOpType()), shape, inputs
	c.steps = append(c.steps, s)
	return s
}

// needed returns the steps that the last depends on, in order and without the input, and counts each one's readers.
func (c *converter) needed(last *step) (steps []*step, readers map[*step]int) {
	readers = map[*step]int{last: 1}
	for _, s := range slices.Backward(c.steps[1:]) {
		if readers[s] > 0 {
			steps = append(steps, s)
			for _, in := range s.inputs {
				readers[in]++
			}
		}
	}
	slices.Reverse(steps)
	return steps, readers
}

// emit writes the model and its tensors.
func (c *converter) emit(last *step) {
	steps, _ := c.needed(last)
	check(limit.Layers.Check("the network", len(steps)))
	c.checkSize(steps)
	head := headOf(last)
	c.Tensors = weightfile.File{}
	counts, owners := map[string]int{}, map[string]string{}
	var sources, tied []string
	for _, s := range steps {
		c.at = s.node
		require(s.layer != nil || s.join != "", "%s", cmp.Or(onlyWhere[s.op], "no layer stands for it"))
		layer, prefix := s.finished(s == head)
		counts[prefix]++
		s.name = prefix + strconv.Itoa(counts[prefix])
		n := nn.Node{Name: s.name, Layer: layer, Join: s.join}
		for _, in := range s.inputs {
			n.Inputs = append(n.Inputs, in.name)
		}
		c.Model = append(c.Model, n)
		for _, role := range slices.Sorted(maps.Keys(s.params)) {
			c.Tensors[s.name+"."+role] = tensorOf(s.params[role])
		}
		if w := s.params["weight"]; w != nil && w.name != "" {
			sources = append(sources, fmt.Sprintf("%s ← %.80q", s.name, w.name))
			if owner, shared := owners[w.name]; shared && len(w.shape) > 1 {
				tied = append(tied, s.name+" with "+owner)
			}
			owners[w.name] = s.name
		}
	}
	c.at = nil
	if sources != nil {
		c.note("The layers' weights are the file's: %s.", some(sources))
	}
	if tied != nil {
		c.note("Layers share their weights in the file: %s. Here each has a copy. The outputs are the same, but counts, norms and "+
			"derivatives by the parameters are those of the untied network, and training moves the copies apart.", some(tied))
	}
}

// checkSize refuses a network whose activations are out of all proportion to its inputs and its weights. A file of a few
// hundred bytes can describe one, by joining a layer to itself again and again.
func (c *converter) checkSize(steps []*step) {
	activations := 0.0
	for _, s := range steps {
		activations += float64(sizeOf(s.shape))
	}
	most := 1e6 + 5000*float64(sizeOf(c.data.Shape)) + 20*float64(c.held)
	require(activations <= most, "it makes %.3g numbers for a row, far more than its inputs and weights can account for", activations)
}

// onlyWhere says why a step that has no layer is refused.
var onlyWhere = map[string]string{
	"Softmax":    "it is read only at the end of a classifier",
	"LogSoftmax": "it is read only at the end of a classifier",
	"Erf":        "it is read only as a part of GELU",
	"Pad":        "it is read only before a convolution or a pooling that can do the padding",
}

// headOf returns the last dense or convolutional step, if it has a unit for each output.
func headOf(last *step) *step {
	for s := last; len(s.inputs) == 1; s = s.inputs[0] {
		switch layer := s.layer.(type) {
		case nn.Dense:
			return unless(s, s.shape[0] != sizeOf(last.shape))
		case nn.Conv:
			return unless(s, s.shape[0] != sizeOf(last.shape) || layer.Groups > 1)
		}
	}
	return nil
}

func unless(s *step, unfit bool) *step {
	if unfit {
		return nil
	}
	return s
}

// finished returns the step's layer, and the start of its name. For a layer with parameters, that is the one by which
// package nn names those. A head has as many units as the data needs, so that it can be drawn anew for other data.
func (s *step) finished(head bool) (layer nn.Layer, prefix string) {
	switch l := s.layer.(type) {
	case nn.Dense:
		if l.NoBias = s.params["bias"] == nil; head {
			l.Out = 0
		}
		return l, "fc"
	case nn.Conv:
		if l.NoBias = s.params["bias"] == nil; head {
			l.Out = 0
		}
		return l, "conv"
	case nn.BatchNorm:
		return l, "bn"
	case nn.LayerNorm:
		return l, "ln"
	case nn.GroupNorm:
		return l, "gn"
	}
	return s.layer, "node"
}

func tensorOf(v *value) weightfile.Tensor {
	raw := make([]byte, 0, 4*len(v.data))
	for _, x := range v.data {
		if !finite(x) {
			refuse("its weights hold a number that is not finite")
		}
		raw = little.AppendUint32(raw, math.Float32bits(float32(x)))
	}
	return weightfile.Tensor{Shape: v.shape, Type: safetensors.F32, Data: raw}
}
