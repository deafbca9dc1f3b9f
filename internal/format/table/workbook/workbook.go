// Package workbook makes tab-separated text of a sheet of an Excel workbook (.xlsx).
package workbook

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
)

// The limits of a workbook, beside limit.Unpacked. docs/limits.md lists them.
const (
	unpackedBytes = 1_000_000_000

	// A sheet may have anyCells, and beyond that cellsPerByte for each byte of the file, up to mostCells.
	// A full sheet has about one cell for 5 bytes.
	anyCells     = 4_000_000
	cellsPerByte = 2
	mostCells    = 50_000_000
)

// Text returns a line for each row of a sheet, and sentences on how it was read. The sheet is
// given by its name or its number from 1, or else is the first visible one with cells. Numbers
// are as stored and not as shown.
func Text(content, sheet string, style Style) (text string, notes []string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // excelize trusts a file's references
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	most := min(unpackedBytes, limit.MostUnpacked(uint64(len(content))))
	// With one limit for both, nothing is unpacked to a temporary file.
	file, err := excelize.OpenReader(strings.NewReader(content), excelize.Options{UnzipSizeLimit: int64(most), UnzipXMLSizeLimit: int64(most)})
	if err != nil {
		return "", nil, fmt.Errorf("this zip file is no .xlsx workbook, or is cut short or too large: %w", err)
	}
	defer func() { _ = file.Close() }() // it is only read
	s, err := choose(file, len(content), sheet)
	if err != nil {
		return "", nil, err
	}
	props, err := file.GetWorkbookProps()
	if err != nil {
		return "", nil, damaged(err)
	}
	style.from1904 = props.Date1904 != nil && *props.Date1904
	text, err = s.text(style)
	return text, s.notes(), err
}

func damaged(err error) error {
	return fmt.Errorf("the workbook is damaged or cut short: %w", err)
}

// choose reads the sheet that is wanted, or else the first visible one with cells.
func choose(file *excelize.File, fileSize int, wanted string) (*sheet, error) {
	names := file.GetSheetList()
	if wanted == "" {
		for _, name := range names {
			if visible, _ := file.GetSheetVisible(name); !visible {
				continue
			}
			if s, err := readSheet(file, fileSize, name); err != nil || s.columns > 0 {
				return s, err
			}
		}
		return nil, errors.New("no visible sheet of the workbook has any cells")
	}
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
	if number, err := strconv.Atoi(wanted); i < 0 && err == nil {
		i = number - 1
	}
	if i < 0 || i >= len(names) {
		return nil, fmt.Errorf("--sheet: there is no sheet %q%s; the workbook has %s", wanted, fault.Suggest(wanted, names), listed(names))
	}
	s, err := readSheet(file, fileSize, names[i])
	if err == nil && s.columns == 0 {
		err = fmt.Errorf("the sheet %q is empty; choose another with --sheet", names[i])
	}
	return s, err
}

func listed(names []string) string {
	const most = 12
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return `"` + strings.Join(names, `", "`) + `"`
}

func (s *sheet) notes() []string {
	notes := []string{fmt.Sprintf("The sheet %q is read, and its rows are called lines.", s.name)}
	if names := s.file.GetSheetList(); len(names) > 1 {
		notes[0] = fmt.Sprintf("Of the sheets %s, %q is read (--sheet), and its rows are called lines.", listed(names), s.name)
	}
	for _, n := range []struct {
		applies bool
		note    string
	}{
		{s.hasFormulas, "Formulas are taken by the results that were saved with them."},
		{s.hasMerged, "A cell that is merged down a column counts in each of its rows."},
		{s.hasHidden, "Hidden or filtered rows and columns are read too."},
	} {
		if n.applies {
			notes = append(notes, n.note)
		}
	}
	return notes
}
