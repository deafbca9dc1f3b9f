package data

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gengap/gengap/data/internal/arrays"
	"github.com/gengap/gengap/data/internal/phrase"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
)

// An arraySet is arrays that have been read. Its task is still to be chosen.
type arraySet struct {
	corpus corpus // without labels or targets
	*arrays.Set
}

// readArrays reads a group of IDX or .npy files.
func (r reader) readArrays(g *arrays.Group) (origin, error) {
	o := arrays.Options{Shape: r.sides(), Axes: r.Axes, ForModel: r.model != nil}
	if o.ForModel {
		o.Shape = r.model.Shape
	}
	set, err := arrays.Read(g, o)
	if err != nil {
		return nil, err
	}
	c := corpus{name: r.name, shape: set.Shape, layout: r.layout, ownTestRows: set.TestRows, notes: set.Notes}
	switch rows := set.Inputs.(type) {
	case [][]uint8:
		c.inputs, c.white = grid[uint8](rows), 255
	case [][]float32:
		c.inputs = grid[float32](rows)
	case [][]float64:
		c.inputs = grid[float64](rows)
	}
	if text := asCalifornia(set); text != nil && r.layout == (layout{}) {
		return tableFile{r.name, table.File(text)}, nil
	}
	return &arraySet{c, set}, nil
}

func (s *arraySet) interpret(target string, task Task) (*corpus, error) {
	c := s.corpus
	c.notes = slices.Clone(c.notes)
	if target != "" {
		return nil, fault.Inputf("the targets of %s are found by their name, so the column %q cannot be chosen", c.name, target)
	}
	if err := s.fill(&c, task); err != nil {
		return nil, fault.Inputf("%s: %w", c.name, err)
	}
	return &c, nil
}

func (s *arraySet) fill(c *corpus, task Task) error {
	switch {
	case s.Texts != nil && task == Regress:
		return errors.New("its targets are text, which cannot be regressed on")
	case s.Texts != nil:
		return classify(c, s.Texts, func(label string) string { return label })
	case s.Numbers == nil:
		return nil
	case task == Regress:
	case s.Coded:
		s.fillCoded(c)
		return nil
	case len(s.Numbers[0]) > 1 && s.fillOneHot(c):
		return nil
	case len(s.Numbers[0]) > 1 && task == Classify:
		return fmt.Errorf("its %d targets for each row are not one-hot, so they give no class", len(s.Numbers[0]))
	case len(s.Numbers[0]) == 1 && (task == Classify || looksLikeLabels(slices.Concat(s.Numbers...))):
		return s.fillLabels(c, task)
	}
	outputs := len(s.Numbers[0])
	c.targets = s.Numbers
	if task == "" {
		c.notef("The task is to regress, on %s for each row; --task classify takes whole numbers for classes.", phrase.Counted(outputs, "target"))
	}
	return nil
}

func isFraction(x float64) bool { return x != math.Trunc(x) }

// looksLikeLabels takes whole numbers that repeat, if they are few or count up with hardly a gap.
func looksLikeLabels(values []float64) bool {
	const few = 20
	different := slices.Compact(slices.Sorted(slices.Values(values)))
	k, least, most := len(different), different[0], different[len(different)-1]
	return !slices.ContainsFunc(different, isFraction) && k < len(values) &&
		(k <= few || 2*k <= len(values) && (least == 0 || least == 1) && float64(k) >= 0.9*most)
}

func (s *arraySet) fillLabels(c *corpus, task Task) error {
	values := slices.Concat(s.Numbers...)
	if i := slices.IndexFunc(values, isFraction); i >= 0 {
		return fmt.Errorf("a label must be a whole number, and row %d, counting from 0, has %v", i, values[i])
	}
	if task == "" {
		c.notef("The targets are whole numbers that repeat, so they are taken for classes; --task regress says otherwise.")
	}
	return classify(c, values, func(label float64) string { return strconv.FormatInt(int64(label), 10) })
}

// classify numbers the different labels in rising order.
func classify[T float64 | string](c *corpus, labels []T, name func(T) string) error {
	classes := map[T]int{}
	for _, label := range labels {
		classes[label] = 0
		if int64(len(classes)) > limit.Classes.Most {
			return limit.Classes.Passed("the list of labels")
		}
	}
	for class, label := range slices.Sorted(maps.Keys(classes)) {
		classes[label] = class
		c.classes = append(c.classes, name(label))
	}
	c.labels = make([]int, len(labels))
	for i, label := range labels {
		c.labels[i] = classes[label]
	}
	return nil
}

// fillOneHot reports whether each row is zeros and a single one.
func (s *arraySet) fillOneHot(c *corpus) bool {
	labels := make([]int, len(s.Numbers))
	for i, row := range s.Numbers {
		labels[i] = slices.Index(row, 1)
		for j, y := range row {
			if labels[i] < 0 || y != 0 && j != labels[i] {
				return false
			}
		}
	}
	c.labels, c.classes = labels, numerals(len(s.Numbers[0]))
	c.notef("The targets are one-hot, so they are taken for classes; --task regress says otherwise.")
	return true
}

// fillCoded counts classes from 0, or from 1 if that is the least label.
func (s *arraySet) fillCoded(c *corpus) {
	c.labels = make([]int, len(s.Numbers))
	for i, row := range s.Numbers {
		c.labels[i] = int(row[0])
	}
	first, last := 0, max(slices.Max(c.labels), 1)
	if s.Names != nil {
		first, last = slices.Min(slices.Collect(maps.Keys(s.Names))), slices.Max(slices.Collect(maps.Keys(s.Names)))
	} else if slices.Min(c.labels) == 1 && last > 1 {
		first = 1
	}
	c.classes = numerals(last + 1)[first:]
	for code, name := range s.Names {
		c.classes[code-first] = name
	}
	for i := range c.labels {
		c.labels[i] -= first
	}
	if first > 0 {
		c.notef("The labels count from %d, so there are %d classes.", first, len(c.classes))
	}
}
