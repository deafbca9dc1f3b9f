package workbook

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A kind is what a cell's stored value stands for.
type kind byte

const (
	words kind = iota // or nothing
	number
	truth
	date
	clock    // a number that is shown as a time of day
	duration // or as elapsed time, such as 36:00
	hours    // or as elapsed time in one unit, such as 36
)

// A sheet is what excelize's stream of values leaves out. Its other calls would tell, but they
// first make room for every cell up to the farthest, which a tiny file can put at XFD1048576.
type sheet struct {
	file *excelize.File
	name string

	kinds   [][]kind // by row and column, from 0, as far as there are values
	columns int
	merged  []span
	shared  int // how many of the workbook's strings there must be

	formulas, hidden int
	results          bool         // some formula's is not 0
	styles           map[int]kind // as far as they have been looked up
}

// A span is a cell that is merged down a column. All count from 0.
type span struct{ column, top, bottom int }

// A cell is the one that a survey is at.
type cell struct {
	row, column        int // from 1
	kind, style, value string
	formula, inValue   bool
}

func (c cell) String() string {
	name, _ := excelize.CoordinatesToCellName(c.column, c.row)
	return name
}

// survey also finds the broken XML that excelize would take for the sheet's end.
func survey(file *excelize.File, name string) (*sheet, error) {
	content, err := sheetXML(file, name)
	if err != nil {
		return nil, damaged(err)
	}
	s := &sheet{file: file, name: name, styles: map[int]kind{}}
	decoder, depth := xml.NewDecoder(bytes.NewReader(content)), 0
	for c := new(cell); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return s, s.checkResults()
		} else if err != nil {
			return nil, damaged(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth > deepest {
				return nil, damaged(fmt.Errorf("its XML is nested more than %d deep", deepest))
			}
			err = s.open(token, c)
		case xml.CharData:
			if c.inValue {
				c.value = string(token)
			}
		case xml.EndElement:
			if depth, c.inValue = depth-1, false; token.Name.Local == "c" {
				err = s.add(*c)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
	}
}

const deepest = 100

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *sheet) open(e xml.StartElement, c *cell) (err error) {
	if hidden := attribute(e, "hidden"); hidden == "1" || hidden == "true" {
		s.hidden++
	}
	switch place := attribute(e, "r"); e.Name.Local {
	case "row":
		row := c.row + 1
		if place != "" {
			row, _ = strconv.Atoi(place)
		}
		if row <= c.row || row > excelize.TotalRows {
			return damaged(fmt.Errorf("row %d follows row %d", row, c.row))
		}
		*c = cell{row: row}
	case "c":
		column, row := c.column+1, c.row
		if place != "" {
			column, row, err = excelize.CellNameToCoordinates(place)
		}
		if err != nil || row != c.row || row == 0 || column <= c.column || column > excelize.MaxColumns {
			return damaged(fmt.Errorf("a cell of row %d is out of place", c.row))
		}
		*c = cell{row: row, column: column, kind: attribute(e, "t"), style: attribute(e, "s")}
	case "f":
		c.formula = true
	case "v", "t":
		c.inValue = true
	case "mergeCell":
		first, last, _ := strings.Cut(attribute(e, "ref"), ":")
		left, top, _ := excelize.CellNameToCoordinates(first)
		right, bottom, _ := excelize.CellNameToCoordinates(last)
		if left > 0 && left == right && top < bottom {
			s.merged = append(s.merged, span{left - 1, top - 1, bottom - 1})
		}
	}
	return nil
}

const recalculate = "; open the workbook in Excel or LibreOffice, and save it"

func (s *sheet) add(c cell) error {
	if c.formula {
		if s.formulas++; c.value == "" && c.kind != "str" {
			return fmt.Errorf("the formula in %v was saved without its result%s", c, recalculate)
		}
		s.results = s.results || c.value != "0"
	}
	if c.value == "" {
		return nil
	}
	if s.columns = max(s.columns, c.column); int64(c.row)*int64(s.columns) > sheetCells.Most {
		return sheetCells.Check(fmt.Sprintf("the range A1:%v", cell{row: c.row, column: s.columns}), c.row, s.columns)
	}
	k := words
	switch numeric := c.kind == "" || c.kind == "n"; {
	case c.kind == "s":
		index, err := strconv.ParseUint(strings.TrimSpace(c.value), 10, 31)
		if s.shared = max(s.shared, int(index)+1); err != nil {
			return damaged(fmt.Errorf("%v names no text", c))
		}
	case c.kind == "b":
		k = truth
	case numeric:
		k = s.kindOf(c.style)
	}
	s.kinds = append(s.kinds, make([][]kind, c.row-len(s.kinds))...)
	row := &s.kinds[c.row-1]
	*row = append(*row, make([]kind, c.column-len(*row))...)
	(*row)[c.column-1] = k
	return nil
}

// checkResults refuses the zeros that libraries such as XlsxWriter save in place of results.
func (s *sheet) checkResults() error {
	if props, err := s.file.GetCalcProps(); err == nil && s.formulas > 0 && !s.results && props.FullCalcOnLoad != nil && *props.FullCalcOnLoad {
		return fmt.Errorf("sheet %q: the formulas were saved without their results%s", s.name, recalculate)
	}
	return nil
}

// sheetXML follows the workbook's relationship to a sheet's part of the archive.
func sheetXML(file *excelize.File, name string) ([]byte, error) {
	part := func(name string) []byte {
		content, _ := file.Pkg.Load(name)
		bytes, _ := content.([]byte)
		return bytes
	}
	var relationships struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err := xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &relationships); err != nil {
		return nil, err
	}
	for _, s := range file.WorkBook.Sheets.Sheet {
		for _, r := range relationships.Relationship {
			if s.Name != name || r.ID != s.ID {
				continue
			}
			if !path.IsAbs(r.Target) {
				r.Target = path.Join("/xl", r.Target)
			}
			if content := part(r.Target[1:]); content != nil {
				return content, nil
			}
		}
	}
	return nil, fmt.Errorf("the sheet %q is not in it", name)
}
