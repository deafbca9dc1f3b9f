package workbook

import (
	"archive/zip"
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t testing.TB, f *excelize.File) string {
	content, err := f.WriteToBuffer()
	check(t, err)
	return content.String()
}

func zipped(t testing.TB, parts map[string]string) string {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for name, text := range parts {
		part, err := w.Create(name)
		check(t, err)
		_, err = io.WriteString(part, text)
		check(t, err)
	}
	check(t, w.Close())
	return content.String()
}

// withRows returns a workbook of one sheet with some XML for its rows, and one shared string.
func withRows(t testing.TB, rows, shared string) string {
	const spreadsheet, office = "http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relationship := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Type="` + office + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	return zipped(t, map[string]string{
		"_rels/.rels":                relationship("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relationship("worksheet", "/xl/worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook xmlns="` + spreadsheet + `" xmlns:r="` + office + `"><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/sharedStrings.xml":       `<sst xmlns="` + spreadsheet + `"><si><t>` + shared + `</t></si></sst>`,
		"xl/worksheets/sheet1.xml":   `<worksheet xmlns="` + spreadsheet + `"><sheetData>` + rows + `</sheetData></worksheet>`,
	})
}

func TestCellsAreReadAsStoredAndNotAsShown(t *testing.T) {
	f, custom := excelize.NewFile(), `0.0 "days"`
	_, err := f.NewSheet("Data")
	check(t, err)
	for cell, row := range map[string][]any{
		"A1": {"A title"},
		"A3": {"group", "share", "span", "day", "ok"},
		"A4": {"a \"b\"\tc", 0.123456789012345, 1234.56, time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), true},
		"B5": {1e-30, nil, time.Date(2024, 2, 1, 6, 30, 0, 0, time.UTC), false},
	} {
		check(t, f.SetSheetRow("Data", cell, &row))
	}
	for cell, style := range map[string]*excelize.Style{"B4": {NumFmt: 9}, "C4": {CustomNumFmt: &custom}, "XFD9": {NumFmt: 2}} {
		id, err := f.NewStyle(style)
		check(t, err)
		check(t, f.SetCellStyle("Data", cell, cell, id))
	}
	check(t, f.MergeCell("Data", "A1", "E1"))
	check(t, f.MergeCell("Data", "A4", "A5"))
	const want = "A title\t\t\t\t\n\ngroup\tshare\tspan\tday\tok\n" +
		"\"a \"\"b\"\"\tc\"\t0.123456789012345\t1234.56\t2024-01-31\tTRUE\n" +
		"\"a \"\"b\"\"\tc\"\t0.000000000000000000000000000001\t\t2024-02-01 06:30:00\tFALSE\n"
	content := saved(t, f)
	for _, sheet := range []string{"", "data", "2"} {
		text, notes, err := Text(content, sheet, Style{})
		if err != nil || text != want || !strings.Contains(notes[0], `"Data" is read (--sheet)`) {
			t.Errorf("sheet %q gives %q, %q, %v", sheet, text, notes, err)
		}
	}
	if text, _, err := Text(content, "", Style{DecimalComma: true}); text != strings.ReplaceAll(want, ".", ",") {
		t.Errorf("with decimal commas: %q, %v", text, err)
	}
	for sheet, want := range map[string]string{"Dta": `did you mean "Data"`, "3": `has "Sheet1", "Data"`, "1": "is empty"} {
		if _, _, err := Text(content, sheet, Style{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("sheet %q gives %v, want %q", sheet, err, want)
		}
	}
}

func TestFormulasGiveTheirSavedResults(t *testing.T) {
	const row = `<row><c><f>0.1+0.2</f><v>0.30000000000000004</v></c><c t="str"><f>""</f><v></v></c><c t="e"><f>NA()</f><v>#N/A</v></c><c t="s"><v>0</v></c></row>`
	if text, _, err := Text(withRows(t, row, "x"), "", Style{}); text != "0.30000000000000004\t\t#N/A\tx\n" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestBadWorkbooksAreRefusedInLittleMemory(t *testing.T) {
	const one = `<c><v>1</v></c>`
	for want, content := range map[string]string{
		"has 16,384,000 cells":            withRows(t, strings.Repeat(`<row><c r="XFD1" s="1"/></row>`, 1000), ""),
		"has 17,179,869,184 cells":        withRows(t, `<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`, ""),
		"unzip size exceeds":              withRows(t, strings.Repeat(" ", 90e6), ""),
		"formula in B1 was saved without": withRows(t, `<row>`+one+`<c><f>A1</f><v/></c></row>`, ""),
		"formulas were saved without":     withRows(t, `<row>`+one+`<c><f>A1</f><v>0</v></c></row>`, ""),
		"syntax error":                    withRows(t, `<row>`+one+`</row><row><c></row>`, ""),
		"invalid syntax":                  withRows(t, `<row><c s="x"><v>7</v></c>`+one+`</row>`, ""),
		`A1 of the sheet "S"`:             withRows(t, `<row><c t="s"><v>7</v></c>`+one+`</row>`, ""),
		"has any cells":                   withRows(t, "", ""),
		"cut short":                       withRows(t, "", "")[:200],
		"no .xlsx workbook":               zipped(t, map[string]string{"table.csv": ""}),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := Text(content, "", Style{})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 100e6 {
			t.Errorf("got %v after %d bytes, want %q", err, used, want)
		}
	}
}

// FuzzSheet checks that any XML gives an error, or lines within the sheet's limits.
func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" t="s"><v>0</v></c><c t="b"><v>1</v></c></row><row><c s="1"><f>1</f><v>1</v></c></row>`)
	f.Add(`<row><c t="inlineStr"><is><t>a"</t></is></c></row><row><c/><c><v>2</v></c></row><mergeCell ref="A1:A2"/>`)
	f.Fuzz(func(t *testing.T, rows string) {
		text, _, err := Text(withRows(t, rows, "x"), "", Style{})
		if err == nil && !strings.HasSuffix(text, "\n") {
			t.Fatalf("got %q, %v", text, err)
		}
	})
}

