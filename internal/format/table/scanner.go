package table

import (
	"fmt"
	"slices"
	"strings"
)

// A scanner splits text into records, with cells quoted as in RFC 4180. A quote within a
// cell is an ordinary character, and spaces that separate cells may be many. Unlike
// encoding/csv it copies nothing, and stops at a limit. A copy of one reads on from the same place.
type scanner struct {
	rest      string
	lines     int // before the rest
	separator byte

	// Of the latest record. The cells are not tidied, and are overwritten by the next.
	line  int
	cells []string
	err   error
}

// next moves to the next record that is not blank, and is false at the end or at an error.
func (s *scanner) next() bool {
	for s.err == nil {
		rest := strings.TrimLeft(s.rest, "\n")
		if s.lines, s.rest = s.lines+len(s.rest)-len(rest), rest; rest == "" {
			break
		}
		if s.split(); s.err == nil && slices.ContainsFunc(s.cells, func(cell string) bool { return tidy(cell) != "" }) {
			return true
		}
	}
	return false
}

func (s *scanner) split() {
	s.line = s.lines + 1
	text, separator, cells := s.rest, s.separator, s.cells[:0]
	for at := 0; ; at++ {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		from, quoted := at, at < len(text) && text[at] == '"'
		var cell string
		if quoted {
			cell, at = s.unquote(at, len(cells)+1)
		} else {
			for at < len(text) && text[at] != separator && text[at] != '\n' {
				at++
			}
			cell = text[from:at]
		}
		if int64(len(cell)) > cellBytes.Most || int64(len(cells)) == lineCells.Most {
			s.refuseSize(len(cell), len(cells)+1)
		}
		if s.err != nil {
			s.cells = append(cells, "")
			return
		}
		if at < len(text) && text[at] != '\n' {
			cells = append(cells, cell)
			continue
		}
		if cell = strings.TrimSuffix(cell, "\r"); cell != "" || quoted || separator != ' ' {
			cells = append(cells, cell)
		}
		s.cells, s.rest = cells, text[min(at+1, len(text)):]
		s.lines++
		return
	}
}

func (s *scanner) refuseSize(length, column int) {
	if s.err = cellBytes.Check(fmt.Sprintf("the cell at line %d, column %d", s.line, column), length); s.err == nil {
		s.err = lineCells.Passed(fmt.Sprint("line ", s.line))
	}
}

// unquote reads the cell whose opening quote is at a place, and returns the place of what ends it.
func (s *scanner) unquote(open, column int) (cell string, end int) {
	text, doubled := s.rest, false
	for end = open + 1; ; end, doubled = end+1, true {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			s.err = fmt.Errorf("line %d, column %d: a quote is opened and never closed", s.lines+1, column)
			return "", end
		}
		if end += next + 1; end == len(text) || text[end] != '"' {
			break
		}
	}
	cell = text[open+1 : end-1]
	for end < len(text) && text[end] != s.separator && (text[end] == ' ' || text[end] == '\r') {
		end++
	}
	if end < len(text) && text[end] != s.separator && text[end] != '\n' {
		s.err = fmt.Errorf("line %d, column %d: a quote is not closed where the cell ends; within quotes, write a quote twice", s.lines+1, column)
		return "", end
	}
	if s.lines += strings.Count(cell, "\n"); doubled {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	return cell, end
}

// A record is a row that is not blank, with its cells tidied.
type record struct {
	line  int
	cells []string
	from  scanner // whose next record it is
}

// read is next, for a record to keep.
func (s *scanner) read() (r record, ok bool) {
	r.from = scanner{rest: s.rest, lines: s.lines, separator: s.separator}
	if !s.next() {
		return r, false
	}
	r.line, r.cells = s.line, make([]string, len(s.cells))
	for j, cell := range s.cells {
		r.cells[j] = tidy(cell)
	}
	return r, true
}

func (r record) filled() int { return countOf(r.cells, func(cell string) bool { return cell != "" }) }

// reach is the number of cells, without the empty ones at the end.
func (r record) reach() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r record) hasNumbers() bool { return slices.ContainsFunc(r.cells, looksNumeric) }

func countOf(cells []string, test func(string) bool) (n int) {
	for _, cell := range cells {
		if test(cell) {
			n++
		}
	}
	return n
}
