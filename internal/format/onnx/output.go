package onnx

import (
	"slices"
	"strconv"

	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/nn"
)

// This file takes a file's outputs to what losses and measures need: a logit for each of the data's classes, in their order.

// softmax adds a step with no layer, so it is refused unless it ends the network.
func softmax(n *node) *value {
	x := n.row(0)
	var axis, size int
	if n.opset < 13 { // it ran over all axes from the given one on
		axis = axisOf(n.int("axis", 1), len(x.shape))
		size = sizeOf(x.shape[axis:])
	} else {
		axis = axisOf(n.int("axis", -1), len(x.shape))
		size = x.shape[axis]
	}
	n.checkWithinRow(x, axis)
	require(size == x.size() && size > 1, "it is read only over all of a row's outputs")
	return activation(nil)(n)
}

func argMax(n *node) *value {
	n.skip("keepdims")
	require(n.int("select_last_index", 0) == 0, "it breaks ties by the last class")
	y := *n.row(0)
	require(y.shape[axisOf(n.int("axis", 0), len(y.shape))] == y.size() && y.size() > 1, "it is read only over all of a row's outputs")
	y.label, y.classes = true, nil
	return &y
}

// leave makes the model that ends in the file's outputs, which must all come of the same scores.
func (c *converter) leave(outputs []*onnxpb.ValueInfoProto) {
	var scores *value
	var classes []string
	for _, output := range outputs {
		y := c.value(output.GetName())
		require(y.step != nil, "its output %.80q does not depend on its input", output.GetName())
		if c.spend(len(y.classes)); y.classes != nil {
			require(classes == nil || slices.Equal(classes, y.classes), "its outputs name different classes")
			classes = y.classes
		}
		require(!y.label || len(c.data.Classes) > 0 || c.data.OtherTask, "it predicts a class, and the data is for regression")
		y = c.logits(y)
		require(scores == nil || scores.step == y.step && c.aligned(scores, y), "it has %d outputs that do not come of the same scores", len(outputs))
		scores = y
	}
	switch c.ending {
	case "Sigmoid":
		c.note("The final Sigmoid is left out, since losses and margins are taken of logits.")
		if scores.size() > 1 {
			c.note("The loss is that of a softmax over those logits, and not the sum of one for each class.")
		}
	case "Softmax", "LogSoftmax":
		c.note("The final %s is left out, since losses and margins are taken of logits.", c.ending)
	}
	c.emit(c.head(c.fold(scores.step), c.units(scores, classes)))
}

// logits goes back over an operator that turns a classifier's logits into probabilities.
func (c *converter) logits(y *value) *value {
	s, classify := y.step, len(c.data.Classes) > 0
	if s.join == nn.JoinConcat && len(s.inputs) == 2 && y.size() == 2 && y.index == nil { // 1 − p and p
		if p, scale, shift := unscaled(s.inputs[0]); p == s.inputs[1] && p.is("Sigmoid") && scale == -1 && shift == 1 {
			y, s = whole(p), p
		}
	}
	if s.is("Softmax") || s.is("LogSoftmax") || s.is("Sigmoid") && classify {
		require(classify || c.data.OtherTask, "it ends in %s, as a classifier does, and the data is for regression", s.op)
		c.ending = s.op
		return y.after(s.inputs[0])
	}
	return y
}

// units returns, for each of the model's outputs, its place in the output of the scores' step; or −1 for a constant 0.
func (c *converter) units(scores *value, classes []string) []int {
	units := allocate[int](c, scores.size())
	for i := range units {
		units[i] = scores.place(i)
	}
	if len(units) == 1 && len(c.data.Classes) == 2 {
		c.note("The network has one logit. It becomes that of the second class, beside a 0 for the first, which keeps the predictions and the loss. " +
			"The zeros count among the parameters.")
		units = []int{-1, 0}
	}
	if len(units) != c.data.Outputs {
		require(c.data.OtherTask, "it gives %d numbers for a row, and the data need %d", len(units), c.data.Outputs)
		return units
	}
	if classes == nil || len(c.data.Classes) == 0 {
		return units
	}
	require(len(classes) == len(units), "it names %d classes, and scores %d", len(classes), len(units))
	switch order := placesOf(c.data.Classes, classes); {
	case order != nil && unlessInOrder(order) != nil:
		c.note("The outputs are put in the order of the data's classes.")
		return pick(units, order)
	case order != nil:
	case numberedFromZero(classes):
		c.note("The file numbers its classes from 0. They are taken to be, in that order: %.400s.", some(c.data.Classes))
	default:
		require(c.data.OtherTask, "its classes are %.400q, and the data's are %.400q", some(classes), some(c.data.Classes))
		c.note("The starting weights were trained on other classes. Their head fits, so it is kept; a new head may do better.")
	}
	return units
}

// placesOf finds each name among others, or returns nil. Numbers are compared by their values.
func placesOf(names, among []string) (places []int) {
	plain := func(name string) string {
		if number, err := strconv.ParseFloat(name, 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
		return name
	}
	byName := map[string]int{}
	for i, name := range among {
		byName[plain(name)] = i
	}
	for _, name := range names {
		at, found := byName[plain(name)]
		if !found {
			return nil
		}
		delete(byName, plain(name))
		places = append(places, at)
	}
	return places
}

func numberedFromZero(names []string) bool {
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// head returns a step that gives some units of the last. A dense layer has its rows rearranged, and any other is followed by one.
func (c *converter) head(last *step, units []int) *step {
	size := sizeOf(last.shape)
	if len(units) == size && unlessInOrder(units) == nil {
		return last
	}
	params, in := last.params, last
	if _, dense := last.layer.(nn.Dense); dense {
		in = last.inputs[0]
	} else {
		c.note("A dense layer is added, to put the outputs in their places.")
		params = map[string]*value{"weight": c.diagonal([]float64{1}, size)}
	}
	return c.add(&step{layer: nn.Dense{Out: len(units)}, params: c.rowsOf(params, units)}, []int{len(units)}, in)
}

// rowsOf returns the parameters of some of a dense layer's units. A unit of −1 has zeros.
func (c *converter) rowsOf(params map[string]*value, units []int) map[string]*value {
	chosen := map[string]*value{}
	for role, p := range params {
		width := sizeOf(p.shape[1:])
		rows := &value{shape: append([]int{len(units)}, p.shape[1:]...), name: p.name}
		rows.data = allocate[float64](c, rows.size())
		for i, unit := range units {
			if unit >= 0 {
				copy(rows.data[i*width:], p.data[unit*width:][:width])
			}
		}
		chosen[role] = rows
	}
	return chosen
}