func TestDurationsAreNoDates(t *testing.T) {
	f, elapsed, hours, clock := excelize.NewFile(), "[hh]:mm", "[h]", "h:mm AM/PM"
	check(t, f.SetSheetRow("Sheet1", "A1", &[]any{1.5, 0.25, 2.5, -0.5, 1.25, 45322.75, 1.5 / 86400}))
	for cell, style := range map[string]*excelize.Style{
		"A1": {NumFmt: 46}, "B1": {NumFmt: 46}, "C1": {CustomNumFmt: &hours}, "D1": {CustomNumFmt: &elapsed},
		"E1": {CustomNumFmt: &clock}, "F1": {NumFmt: 20}, "G1": {NumFmt: 47},
	} {
		id, err := f.NewStyle(style)
		check(t, err)
		check(t, f.SetCellStyle("Sheet1", cell, cell, id))
	}
	for style, want := range map[Style]string{
		{}:               "36:00:00\t06:00:00\t60:00:00\t-12:00:00\t30:00:00\t2024-01-31 18:00:00\t00:00:01.500\n",
		{Version1: true}: "1900-01-01 12:00:00\t06:00:00\t2.5\t-0.5\t1900-01-01 06:00:00\t2024-01-31 18:00:00\t00:00:02\n",
	} {
		if text, _, err := Text(saved(t, f), "", style); text != want {
			t.Errorf("%+v gives %q, %v", style, text, err)
		}
	}
}

// Excel shows a cell without a style of its own as a plain number, whatever its column's style is.
func TestAnUnstyledCellIsANumberInAColumnOfDates(t *testing.T) {
	f := excelize.NewFile()
	dates, err := f.NewStyle(&excelize.Style{NumFmt: 14})
	check(t, err)
	check(t, f.SetColStyle("Sheet1", "A", dates))
	check(t, f.SetSheetCol("Sheet1", "A1", &[]any{45322, 45322.125}))
	check(t, f.SetCellStyle("Sheet1", "A2", "A2", 0))
	text, _, err := Text(saved(t, f), "", Style{})
	if want := "2024-01-31\n45322.125\n"; err != nil || text != want {
		t.Errorf("got %q and %v, want %q", text, err, want)
	}
}
