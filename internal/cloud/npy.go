package cloud

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/npy"
)

func isNpy(r io.ReaderAt) bool {
	head := make([]byte, len(npy.Magic))
	_, err := r.ReadAt(head, 0)
	return err == nil && string(head) == npy.Magic
}

// An array is a .npy file's matrix, read a block at a time.
type array struct {
	npy.Array
	data       io.ReaderAt
	rows, cols int
}

// readNpy checks the header against the file's size before anything is allocated for the numbers.
func (f *File) readNpy(whole *io.SectionReader, o Options) error {
	if o.Table != (data.TableOptions{}) {
		return errors.New("this is a .npy file, so the flags for tables have no effect")
	}
	header, start, err := npy.ReadHeader(whole)
	switch {
	case err != nil:
		return err
	case header.IsText():
		return errors.New("it holds text; save float32, float64 or integers")
	case len(header.Shape) < 1 || len(header.Shape) > 2 || slices.Contains(header.Shape, 0):
		return fmt.Errorf("its shape is %s, where a row of numbers for each point is needed", header.ShapeText())
	}
	sides, held := append(header.Shape, 1), whole.Size()-start // a vector is points on a line
	if header.Bytes() != float64(held) {
		return fmt.Errorf("its %d × %d numbers take %.0f bytes, and it holds %d after its header", sides[0], sides[1], header.Bytes(), held)
	}
	f.matrix = &array{header, io.NewSectionReader(whole, start, held), sides[0], sides[1]}
	return nil
}

func (a *array) Dims() (rows, cols int) { return a.rows, a.cols }

func (a *array) place(i, j int) string { return fmt.Sprintf("element [%d, %d]", i, j) }

func (a *array) read(dst *mat.Dense, i, j int) (err error) {
	raw := dst.RawMatrix()
	// A run is a stretch of the file: part of a row, or in Fortran order of a column.
	runs, length, apart, step, first, stride := raw.Rows, raw.Cols, raw.Stride, 1, i*a.cols+j, a.cols
	if a.Fortran {
		runs, length, apart, step, first, stride = raw.Cols, raw.Rows, 1, raw.Stride, j*a.rows+i, a.rows
	}
	buffer := make([]byte, length*a.Size)
	for run := range runs {
		if _, err := a.data.ReadAt(buffer, int64(first+run*stride)*int64(a.Size)); err != nil {
			return err
		}
		for k := range length {
			at := run*apart + k*step
			if raw.Data[at], err = a.Number(buffer[k*a.Size:]); err != nil {
				return fmt.Errorf("%s %w", a.place(i+at/raw.Stride, j+at%raw.Stride), err)
			}
		}
	}
	return nil
}
