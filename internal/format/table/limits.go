package table

import (
	"bytes"

	"github.com/gengap/gengap/internal/fault/limit"
)

// The limits of a table, beside limit.Rows. docs/limits.md lists them.
var (
	// Cells also bounds the numbers that a table is encoded as.
	Cells = limit.Limit{Most: 500_000_000, Unit: "cells"}

	fileBytes = limit.Limit{Most: 4_000_000_000, Unit: "bytes"}
	lineBytes = limit.Limit{Most: 32_000_000, Unit: "bytes"}
	cellBytes = limit.Limit{Most: 1_000_000, Unit: "bytes"}
	lineCells = limit.Limit{Most: 500_000, Unit: "columns"}
)

// A meter is written a file's content, and fails as soon as that is past a limit.
// It takes each of the commonest separator for a cell.
type meter struct {
	binary bool // the content has no lines

	bytes, lines, lineLength int64
	separators               [4]int64
}

func (m *meter) Write(p []byte) (int, error) {
	if m.bytes += int64(len(p)); m.bytes > fileBytes.Most {
		return 0, fileBytes.Passed("the table")
	}
	if m.binary {
		return len(p), nil
	}
	if end := max(bytes.LastIndexByte(p, '\n'), bytes.IndexByte(p, '\r')); end >= 0 {
		m.lineLength = int64(len(p) - end)
	} else if m.lineLength += int64(len(p)); m.lineLength > lineBytes.Most {
		return 0, lineBytes.Passed("a line")
	}
	if m.lines += int64(bytes.Count(p, []byte{'\n'})); m.lines > limit.Rows.Most {
		return 0, limit.Rows.Passed("the table")
	}
	for i, separator := range []byte(",;\t|") {
		if m.separators[i] += int64(bytes.Count(p, []byte{separator})); m.separators[i] > Cells.Most {
			return 0, Cells.Passed("the table")
		}
	}
	return len(p), nil
}
