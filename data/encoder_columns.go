package data

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/data/internal/phrase"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/table"
)

// A match is the columns of a new table that stand for a schema's.
type match struct {
	inputs       []*table.Column
	target, name *table.Column // nil if it has none
}

// known returns what the reader of a new table is told.
func (s *schema) known() (k table.Known) {
	inputs := s.with(input)
	for _, f := range inputs {
		k.Words = append(k.Words, f.Categories...)
		if s.HasHeader {
			k.Names = append(k.Names, f.Name)
		}
	}
	k.Lone, k.ByPosition = len(inputs) == 1, true
	return k
}

// byName finds each column under its name, or failing that under the name in another case.
func (s *schema) byName(t *table.Table) (m match, err error) {
	exact, folded := map[string][]*table.Column{}, map[string][]*table.Column{}
	var names, lacking []string
	uses, taken := map[string]int{}, map[string]int{}
	for _, f := range s.Columns {
		uses[f.Name]++
	}
	for _, c := range t.Columns {
		exact[c.Name] = append(exact[c.Name], c)
		if uses[c.Name] == 0 {
			folded[strings.ToLower(c.Name)], names = append(folded[strings.ToLower(c.Name)], c), append(names, c.Name)
		}
	}
	for _, f := range s.Columns {
		found, rank := exact[f.Name], taken[f.Name]
		taken[f.Name]++
		if found == nil {
			found = folded[strings.ToLower(f.Name)]
		}
		switch {
		case f.Role == input && found == nil:
			lacking = append(lacking, f.Name)
		case f.Role == unused || found == nil:
		case len(found) != uses[f.Name]:
			return m, fmt.Errorf("the name %q is on %s here, and was on %d in training", f.Name, phrase.Counted(len(found), "column"), uses[f.Name])
		default:
			m.put(f.Role, found[rank])
		}
	}
	if len(lacking) > 0 {
		return m, fmt.Errorf("the model needs %s that the table lacks: %s%s", phrase.Counted(len(lacking), "column"), table.Listed(lacking), fault.Suggest(lacking[0], names))
	}
	return m, nil
}

func (m *match) put(r role, c *table.Column) {
	switch r {
	case input:
		m.inputs = append(m.inputs, c)
	case outcome:
		m.target = c
	case identifier:
		m.name = cmp.Or(m.name, c)
	}
}

// passedOver names the columns that a match by position takes for no inputs, since a table may lack others than is guessed.
func (m match) passedOver(t *table.Table) (text string) {
	if m.target != nil {
		text = fmt.Sprintf("; %v is the target", m.target)
	}
	taken := map[*table.Column]bool{}
	for _, c := range m.inputs {
		taken[c] = true
	}
	others := table.Where(t.Columns, func(c *table.Column) bool { return c != m.target && c.Present() > 0 && !taken[c] })
	if len(others) > 0 {
		text += "; training did not use " + table.SomeOf(others)
	}
	return text
}

// byPosition takes the columns in the training table's order: all of them, all but
// the target, or the inputs alone. Empty columns may follow.
func (s *schema) byPosition(t *table.Table) (match, error) {
	var fitting []match
	for width := len(t.Columns); width > 0; width-- {
		if m, ok := s.within(t.Columns[:width]); ok {
			fitting = append(fitting, m)
		}
		if t.Columns[width-1].Present() > 0 {
			break
		}
	}
	switch full := s.Columns[len(s.Columns)-1].Position; {
	case len(fitting) == 0:
		return match{}, fmt.Errorf("columns without names are taken by position, so there must be %d as in training, or %d without the target, and not %d; see --header and --drop",
			full, full-1, len(t.Columns))
	case slices.ContainsFunc(fitting, func(m match) bool { return !slices.Equal(m.inputs, fitting[0].inputs) }):
		return match{}, errors.New("the last column is empty, so either it is missing or the target is; write NA in it, or remove it")
	}
	return fitting[0], nil
}

func (s *schema) within(columns []*table.Column) (m match, ok bool) {
	full, target := s.Columns[len(s.Columns)-1].Position, s.with(outcome)[0].Position
	if len(columns) != full && len(columns) != full-1 {
		return match{inputs: columns}, len(columns) == len(s.with(input))
	}
	for _, f := range s.Columns {
		switch {
		case len(columns) == full || f.Position < target:
			m.put(f.Role, columns[f.Position-1])
		case f.Position > target:
			m.put(f.Role, columns[f.Position-2])
		}
	}
	return m, true
}

// plainColumns matches a table to a model that was not trained on one. Its inputs are the
// columns named as pixels, in the order of their numbers, or else all but the label's.
func plainColumns(t *table.Table, features int, target *table.Column) (match, error) {
	m := match{target: target, inputs: table.Where(t.Columns, isNamedLike(pixelName))}
	if named := table.Where(t.Columns, isNamedLike(targetName)); target == nil && len(named) == 1 {
		m.target = named[0]
	}
	number := func(c *table.Column) int {
		n, _ := strconv.Atoi(strings.TrimLeft(c.Name[len("pixel"):], "_ "))
		return n
	}
	slices.SortStableFunc(m.inputs, func(a, b *table.Column) int { return cmp.Compare(number(a), number(b)) })
	if len(m.inputs) == 0 {
		m.inputs = table.Where(t.Columns, func(c *table.Column) bool { return c != m.target && !t.IsIndex(c) })
	}
	switch {
	case len(m.inputs) == features+1 && m.target == nil:
		return m, fmt.Errorf("the model takes %d numbers, and the table has one column more; if that is the label, name it with --target", features)
	case len(m.inputs) != features:
		return m, fmt.Errorf("the model takes %d numbers, and the table has %s of them", features, phrase.Counted(len(m.inputs), "column"))
	}
	return m, nil
}
