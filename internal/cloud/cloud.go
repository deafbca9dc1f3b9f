// Package cloud reads a cloud of points, or the distances between them, from a
// table or a .npy file, and measures it.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
)

// mostPoints is the size of the largest cloud. Its distances take 3.2 GB.
const mostPoints = 20_000

// Options say how a file is to be read.
type Options struct {
	Distances bool // it is a square matrix of distances
	Table     data.TableOptions
}

// A File holds a row of numbers for each point.
type File struct {
	matrix
	Notes []string // sentences on how it was understood

	path      string
	distances bool
	file      *os.File
}

// A matrix is a table of numbers, which may still be on disk.
type matrix interface {
	Dims() (rows, cols int)
	// read fills dst with the rows from i on, and the columns from j on.
	read(dst *mat.Dense, i, j int) error
	// place names an element for a message.
	place(i, j int) string
}

// Open reads a table, or the header of a .npy file. The file must be closed.
func Open(path string, o Options) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("%s: %w", path, errors.Unwrap(err))
	}
	f := &File{path: path, distances: o.Distances, file: file}
	if err = f.parse(o); err == nil {
		err = f.checkShape()
	}
	if err != nil {
		f.Close()
		return nil, f.blame(fault.Pathless(err))
	}
	return f, nil
}

// Close cannot lose anything, since the file is only read.
func (f *File) Close() { _ = f.file.Close() }

func (f *File) blame(err error) error { return fault.Inputf("%s: %w", f.path, err) }

func (f *File) notef(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// parse detects the format from the first bytes, and reads a table or a .npy header. A pipe is read whole.
func (f *File) parse(o Options) (err error) {
	if info, err := f.file.Stat(); err == nil && info.Mode().IsRegular() {
		if whole := io.NewSectionReader(f.file, 0, info.Size()); isNpy(whole) {
			return f.readNpy(whole, o)
		}
	}
	content, err := table.Load(f.file)
	if err != nil {
		return err
	}
	if whole := io.NewSectionReader(strings.NewReader(string(content)), 0, int64(len(content))); isNpy(whole) {
		return f.readNpy(whole, o)
	}
	return f.readTable(content, o)
}

func (f *File) checkShape() error {
	switch rows, cols := f.Dims(); {
	case f.distances && rows != cols:
		return fmt.Errorf("a matrix of distances must be square, and this has %d rows and %d columns of numbers", rows, cols)
	case rows > mostPoints:
		return fmt.Errorf("the distances between %d points would take %.1f GB; give at most %d, one in each row",
			rows, 8*float64(rows)*float64(rows)/1e9, mostPoints)
	}
	return nil
}

// Distances returns the file's matrix of distances, or the Euclidean distances between its points. It may add to the
// notes. The result does not depend on the number of threads.
func (f *File) Distances(ctx context.Context, threads int) (*mat.SymDense, error) {
	rows, _ := f.Dims()
	// A measure may hold a second matrix beside it.
	if err := limit.CheckMemory(fmt.Sprintf("a cloud of %d points", rows), 2*8*float64(rows)*float64(rows)); err != nil {
		return nil, f.blame(err)
	}
	if f.distances {
		return f.readDistances()
	}
	if f.looksLikeDistances() {
		f.notef("The rows are taken for points, but look like a matrix of distances; if they are, add --distances.")
	}
	if f.suitsWindow() {
		f.notef("For so many float32 numbers, distances are computed to within 1e-5 of their size.")
		return f.throughWindow(ctx, threads)
	}
	return f.direct(ctx, threads)
}
