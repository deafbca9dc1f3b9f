package table

import (
	"iter"
	"strings"
)

// batchCells is about how many cells are handed from one goroutine to the other at a time.
const batchCells = 1 << 15

// A batch is some records, whose cells all lie in one slice.
type batch struct {
	records []record
	cells   []string
}

// readAhead gives the remaining records in batches, with their cells not tidied and valid only until the next batch.
// Another goroutine splits them meanwhile. It has ended when the loop has.
func (s *scanner) readAhead() iter.Seq[[]record] {
	return func(yield func([]record) bool) {
		if s.separator != ' ' && !strings.Contains(s.rest, ` "`) {
			s.reader.TrimLeadingSpace = false // it is slow, and only a quoted cell needs it
		}
		const batches = 4
		empty, full := make(chan *batch, batches), make(chan *batch, batches)
		for range batches {
			empty <- new(batch)
		}
		go func() {
			defer close(full)
			for b := range empty {
				if !s.fill(b) {
					return
				}
				full <- b
			}
		}()
		defer func() {
			close(empty)
			for range full {
			}
		}()
		for b := range full {
			if !yield(b.records) {
				return
			}
			empty <- b
		}
	}
}

// fill replaces a batch's records by the next ones, and reports whether there were any.
func (s *scanner) fill(b *batch) bool {
	b.records, b.cells = b.records[:0], b.cells[:0]
	for from := s.cursor; len(b.cells) < batchCells && s.next(); from = s.cursor {
		start := len(b.cells)
		b.cells = append(b.cells, s.cells...)
		b.records = append(b.records, record{s.line, b.cells[start:], from})
	}
	return len(b.records) > 0
}
