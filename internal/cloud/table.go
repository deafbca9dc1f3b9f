package cloud

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/format/table"
)

// A grid is the columns of a table that hold a cloud's numbers.
type grid struct {
	table   *table.Table
	columns []*table.Column
}

func (g grid) Dims() (rows, cols int) { return g.table.Rows(), len(g.columns) }

func (g grid) read(dst *mat.Dense, i, j int) error {
	rows, cols := dst.Dims()
	for k, c := range g.columns[j:][:cols] {
		dst.SetCol(k, c.Values[i:][:rows])
	}
	return nil
}

func (g grid) place(i, j int) string { return g.table.Locate(g.columns[j], i) }

func (f *File) readTable(file table.File, o Options) error {
	t, err := file.Read(table.Options(o.Table), table.Known{})
	if err == nil && o.Distances && !o.Table.Header && !o.Table.NoHeader {
		t, err = squared(t, file, table.Options(o.Table))
	}
	if err != nil {
		return err
	}
	pick := coordinates
	if o.Distances {
		pick = withoutRowNames
	}
	columns, err := pick(t)
	if err != nil {
		return err
	}
	for _, c := range columns {
		if c.Missing > 0 {
			return fmt.Errorf("%s has no number; fill the cell, or remove the line", t.Locate(c, slices.IndexFunc(c.Values, math.IsNaN)))
		}
	}
	f.matrix, f.Notes = grid{t, columns}, t.Notes
	return nil
}

// squared reads a matrix of distances again if its first row was misjudged. A first row of numbers is a header if they
// are whole numbers, and either the rest is square or the top left cell is blank.
func squared(t *table.Table, file table.File, o table.Options) (*table.Table, error) {
	rows, whole, blankCorner := t.Rows(), true, false
	if t.HasHeader {
		rows++
	}
	for j, c := range t.Columns {
		top := c.Name
		if !t.HasHeader {
			top = c.Cell(0)
		}
		if _, err := strconv.Atoi(top); j == 0 && top == "" {
			blankCorner = true
		} else if err != nil && t.HasHeader {
			return t, nil
		} else if err != nil {
			whole = false
		}
	}
	header := whole && (blankCorner || rows == len(t.Columns)+1)
	if header == t.HasHeader {
		return t, nil
	}
	o.Header, o.NoHeader = header, !header
	t, err := file.Read(o, table.Known{})
	if err == nil {
		t.Notes = append(t.Notes, fmt.Sprintf("The first row is taken as with --header=%t, which makes the matrix square.", header))
	}
	return t, err
}
