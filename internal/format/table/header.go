package table

import (
	"fmt"
	"slices"
	"strings"
)

// readHeader decides whether the first record names the columns.
func (t *Table) readHeader(sample []record, o Options) error {
	t.HasHeader = o.Header
	if o.Header || o.NoHeader {
		return nil
	}
	first := sample[0]
	isHeader, certain := t.known.isHeader(first.cells)
	if !certain {
		e := weigh(sample, t.gaps)
		if len(e.wordsOverNumbers) > 0 && len(e.numbers) > 0 && (e.wordsRecur || e.decimals || !e.numbersRise()) {
			j := e.wordsOverNumbers[0]
			return fmt.Errorf("line %d, column %d: %q is not a number, but the line looks like data; mend the cell, or add --header if the line is one",
				first.line, j+1, Shortened(first.cells[j]))
		}
		isHeader = e.isHeader()
	}
	t.HasHeader = isHeader
	if isHeader {
		t.notef("Line %d is taken for the header (--header=false).", first.line)
	} else {
		t.notef("Line %d is taken for data, so the columns have no names (--header).", first.line)
	}
	return nil
}

// evidence is how the cells of the first record compare with those below them.
type evidence struct {
	wordsOverNumbers []int     // the columns of numbers that start with a word
	words            int       // how many columns start with a word
	wordsRecur       bool      // one of those words comes again in its column
	numbers          []float64 // the first cells that are numbers
	decimals         bool      // one of them has a decimal mark
	wholeOverDecimal int       // how many of them are whole, and stand above nothing but decimals
	blankCorner      bool      // the very first cell is empty, and none below it
}

func weigh(sample []record, g gaps) evidence {
	first := sample[0].cells
	// Files that were joined repeat their header, which says nothing of the data.
	body := slices.DeleteFunc(slices.Clone(sample), func(r record) bool { return slices.Equal(r.cells, first) })
	e := evidence{blankCorner: first[0] == "" && !slices.ContainsFunc(body, func(r record) bool { return r.cells[0] == "" })}
	var below []string
	for j, top := range first {
		if g.has(top) {
			continue
		}
		below = below[:0]
		for _, r := range body {
			if !g.has(r.cells[j]) {
				below = append(below, r.cells[j])
			}
		}
		if value, mark, ok := parseNumber(top); ok {
			e.numbers = append(e.numbers, value)
			e.decimals = e.decimals || mark != 0
			if mark == 0 && len(below) > 0 && countOf(below, hasDecimalMark) == len(below) {
				e.wholeOverDecimal++
			}
		} else if !looksNumeric(top) {
			e.words++
			if slices.Contains(below, top) {
				e.wordsRecur = true
			} else if 2*countOf(below, looksNumeric) > len(below) {
				e.wordsOverNumbers = append(e.wordsOverNumbers, j)
			}
		}
	}
	return e
}

func (e evidence) isHeader() bool {
	switch {
	case len(e.wordsOverNumbers) > 0:
		return true
	case e.wordsRecur:
		return false
	case len(e.numbers) == 0:
		return e.words > 0
	case e.decimals || !e.numbersCount():
		return false
	}
	// Columns may be named 0, 1, 2, … as by pandas, or by their years.
	n, fromZero := len(e.numbers), e.numbers[0] == 0
	return n > 1 && e.words > 0 || n > 2 && e.wholeOverDecimal > 0 || fromZero && (n > 4 || e.blankCorner || n > 1 && e.wholeOverDecimal == n)
}

// numbersRise is true of numbers that name columns, such as wavelengths.
func (e evidence) numbersRise() bool { return slices.IsSorted(e.numbers) }

func (e evidence) numbersCount() bool {
	for i, x := range e.numbers {
		if x != float64(int(e.numbers[0])+i) {
			return false
		}
	}
	return true
}

func hasDecimalMark(cell string) bool { return looksNumeric(cell) && strings.ContainsAny(cell, ".,") }
