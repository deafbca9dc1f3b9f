package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/npy"
)

// A File is the content of a table's file, gunzipped: text in any encoding, or a workbook.
type File string

const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK\x03\x04"
	headSize  = 4096

	// A larger file is measured before any of it is kept.
	largeFile = 256_000_000
)

// isBinary reports whether a file that starts so has no lines. An array is passed on, for a caller that reads those.
func isBinary(head string) bool {
	return strings.HasPrefix(head, zipMagic) || strings.HasPrefix(head, npy.Magic)
}

// IsWorkbook reports whether the file is to be read as an Excel workbook.
func (f File) IsWorkbook() bool { return strings.HasPrefix(string(f), zipMagic) }

// Open is Load for a path, which its errors leave out.
func Open(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }() // it is only read
	return Load(file)
}

// Load reads a file, and stops early in one that is no table or is past a limit.
// A regular file is read from its start.
func Load(r io.Reader) (File, error) {
	var content strings.Builder
	if file, size := regular(r); file != nil {
		if err := fileBytes.CheckSize("the file", float64(size)); err != nil {
			return "", err
		}
		if size > largeFile {
			if err := unpack(io.Discard, io.NewSectionReader(file, 0, size)); err != nil {
				return "", err
			}
		}
		content.Grow(int(size))
		r = io.NewSectionReader(file, 0, size)
	}
	if err := unpack(&content, r); err != nil {
		return "", err
	}
	return File(content.String()), nil
}

// regular returns the file that a reader is, if that has a size.
func regular(r io.Reader) (*os.File, int64) {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size()
		}
	}
	return nil, 0
}

func unpack(dst io.Writer, r io.Reader) error {
	content := bufio.NewReaderSize(r, 1<<16)
	head, err := content.Peek(headSize)
	if bytes.HasPrefix(head, []byte(gzipMagic)) {
		if r, err = limit.Gunzip(content); err != nil {
			return unreadable(err)
		}
		content = bufio.NewReaderSize(r, 1<<16)
		head, err = content.Peek(headSize)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return unreadable(err)
	}
	if err := checkFormat(string(head)); err != nil {
		return err
	}
	_, err = content.WriteTo(io.MultiWriter(&meter{binary: isBinary(string(head))}, dst))
	return unreadable(err)
}

func unreadable(err error) error {
	if system := fault.Pathless(err); !errors.Is(system, err) {
		return system
	}
	if err == nil || errors.Is(err, fault.ErrInput) {
		return err
	}
	return fmt.Errorf("the file is damaged or cut short: %w", err)
}

const saveAsCSV = " not read; save the table as CSV or .xlsx"

// otherFormats are told by their first bytes, so as to be refused by name.
var otherFormats = []struct {
	refusal string
	magics  []string
}{
	{"Excel's old .xls files, and workbooks with a password, are" + saveAsCSV, []string{"\xd0\xcf\x11\xe0"}},
	{"Parquet files are" + saveAsCSV, []string{"PAR1\x15"}},
	{"Feather files are" + saveAsCSV, []string{"ARROW1\x00"}},
	{"HDF5 files are" + saveAsCSV, []string{"\x89HDF"}},
	{"SQLite databases are" + saveAsCSV, []string{"SQLite format 3\x00"}},
	{"R's .rds and .RData files are" + saveAsCSV, []string{"X\n\x00\x00", "RDX2\n", "RDX3\n"}},
	{"XML is" + saveAsCSV, []string{"<?xml"}},
	{"JSON is" + saveAsCSV, []string{"{", "[{", "[[", "[\n", "[\r"}},
	{"bzip2 files are not read; unpack it first", []string{"BZh9"}},
	{"xz files are not read; unpack it first", []string{"\xfd7zXZ"}},
	{"this is a web page, not a table", []string{"<!", "<html"}},
}

// checkFormat refuses a file that starts as no table does.
func checkFormat(head string) error {
	for _, format := range otherFormats {
		for _, magic := range format.magics {
			if strings.HasPrefix(strings.TrimPrefix(head, byteOrderMark), magic) {
				return errors.New(format.refusal)
			}
		}
	}
	var zeros [2]bool // at even and at odd places; the UTF-16 of Latin letters has one kind
	for i := range len(head) {
		zeros[i%2] = zeros[i%2] || head[i] == 0
	}
	if zeros[0] && zeros[1] && !isBinary(head) && !isUTF16(head) {
		return errors.New("the file holds zero bytes, so it is not a text table")
	}
	return nil
}
