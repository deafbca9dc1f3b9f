package table

import (
	"slices"
	"strings"
)

// Known is what the caller knows of a table beforehand, mostly from an earlier one that
// had the same columns. It settles what a few rows leave in doubt.
type Known struct {
	Names      []string // of the columns that are needed
	Words      []string // that cells have held
	Lone       bool     // one column is enough
	ByPosition bool     // without a header, empty columns keep their places
	Unbounded  bool     // no network will see the numbers, so they may be beyond float32, or infinite
	Version1   bool     // it is read by version 1 of the rules, as a stored run's table was
}

// FromCells makes a table in which each row has a cell for each name. missing is as in Options.
func FromCells(names []string, rows [][]string, missing string) *Table {
	t := &Table{HasHeader: true, gaps: newGaps(missing)}
	for j, name := range names {
		t.Columns = append(t.Columns, &Column{Name: name, Position: j + 1})
		t.Columns[j].startWords(len(rows))
	}
	records := make([]record, len(rows))
	for i, cells := range rows {
		t.Lines = append(t.Lines, i+1)
		records[i].cells = cells
	}
	t.addRows(t.Columns, records)
	finish(t.Columns)
	return t
}

func (k Known) names(cell string) bool {
	return cell != "" && slices.ContainsFunc(k.Names, func(name string) bool { return strings.EqualFold(name, cell) })
}

// isHeader tells a header by its names, and a row of data by its words.
func (k Known) isHeader(cells []string) (header, certain bool) {
	if len(k.Names)+len(k.Words) == 0 {
		return false, false
	}
	present, held := setOf(cells), setOf(k.Words)
	if len(k.Names) > 0 && !slices.ContainsFunc(k.Names, func(name string) bool { return !present[name] }) {
		return true, true
	}
	words := slices.DeleteFunc(slices.Clone(cells), looksNumeric)
	switch {
	case slices.ContainsFunc(words, func(word string) bool { return !held[word] && k.names(word) }):
		return true, true
	case slices.ContainsFunc(words, func(word string) bool { return held[word] }):
		return false, true
	}
	return false, false
}

func setOf(words []string) map[string]bool {
	set := make(map[string]bool, len(words))
	for _, word := range words {
		set[word] = true
	}
	return set
}
