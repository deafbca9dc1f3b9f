// Package table reads delimited text or a workbook's sheet into columns of numbers or of
// words. It says what it guessed, with the flag that overrides it, and refuses what it
// would have to misread.
package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Table is named columns of equal length. One from a file has at least one row.
type Table struct {
	Columns   []*Column
	HasHeader bool
	Lines     []int    // the line on which each row starts, from 1
	Notes     []string // sentences on how the file was understood

	body      cursor // at the first row
	workbook  bool
	known     Known
	decimal   string // the mark, if it was given
	gaps      gaps
	dateOrder TimeFormat // if it was given
}

// Rows returns the number of rows, the header not counted.
func (t *Table) Rows() int { return len(t.Lines) }

// Locate names a cell for a message.
func (t *Table) Locate(c *Column, row int) string { return fmt.Sprintf("line %d, %v", t.Lines[row], c) }

func (t *Table) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// A Column holds either numbers or words. Any of its cells may be missing.
type Column struct {
	Name        string // "" if there is none
	Position    int    // from 1
	Choice      Choice
	Categorical bool       // it is among Options.Categories
	Missing     int        // how many cells are
	Time        TimeFormat // set if its numbers were read from dates or times

	Values      []float64 // of numbers: one for each row, with NaN for a missing one
	Least, Most float64   // of those that are present
	Words       []string  // of text: the distinct cells that are present, in order of first appearance

	codes     []int32          // of text: for each row its place in Words, or −1
	places    map[string]int32 // the code of each spelling, while text is being read
	fractions bool             // some number is not whole
	mixed     bool             // some cell is no number, so the values are not to be used
	marks     marks
	gapWords  []string // that were taken for missing cells
}

// String names the column for a message.
func (c *Column) String() string {
	if c.Name == "" {
		return fmt.Sprintf("column %d", c.Position)
	}
	return fmt.Sprintf("column %d (%q)", c.Position, Shortened(c.Name))
}

// IsText reports whether the column holds words and not numbers.
func (c *Column) IsText() bool { return c.codes != nil }

// IsWhole reports whether the column holds whole numbers only.
func (c *Column) IsWhole() bool { return !c.IsText() && !c.fractions }

// Present returns how many cells are not missing.
func (c *Column) Present() int { return len(c.codes) + len(c.Values) - c.Missing }

// Lacks reports whether a row's cell is missing.
func (c *Column) Lacks(row int) bool {
	if c.IsText() {
		return c.codes[row] < 0
	}
	return math.IsNaN(c.Values[row])
}

// Code returns the place in Words of a row's text, or −1 if it is missing.
func (c *Column) Code(row int) int { return int(c.codes[row]) }

// FirstRow returns the first row whose text has a code.
func (c *Column) FirstRow(code int) int { return slices.Index(c.codes, int32(code)) }

// Cell returns a row's word, or its number in the fewest digits, or "" if it is missing.
func (c *Column) Cell(row int) string {
	switch {
	case c.Lacks(row):
		return ""
	case c.IsText():
		return c.Words[c.codes[row]]
	}
	return Numeral(c.Values[row])
}

// Distinct counts the different cells that are present, up to most.
func (c *Column) Distinct(most int) int {
	if c.IsText() {
		return min(len(c.Words), most)
	}
	seen := map[float64]bool{}
	for row := 0; row < len(c.Values) && len(seen) < most; row++ {
		if !c.Lacks(row) {
			seen[c.Values[row]] = true
		}
	}
	return len(seen)
}

// CountsRows reports whether the column rises by 1 in each row, for more rows than chance would explain.
func (c *Column) CountsRows() bool {
	for row, x := range c.Values {
		if x != c.Values[0]+float64(row) {
			return false
		}
	}
	return c.IsWhole() && len(c.Values) >= 5
}

// Numeral writes a number in the fewest digits, and a whole one without an exponent.
func Numeral(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Shortened cuts a cell down for a message.
func Shortened(cell string) string {
	const most = 60
	if len(cell) <= most {
		return cell
	}
	return strings.ToValidUTF8(cell[:most], "") + "…"
}

// Where returns the columns that pass a test.
func Where(columns []*Column, test func(*Column) bool) []*Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return !test(c) })
}

// SomeOf names the first few of some columns.
func SomeOf(columns []*Column) string {
	const most = 4
	var names []string
	for _, c := range columns[:min(len(columns), most)] {
		names = append(names, c.String())
	}
	if len(columns) > most {
		names[most-1] = fmt.Sprintf("%d other columns", len(columns)-most+1)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
