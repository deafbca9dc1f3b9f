package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/fault"
)

// A Choice is what the options say of a column's use.
type Choice int

// The choices.
const (
	Unsaid   Choice = iota // its use is to be guessed
	Chosen                 // it is among Options.Columns
	Unchosen               // others are
	Dropped                // it is among Options.Drop
)

// Used returns the columns that no option leaves out.
func (t *Table) Used() []*Column {
	return Where(t.Columns, func(c *Column) bool { return c.Choice == Unsaid || c.Choice == Chosen })
}

// IsIndex reports whether a column is the first and alone lacks a name, as pandas' index and R's row names do.
func (t *Table) IsIndex(c *Column) bool {
	return t.HasHeader && c == t.Columns[0] && c.Name == "" && len(t.Columns) > 1 && t.Columns[1].Name != ""
}

func (t *Table) choose(o Options) error {
	chosen, chosenErr := t.findAll("--columns", o.Columns)
	dropped, droppedErr := t.findAll("--drop", o.Drop)
	categorical, categoricalErr := t.findAll("--categories", o.Categories)
	if err := errors.Join(chosenErr, droppedErr, categoricalErr); err != nil {
		return err
	}
	if len(chosen) > 0 {
		for _, c := range t.Columns {
			c.Choice = Unchosen
		}
		t.notef("Chosen by --columns: %s.", SomeOf(chosen))
	}
	for _, c := range chosen {
		c.Choice = Chosen
	}
	for _, c := range dropped {
		c.Choice = Dropped
	}
	if len(dropped) > 0 {
		t.notef("Left out by --drop: %s.", SomeOf(dropped))
	}
	for _, c := range categorical {
		c.Categorical = true
	}
	if len(t.Used()) == 0 {
		return errors.New("--drop leaves no column")
	}
	return nil
}

// findAll returns the columns of a list of names, numbers and ranges. A name wins over
// whatever else is spelt alike.
func (t *Table) findAll(flag, list string) (columns []*Column, err error) {
	if list == "" {
		return nil, nil
	}
	words := strings.Split(list, ",")
	if len(t.named(list)) > 0 {
		words = []string{list}
	}
	for _, word := range words {
		found := t.within(word)
		if len(found) == 0 || len(t.named(word)) > 0 {
			c, err := t.Find(word)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
			found = []*Column{c}
		}
		columns = append(columns, found...)
	}
	slices.SortFunc(columns, func(a, b *Column) int { return a.Position - b.Position })
	return slices.Compact(columns), nil
}

func (t *Table) named(name string) []*Column {
	name = tidy(name)
	return Where(t.Columns, func(c *Column) bool { return c.Name == name && name != "" })
}

// within returns the columns of a range such as 2-4, if the table has all of it.
func (t *Table) within(text string) []*Column {
	first, last, _ := lineRange(strings.TrimSpace(text))
	if end := t.Columns[len(t.Columns)-1].Position; first == 0 || last > end {
		return nil
	} else if last == 0 {
		last = end
	}
	return Where(t.Columns, func(c *Column) bool { return first <= c.Position && c.Position <= last })
}

// Find returns the column of a name, or else of a number from 1, or else of the name in another case.
func (t *Table) Find(name string) (*Column, error) {
	found := t.named(name)
	if position, err := strconv.Atoi(strings.TrimSpace(name)); err == nil && len(found) == 0 {
		found = Where(t.Columns, func(c *Column) bool { return c.Position == position })
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no column %d with data; they are numbered from 1 to %d", position, t.Columns[len(t.Columns)-1].Position)
		}
	}
	if len(found) == 0 && name != "" {
		found = Where(t.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, tidy(name)) })
	}
	switch {
	case len(found) > 1:
		return nil, fmt.Errorf("%v and %v have the same name, so give the one that is meant by its number", found[0], found[1])
	case len(found) == 1:
		return found[0], nil
	case !t.HasHeader:
		return nil, fmt.Errorf("the table is taken to have no header (--header), so give a column by its number from 1, not as %q", name)
	}
	var names []string
	for _, c := range t.Columns {
		names = append(names, Shortened(c.Name))
	}
	return nil, fmt.Errorf("no column is named %q%s; there are %s", name, fault.Suggest(name, names), Listed(names))
}

// Listed quotes the first few of some names.
func Listed(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(Shortened(name)))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}
