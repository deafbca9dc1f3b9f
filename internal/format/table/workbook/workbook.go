// Package workbook makes tab-separated text of a sheet of an Excel workbook (.xlsx).
package workbook

import (
	"archive/zip"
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
var (
	unpackedBytes = limit.Limit{Most: 1_000_000_000, Unit: "bytes"}
	sheetCells    = limit.Limit{Most: 50_000_000, Unit: "cells"} // from A1 to the last row and column in use
)

// Text returns a line for each row of a sheet, and sentences on how it was read. The sheet is
// given by its name or its number from 1, or else is the first visible one with cells. Numbers
// are as stored and not as shown.
func Text(content, sheet string, style Style) (text string, notes []string, err error) {
	if err := checkArchive(content); err != nil {
		return "", nil, err
	}
	defer func() {
		if cause := recover(); cause != nil { // excelize trusts a file's references
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	// With one limit for both, nothing is unpacked to a temporary file.
	file, err := excelize.OpenReader(strings.NewReader(content), excelize.Options{UnzipSizeLimit: unpackedBytes.Most, UnzipXMLSizeLimit: unpackedBytes.Most})
	if err != nil {
		return "", nil, damaged(err)
	}
	defer func() { _ = file.Close() }() // it is only read
	s, err := choose(file, sheet)
	if err != nil {
		return "", nil, err
	}
	text, err = s.text(len(content), style)
	return text, s.notes(), err
}

func damaged(err error) error { return fmt.Errorf("the workbook is damaged or cut short: %w", err) }

// checkArchive refuses other zip files by name, and a workbook by the sizes that it states.
// Reading a member fails beyond its stated size.
func checkArchive(content string) error {
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	if err != nil {
		return fmt.Errorf("the zip file or workbook is damaged or cut short: %w", err)
	}
	has, size := map[string]bool{}, 0.0
	for _, member := range archive.File {
		has[strings.ReplaceAll(member.Name, `\`, "/")], size = true, size+float64(member.UncompressedSize64)
	}
	switch {
	case has["content.xml"]:
		return errors.New("the .ods files of OpenDocument are not read; save the table as CSV or .xlsx")
	case has["xl/workbook.bin"]:
		return errors.New("binary .xlsb workbooks are not read; save the table as CSV or .xlsx")
	case !has["xl/workbook.xml"]:
		return errors.New("this zip file is no .xlsx workbook; unpack it, or save one array of a .npz file as .npy")
	}
	if err := unpackedBytes.CheckSize("the unpacked workbook", size); err != nil {
		return err
	}
	return limit.Unpacked("the workbook", uint64(len(content)), uint64(size))
}

func choose(file *excelize.File, wanted string) (*sheet, error) {
	names := file.GetSheetList()
	if wanted == "" {
		for _, name := range names {
			if visible, _ := file.GetSheetVisible(name); !visible {
				continue
			}
			if s, err := survey(file, name); err != nil || s.columns > 0 {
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
	s, err := survey(file, names[i])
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
		count int
		note  string
	}{
		{s.formulas, "Formulas are taken by the results that were saved with them."},
		{len(s.merged), "A cell that is merged down a column counts in each of its rows."},
		{s.hidden, "Hidden or filtered rows and columns are read too."},
	} {
		if n.count > 0 {
			notes = append(notes, n.note)
		}
	}
	return notes
}
