package workbook

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/gengap/gengap/internal/fault/limit"
)

// A sheet is a worksheet whose stored values have been read.
type sheet struct {
	file     *excelize.File
	fileSize int
	name     string
	rows     [][]string // as stored, and of any length
	columns  int        // up to the last that has a value

	styles map[int]kind // of those that have been looked up

	hasFormulas, hasMerged, hasHidden bool
	hasResults                        bool // some formula's result is not 0
}

func readSheet(file *excelize.File, fileSize int, name string) (*sheet, error) {
	s := &sheet{file: file, fileSize: fileSize, name: name, styles: map[int]kind{}}
	if err := s.checkSize(); err != nil {
		return nil, err
	}
	var err error
	if s.rows, err = file.GetRows(name, excelize.Options{RawCellValue: true}); err != nil {
		return nil, damaged(err)
	}
	for _, row := range s.rows {
		for j, value := range row {
			if value != "" {
				s.columns = max(s.columns, j+1)
			}
		}
	}
	return s, limit.Limit{Most: mostCells, Unit: "cells"}.Check(fmt.Sprintf("the sheet %q", name), len(s.rows), s.columns)
}

// checkSize refuses a sheet that is too large for its file. excelize takes about 200 bytes for every cell
// of a row up to the last, so a few empty cells far to the right could fill the memory.
func (s *sheet) checkSize() error {
	columns, err := s.file.Cols(s.name)
	if err != nil {
		return damaged(err)
	}
	width, height := 0, 0
	for columns.Next() {
		width++
	}
	for _, part := range s.file.Pkg.Range {
		content, _ := part.([]byte)
		height = max(height, bytes.Count(content, []byte("row"))/2) // a row that has cells is opened and closed
	}
	most := limit.Limit{Most: min(anyCells+cellsPerByte*int64(s.fileSize), mostCells), Unit: "cells"}
	if err := most.Check(fmt.Sprintf("with its empty cells, the sheet %q", s.name), width, height); err != nil {
		return fmt.Errorf("%w; delete the empty columns that are formatted, or save the table as CSV", err)
	}
	return nil
}

// text writes the rows, all of one width unless they are blank.
func (s *sheet) text(style Style) (string, error) {
	mergedAbove, err := s.unmerge()
	if err != nil {
		return "", damaged(err)
	}
	var text strings.Builder
	cells := make([]string, s.columns)
	for i, row := range s.rows {
		blank := !slices.ContainsFunc(row, func(value string) bool { return value != "" })
		if !blank {
			row = append(row, make([]string, max(s.columns-len(row), 0))...)
		}
		for j, value := range row {
			cell, err := s.cell(i, j, value, style)
			if err != nil {
				return "", err
			}
			if j < s.columns && !mergedAbove(i, j) {
				cells[j] = cell
			}
		}
		if !blank {
			if err := s.writeRow(&text, cells); err != nil {
				return "", err
			}
		}
		text.WriteByte('\n')
		visible, _ := s.file.GetRowVisible(s.name, i+1)
		s.hasHidden = s.hasHidden || !visible
	}
	for j := range s.columns {
		column, _ := excelize.ColumnNumberToName(j + 1)
		visible, _ := s.file.GetColVisible(s.name, column)
		s.hasHidden = s.hasHidden || !visible
	}
	return text.String(), s.checkResults()
}

// unmerge separates the merged cells, so that each can be looked up. The function that it returns
// reports whether a cell was merged with the one above it, within one column. Both indices count from 0.
func (s *sheet) unmerge() (func(i, j int) bool, error) {
	const withoutValues = true
	ranges, err := s.file.GetMergeCells(s.name, withoutValues)
	if err != nil {
		return nil, err
	}
	continued := make([]bool, len(s.rows)*s.columns)
	for _, r := range ranges {
		left, top, _ := excelize.CellNameToCoordinates(r.GetStartAxis())
		right, bottom, _ := excelize.CellNameToCoordinates(r.GetEndAxis())
		for i := top; left == right && left <= s.columns && i < min(bottom, len(s.rows)); i++ {
			continued[i*s.columns+left-1] = true
			s.hasMerged = true
		}
	}
	return func(i, j int) bool { return continued[i*s.columns+j] }, s.file.UnmergeCell(s.name, "A1", "XFD1048576")
}

const recalculate = "; open the workbook in Excel or LibreOffice, and save it"

// cell returns the text for a stored value, by the type and the format of its cell.
func (s *sheet) cell(i, j int, value string, style Style) (string, error) {
	name, _ := excelize.CoordinatesToCellName(j+1, i+1)
	stored, err := s.file.GetCellType(s.name, name)
	if err == nil && value == "" { // GetRows leaves a cell empty if it cannot read it
		_, err = s.file.GetCellValue(s.name, name)
	}
	if err != nil {
		return "", damaged(fmt.Errorf("%s of the sheet %q: %w", name, s.name, err))
	}
	if value == "" || !s.hasResults {
		formula, _ := s.file.GetCellFormula(s.name, name)
		if formula != "" && value == "" && stored != excelize.CellTypeFormula { // that type is a result of text, which may be empty
			return "", fmt.Errorf("sheet %q: the formula in %s was saved without its result%s", s.name, name, recalculate)
		}
		s.hasFormulas = s.hasFormulas || formula != ""
		s.hasResults = s.hasResults || formula != "" && value != "0"
	}
	switch {
	case value == "":
		return "", nil
	case stored == excelize.CellTypeBool:
		return style.write(value, truth), nil
	case stored == excelize.CellTypeNumber, stored == excelize.CellTypeUnset:
		return style.write(value, s.kindOfNumber(name, value)), nil
	}
	return style.write(value, words), nil
}

// kindOfNumber returns what the number in a cell stands for. For a cell without a style, GetCellStyle gives that
// of its row or column, which Excel does not apply. Such a cell is told by being shown as the number itself,
// unless that is negative, since a negative time is shown so too.
func (s *sheet) kindOfNumber(name, value string) kind {
	id, _ := s.file.GetCellStyle(s.name, name)
	k := s.kindOf(id)
	if k == number {
		return k
	}
	text, _ := s.file.GetCellValue(s.name, name)
	stored, _ := strconv.ParseFloat(value, 64)
	if shown, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(shown-stored) < 1e-12*stored {
		return number
	}
	return k
}

// writeRow holds the text to the limit on unpacking, since many cells can share one long string.
func (s *sheet) writeRow(text *strings.Builder, cells []string) error {
	for j, cell := range cells {
		if j > 0 {
			text.WriteByte('\t')
		}
		if err := limit.Unpacked("the sheet's text", uint64(s.fileSize), uint64(text.Len()+len(cell))); err != nil {
			return err
		}
		text.WriteString(cell)
	}
	return nil
}

// checkResults refuses the zeros that libraries such as XlsxWriter save in place of results.
func (s *sheet) checkResults() error {
	props, err := s.file.GetCalcProps()
	if err == nil && s.hasFormulas && !s.hasResults && props.FullCalcOnLoad != nil && *props.FullCalcOnLoad {
		return fmt.Errorf("sheet %q: the formulas were saved without their results%s", s.name, recalculate)
	}
	return nil
}
