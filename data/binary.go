package data

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/table"
)

// relabelled returns a corpus of two classes: 1 for those that are listed, and
// 0 for the rest.
func (c *corpus) relabelled(list string) (*corpus, error) {
	if c.task() == Regress {
		return nil, fault.Inputf("a binary relabelling needs classes, and %s is a regression set", c.name)
	}
	sides := make([]int, len(c.classes))
	for item := range strings.SplitSeq(list, ",") {
		members, err := c.classesCalled(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		for _, class := range members {
			sides[class] = 1
		}
	}
	var names [2][]string
	for class, side := range sides {
		names[side] = append(names[side], c.classes[class])
	}
	if len(names[0]) == 0 {
		return nil, fault.Inputf("the binary relabelling %q takes every class of %s, and leaves none for the other side", list, c.name)
	}
	two := *c
	two.classes = []string{strings.Join(names[0], "|"), strings.Join(names[1], "|")}
	two.labels = gather(sides, c.labels)
	two.sides = sides
	two.notes = slices.Clip(c.notes)
	two.notef("The labels are made binary: 1 for %s, and 0 for %s.", table.Listed(names[1]), table.Listed(names[0]))
	return &two, nil
}

// classesCalled returns the classes that a name, a whole number or a range such
// as 5-9 stands for. Numbers count classes from 0, unless the names are numbers.
func (c *corpus) classesCalled(item string) ([]int, error) {
	if class := slices.Index(c.classes, item); class >= 0 {
		return []int{class}, nil
	}
	numbers := c.classNumbers()
	from, to, isRange := strings.Cut(item, "-")
	if !isRange {
		to = from
	}
	least, err1 := strconv.Atoi(from)
	most, err2 := strconv.Atoi(to)
	low, high := float64(least), float64(most)
	if err1 != nil || err2 != nil || low > high || !slices.Contains(numbers, low) || !slices.Contains(numbers, high) {
		return nil, fault.Inputf("the binary relabelling names %q, which is no class of %s, nor a range of them%s; the classes are %s",
			item, c.name, fault.Suggest(item, c.classes), table.Listed(c.classes))
	}
	return slices.DeleteFunc(count(len(numbers)), func(class int) bool { return numbers[class] < low || numbers[class] > high }), nil
}

// classNumbers returns the names as numbers if they all are, and else 0, 1, 2, ….
func (c *corpus) classNumbers() []float64 {
	named, places := make([]float64, len(c.classes)), make([]float64, len(c.classes))
	numeric := true
	for i, name := range c.classes {
		x, err := strconv.ParseFloat(name, 64)
		named[i] = x
		places[i] = float64(i)
		numeric = numeric && err == nil
	}
	if numeric {
		return named
	}
	return places
}
