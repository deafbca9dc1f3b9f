package table

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/npy"
)

// The limits of a table, beside limit.Rows. docs/limits.md lists them.
var (
	// Cells also bounds the numbers that a table is encoded as.
	Cells = limit.Limit{Most: 500_000_000, Unit: "cells"}

	fileBytes = limit.Limit{Most: 4_000_000_000, Unit: "bytes"}
	rowBytes  = limit.Limit{Most: 10_000_000, Unit: "bytes"}
	rowCells  = limit.Limit{Most: 500_000, Unit: "columns"}
)

// formats ends the error for a file that may be of another format.
const formats = "tables are read only from delimited text and .xlsx workbooks"

// A File is the content of a table's file, gunzipped: text in any encoding, or a workbook.
type File string

// IsWorkbook reports whether the file is a zip archive, as an Excel workbook is.
func (f File) IsWorkbook() bool { return strings.HasPrefix(string(f), "PK\x03\x04") }

func (f File) isArray() bool { return strings.HasPrefix(string(f), npy.Magic) }

// Open is Load for a path, which its errors leave out.
func Open(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fault.Pathless(err)
	}
	defer func() { _ = file.Close() }() // it is only read
	return Load(file)
}

// Load reads a file or a pipe to its end. A regular file is read from its start.
// A .npy array is loaded too, for a caller that reads those.
func Load(r io.Reader) (File, error) {
	size := int64(0)
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
			r = io.NewSectionReader(file, 0, size)
		}
	}
	if err := fileBytes.CheckSize("the file", float64(size)); err != nil {
		return "", err
	}
	unpacked, _, err := limit.Gunzip(r)
	if err != nil {
		return "", fault.Damaged(err)
	}
	// No encoding of text has four zero bytes in a row. A device such as /dev/zero is refused here, before it fills the memory.
	head, _ := unpacked.Peek(4096) // an error comes again on reading
	if start := File(head); bytes.Contains(head, make([]byte, 4)) && !start.IsWorkbook() && !start.isArray() {
		return "", errors.New("the file holds zero bytes, so it is not a text table; " + formats)
	}
	var content strings.Builder
	content.Grow(int(size))
	if n, err := io.Copy(&content, io.LimitReader(unpacked, fileBytes.Most+1)); err != nil {
		return "", fault.Damaged(err)
	} else if n > fileBytes.Most {
		return "", fileBytes.Passed("the table")
	}
	return File(content.String()), nil
}
