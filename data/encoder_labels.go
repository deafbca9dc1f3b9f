package data

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/format/table"
)

var missingTarget = float32(math.NaN())

// classOf returns the class that a label stands for, or one past the last. Spellings of one
// number or truth value are one label. Unless the source was a table, a number also counts its classes from 0.
func (e *encoding) classOf(label string) int {
	if class := slices.Index(e.Classes, label); class >= 0 {
		return class
	}
	source := corpus{classes: e.Classes}
	if e.Sides != nil {
		source.classes = e.Labels
	}
	meaning := table.Meaning(label)
	class := slices.IndexFunc(source.classes, func(name string) bool { return table.Meaning(name) == meaning })
	if class < 0 && !e.version1() { // UCI's files of test rows end each label with a full stop
		class = slices.IndexFunc(source.classes, func(name string) bool { return table.Loose(name) == table.Loose(label) })
	}
	if x, ok := numberIn(label); class < 0 && ok && e.Table == nil {
		class = slices.Index(source.classNumbers(), x)
	}
	switch {
	case class < 0:
		return len(e.Classes)
	case e.Sides != nil:
		return e.Sides[class]
	}
	return class
}

func numberIn(word string) (float64, bool) {
	x, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	return x, err == nil
}

// label gives the rows their classes, from a label for each, which is empty if there is none.
// If no label is a class, they are of something else, and are left out.
func (n *Encoded) label(labels []string) {
	e, classes := &n.Encoder.encoding, map[string]int{"": -1}
	var unknown []string
	for _, label := range labels {
		if _, seen := classes[label]; seen {
			continue
		}
		classes[label] = e.classOf(label)
		if classes[label] == len(e.Classes) {
			unknown = append(unknown, label)
		}
	}
	n.unknownLabels = unknown
	switch {
	case len(classes) == 1:
		return
	case len(unknown) == len(classes)-1:
		n.notef("The labels are not used, as none is a class of the model: they are %s, and the classes %s.", table.Listed(unknown), table.Listed(e.Classes))
		return
	case len(unknown) > 0:
		n.notef("Counted as errors, as the model has no such class: the rows labelled %s.", table.Listed(unknown))
	}
	n.Labels = labels
	for i, label := range labels {
		n.labels[i] = classes[label]
	}
}

// setTargets gives the rows their targets, from those in the source's units.
func (n *Encoded) setTargets(targets [][]float64) {
	n.sourceTargets, n.targets = targets, n.Encoder.encoding.encodeTargets(targets)
}

// takeOutcomes gives the rows the labels or targets of some rows of a corpus.
func (n *Encoded) takeOutcomes(c *corpus, rows []int) {
	switch e := &n.Encoder.encoding; {
	case c.task() == Classify && len(e.Classes) > 0:
		n.label(gather(c.classes, gather(c.labels, rows)))
	case c.task() == Regress && len(e.Classes) == 0 && len(c.targets[0]) == e.Outputs:
		n.setTargets(gather(c.targets, rows))
	default:
		n.notef("The targets of %s are not used, as the model predicts something else.", c.name)
	}
}
