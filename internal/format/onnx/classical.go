package onnx

import (
	"slices"
	"strconv"

	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/nn"
)

// This file has what skl2onnx writes around scikit-learn's networks and linear models.

func scaler(n *node) *value {
	y := n.row(0)
	if offset := n.floats("offset"); offset != nil {
		y = n.plus(y, n.times(offset, scalarOf(-1)))
	}
	if scale := n.floats("scale"); scale != nil {
		y = n.times(y, scale)
	}
	return y
}

// linearModel adds the layer of a node's coefficients and intercepts.
func (n *node) linearModel() *value {
	x, weight := n.row(0), n.floats("coefficients")
	require(weight != nil && len(x.shape) == 2, "it needs coefficients, and flat rows")
	y := n.dense(x, weight.withShape([]int{weight.size() / x.size(), x.size()}), true)
	if bias := n.floats("intercepts"); bias != nil {
		y.step.params["bias"] = bias.withShape(y.step.shape)
	}
	return y
}

func linearRegressor(n *node) *value {
	n.choice("post_transform", "NONE")
	y := n.linearModel()
	require(n.int("targets", 1) == y.size(), "its coefficients do not fit its targets")
	return y
}

// linearClassifier returns the label, and sets the scores, which are its second output.
func linearClassifier(n *node) *value {
	n.skip("multi_class")
	y := n.linearModel()
	switch n.choice("post_transform", "NONE", "SOFTMAX", "LOGISTIC") {
	case "SOFTMAX":
		y = y.after(n.add(&step{op: "Softmax"}, y.step.shape, y.step))
	case "LOGISTIC":
		if opposite(y.step) { // the two classes of a logistic regression, which has one logit
			y = whole(n.add(&step{layer: nn.Dense{Out: 1}, params: n.rowsOf(y.step.params, []int{1})}, []int{1}, y.step.inputs[0]))
			y = whole(n.add(&step{op: "Sigmoid", layer: nn.Sigmoid{}}, y.step.shape, y.step))
		} else {
			y = y.after(n.add(&step{op: "Sigmoid", layer: nn.Sigmoid{}}, y.step.shape, y.step))
		}
	}
	y.classes = n.classLabels("classlabels_ints")
	if outputs := n.at.GetOutput(); len(outputs) > 1 {
		n.values[outputs[1]] = y
	}
	label := *y
	label.label = true
	return &label
}

// opposite reports whether a dense layer has two units, and one is minus the other.
func opposite(s *step) bool {
	for _, p := range s.params {
		if half := len(p.data) / 2; !slices.EqualFunc(p.data[:half], p.data[half:], func(a, b float64) bool { return a == -b }) {
			return false
		}
	}
	return s.shape[0] == 2
}

func (n *node) classLabels(numbered string) []string {
	names := convertTexts(n.attribute("classlabels_strings", onnxpb.AttributeProto_STRINGS).GetStrings())
	for _, number := range n.attribute(numbered, onnxpb.AttributeProto_INTS).GetInts() {
		names = append(names, strconv.FormatInt(number, 10))
	}
	return names
}

// normalizer divides by a sum that is 1 already.
func normalizer(n *node) *value {
	x := n.row(0)
	require(n.choice("norm", "MAX", "L1") == "L1" && (x.step.is("Softmax") || x.step.is("Sigmoid") && x.size() == 1 && len(x.classes) == 2),
		"it is read only on probabilities that add up to 1")
	return x
}

func zipMap(n *node) *value {
	y := *n.row(0)
	y.classes = n.classLabels("classlabels_int64s")
	return &y
}

// lookUpLabel names the classes of an ArgMax.
func lookUpLabel(n *node) *value {
	names, y := n.any(0), *n.any(1)
	require(names.step == nil && y.label && y.classes == nil, "it is read only where it names the predicted class")
	n.spend(20 * (len(names.data) + len(names.classes)))
	y.classes = slices.Clone(names.classes)
	for _, number := range names.data {
		y.classes = append(y.classes, strconv.FormatFloat(number, 'f', -1, 64))
	}
	return &y
}
