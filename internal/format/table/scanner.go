package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A cursor is a place in a table's text at which a record starts.
type cursor struct {
	rest      string
	lines     int // how many come before the rest
	separator byte
}

// A scanner reads records with encoding/csv. It skips blank ones, and counts the lines of the file.
type scanner struct {
	cursor // after the latest record

	line  int      // on which the latest record starts
	cells []string // of the latest record; they are not tidied, and the next record overwrites them
	err   error

	source  io.LimitedReader // lets the reader take only so many bytes for one record
	reader  *csv.Reader
	padding *regexp.Regexp // matches the spaces between a quote and a separator
}

func (c cursor) scan() *scanner {
	s := &scanner{cursor: c, source: io.LimitedReader{R: strings.NewReader(c.rest)}}
	s.reader = c.csvReader(&s.source)
	s.padding = regexp.MustCompile(fmt.Sprintf(`(?m)(") +(\x%02x|$)|(^|\x%02[1]x) +(")`, c.separator))
	return s
}

func (c cursor) csvReader(text io.Reader) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma = rune(c.separator)
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = c.separator != '\t' // it would take the tab after an empty cell for a space
	return r
}

// next moves to the next record that is not blank. It returns false at the end or at an error.
func (s *scanner) next() bool {
	for s.err == nil && s.rest != "" {
		s.split()
		if s.err == nil && slices.ContainsFunc(s.cells, func(cell string) bool { return tidy(cell) != "" }) {
			return true
		}
	}
	return false
}

// split reads one record, which may be blank.
func (s *scanner) split() {
	start := s.reader.InputOffset()
	s.source.N = rowBytes.Most
	cells, err := s.reader.Read()
	raw := s.rest[:s.reader.InputOffset()-start]
	s.line = s.lines + 1 + len(raw) - len(strings.TrimLeft(raw, "\n"))
	s.lines += strings.Count(raw, "\n")
	s.rest = s.rest[len(raw):]
	if s.source.N == 0 {
		s.cells, s.err = nil, rowBytes.Passed(fmt.Sprint("the row at line ", s.line))
		return
	}
	if _, malformed := errors.AsType[*csv.ParseError](err); malformed && len(raw) <= longestLenient {
		cells, err = s.splitLeniently(raw)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		cells = append(cells, "")
		s.err = fmt.Errorf("line %d, column %d: a quote is not closed where the cell ends; within quotes, write a quote twice", s.line, len(cells))
	case int64(len(cells)) > rowCells.Most:
		s.err = rowCells.Passed(fmt.Sprint("line ", s.line))
	case s.separator == ' ' && strings.HasSuffix(strings.TrimSuffix(raw, "\n"), " "):
		cells = cells[:len(cells)-1] // spaces at the end of a line start no cell
	}
	s.cells = cells
}

// longestLenient is the most bytes of a malformed record that is read again. A longer one has an unclosed quote, most likely.
const longestLenient = 1 << 20

// splitLeniently reads a record that breaks RFC 4180 as people do: by spaces around a quoted cell, or by a quote
// within an unquoted one, as in 27" wide. LazyQuotes is kept to such a record, since it lets an unclosed quote swallow the file.
func (s *scanner) splitLeniently(raw string) ([]string, error) {
	if s.separator != ' ' {
		raw = s.padding.ReplaceAllString(raw, "$1$2$3$4")
	}
	cells, err := s.csvReader(strings.NewReader(raw)).Read()
	if !errors.Is(err, csv.ErrBareQuote) {
		return cells, err
	}
	lazy := s.csvReader(strings.NewReader(raw))
	lazy.LazyQuotes = true
	if cells, err = lazy.Read(); err == nil && strings.HasSuffix(cells[len(cells)-1], "\n") {
		return cells[:len(cells)-1], csv.ErrQuote
	}
	return cells, err
}

// A record is a row that is not blank.
type record struct {
	line  int
	cells []string
	from  cursor // from which it is the next record
}

// read is next, for a record that is to be kept. Its cells are tidied.
func (s *scanner) read() (r record, ok bool) {
	r.from = s.cursor
	if !s.next() {
		return r, false
	}
	r.line, r.cells = s.line, make([]string, len(s.cells))
	for j, cell := range s.cells {
		r.cells[j] = tidy(cell)
	}
	return r, true
}

// filled returns the number of cells that are not empty.
func (r record) filled() int { return countOf(r.cells, func(cell string) bool { return cell != "" }) }

// reach returns the number of cells, without the empty ones at the end.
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
