package data

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
	"github.com/gengap/gengap/internal/parallel"
)

// A schema says how a table's columns become inputs and targets. The training rows
// and any later ones go through the same.
type schema struct {
	Columns    []field `json:"columns"` // in the table's order
	HasHeader  bool    `json:"has_header"`
	California bool    `json:"california,omitempty"` // the features are derived from the inputs
	Missing    string  `json:"missing,omitempty"`    // as in TableOptions
}

// A field is a column as the schema has it.
type field struct {
	Name       string   `json:"name,omitempty"`
	Position   int      `json:"position"` // from 1
	Role       role     `json:"role"`
	Categories []string `json:"categories,omitempty"` // of an input of text
	Loose      bool     `json:"loose,omitempty"`      // a word that is no category may be another spelling of one

	Time table.TimeFormat `json:"time,omitempty"` // of a column of dates or times
}

type role string

const (
	input      role = "input"
	outcome    role = "target"
	identifier role = "identifier"
	unused     role = "unused"
)

// width returns the number of features: one, or one for each category.
func (f field) width() int { return max(len(f.Categories), 1) }

// newSchema lists a table's columns, all unused.
func newSchema(t *table.Table) *schema {
	s := &schema{HasHeader: t.HasHeader}
	for _, c := range t.Columns {
		s.Columns = append(s.Columns, field{Name: c.Name, Position: c.Position, Role: unused, Time: c.Time})
	}
	return s
}

// namedSchema has inputs of numbers, and last the target.
func namedSchema(names []string) *schema {
	s := &schema{HasHeader: true}
	for j, name := range names {
		s.Columns = append(s.Columns, field{Name: name, Position: j + 1, Role: input})
	}
	s.Columns[len(names)-1].Role = outcome
	return s
}

func (s *schema) at(c *table.Column) *field {
	j, _ := slices.BinarySearchFunc(s.Columns, c.Position, func(f field, position int) int { return f.Position - position })
	return &s.Columns[j]
}

func (s *schema) with(r role) []field {
	return slices.DeleteFunc(slices.Clone(s.Columns), func(f field) bool { return f.Role != r })
}

// features returns the width of all inputs.
func (s *schema) features() (width int) {
	for _, f := range s.with(input) {
		width += f.width()
	}
	return width
}

// keys returns the inputs' names, or the position of one that has none to itself.
func (s *schema) keys() (keys []string) {
	uses := map[string]int{"": 1}
	for _, f := range s.Columns {
		uses[f.Name]++
	}
	for _, f := range s.with(input) {
		if uses[f.Name] > 1 {
			f.Name = strconv.Itoa(f.Position)
		}
		keys = append(keys, f.Name)
	}
	return keys
}

// keeping returns the schema without the categories that are not among some features.
func (s *schema) keeping(features []int) *schema {
	fewer, feature := *s, -1
	fewer.Columns = slices.Clone(s.Columns)
	for j, f := range s.Columns {
		if f.Role != input {
			continue
		}
		if f.Categories == nil {
			feature++
			continue
		}
		var kept []string
		for _, category := range f.Categories {
			feature++
			if isAmong(features, feature) {
				kept = append(kept, category)
			}
		}
		fewer.Columns[j].Categories = kept
		if kept == nil {
			fewer.Columns[j].Role = unused
		}
	}
	return &fewer
}

func isAmong(sorted []int, n int) bool {
	_, found := slices.BinarySearch(sorted, n)
	return found
}

// checkSize refuses rows that would be too many numbers once they are encoded.
func (s *schema) checkSize(rows int) error {
	return cmp.Or(limit.Features.Check("an encoded row", s.features()), table.Cells.Check("the encoded table", rows, s.features()))
}

// blockRows are taken from each column in turn, and stay in the cache meanwhile.
const blockRows = 64

// encode returns the features of some rows, given a column for each input. A missing
// cell gives NaNs, and a category that the schema lacks gives zeros.
func (s *schema) encode(columns []*table.Column, rows []int) grid[float64] {
	fields, width := s.with(input), s.features()
	places := make([][]int, len(fields))
	for j, f := range fields {
		places[j] = f.places(columns[j])
	}
	encoded := newGrid(make([]float64, len(rows)*width), width)
	_ = parallel.For(context.Background(), runtime.GOMAXPROCS(0), (len(rows)+blockRows-1)/blockRows, func(_, i int) {
		at, first := 0, i*blockRows
		block := rows[first:min(first+blockRows, len(rows))]
		for j, f := range fields {
			f.encode(encoded[first:], at, columns[j], places[j], block)
			at += f.width()
		}
	})
	if s.California {
		for i, row := range encoded {
			encoded[i] = district(row)
		}
	}
	return encoded
}

// encode writes some rows of a column to those of dst, from a feature on.
func (f field) encode(dst grid[float64], at int, column *table.Column, places, rows []int) {
	if f.Categories == nil {
		for i, row := range rows {
			dst[i][at] = column.Values[row]
		}
		return
	}
	for i, row := range rows {
		if code := column.Code(row); code < 0 {
			for k := range f.Categories {
				dst[i][at+k] = math.NaN()
			}
		} else if places[code] >= 0 {
			dst[i][at+places[code]] = 1
		}
	}
}

// places returns the category of each of a column's words, or −1.
func (f field) places(c *table.Column) (places []int) {
	if f.Categories == nil {
		return nil
	}
	after := map[string]int{} // one more than the place, so that an unknown word has 0
	for place, category := range f.Categories {
		after[table.Meaning(category)] = place + 1
	}
	loosely := map[string]int{}
	for place, category := range f.Categories {
		if f.Loose {
			loosely[table.Loose(category)] = place + 1
		}
	}
	for _, word := range c.Words {
		places = append(places, cmp.Or(after[table.Meaning(word)], loosely[table.Loose(word)])-1)
	}
	return places
}

// targets returns the targets of some rows in regression, with NaN for a missing one.
func (s *schema) targets(column *table.Column, rows []int) [][]float64 {
	unit, targets := 1.0, make([]float64, len(rows))
	if s.California {
		unit = californiaUnit
	}
	for i, row := range rows {
		targets[i] = column.Values[row] / unit
	}
	return newGrid(targets, 1)
}

// pixelsOf returns some rows of columns that hold pixels.
func pixelsOf[T element](columns []*table.Column, rows []int) grid[T] {
	images := newGrid(make([]T, len(rows)*len(columns)), len(columns))
	for first := 0; first < len(rows); first += blockRows {
		for j, column := range columns {
			for i, row := range rows[first:min(first+blockRows, len(rows))] {
				images[first+i][j] = T(column.Values[row])
			}
		}
	}
	return images
}
