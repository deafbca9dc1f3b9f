package data

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/gengap/gengap/internal/format/table"
)

// A dialect is how a program saves a table.
type dialect struct {
	separator, decimal, missing, yes, no string
	quote                                string // around text
	corner                               string // above the names of rows, with its separator
	rowName                              string // a format
}

var birdColumns = []string{"island", "bill", "mass", "ringed", "species"}

// bird returns a row's cells, with nil for a missing one.
func bird(i int) []any {
	cells := []any{[]string{"Föhr", "Sylt, north"}[i%2], 30.25 + float64(i), 3000 + 7*i*i, i%3 == 0, []string{"tern", "gull", "skua"}[i%7%3]}
	if i%5 == 4 {
		cells[1+i%2] = nil
	}
	return cells
}

const birds = 24

func (d dialect) write() string {
	text := func(word string) string {
		if d.quote == "" && strings.Contains(word, d.separator) {
			return `"` + word + `"`
		}
		return d.quote + word + d.quote
	}
	var names []string
	for _, name := range birdColumns {
		names = append(names, text(name))
	}
	return tableOf(d.corner+strings.Join(names, d.separator), birds, func(i int) string {
		var cells []string
		if d.rowName != "" {
			cells = append(cells, fmt.Sprintf(d.rowName, 1+i*i)) // as after some rows were dropped
		}
		for _, cell := range bird(i) {
			switch cell := cell.(type) {
			case nil:
				cells = append(cells, d.missing)
			case string:
				cells = append(cells, text(cell))
			case bool:
				cells = append(cells, map[bool]string{true: d.yes, false: d.no}[cell])
			default:
				cells = append(cells, strings.Replace(fmt.Sprint(cell), ".", d.decimal, 1))
			}
		}
		return strings.Join(cells, d.separator)
	}) + "\n"
}

func birdWorkbook() string {
	f := excelize.NewFile()
	must(0, f.SetCellStr("Sheet1", "A1", "Birds"))
	must(0, f.MergeCell("Sheet1", "A1", "E1"))
	must(0, f.SetSheetRow("Sheet1", "A3", &birdColumns))
	for i := range birds {
		must(0, f.SetSheetRow("Sheet1", fmt.Sprint("A", 4+i), new(bird(i))))
	}
	must(0, f.SetCellStyle("Sheet1", "B4", "C20", must(f.NewStyle(&excelize.Style{NumFmt: 3})))) // which shows no decimals
	return must(f.WriteToBuffer()).String()
}

func TestATableIsTheSameHoweverItWasSaved(t *testing.T) {
	clean := must(loadText(t, dialect{separator: ",", decimal: ".", yes: "true", no: "false"}.write(), Options{}))
	equal(t, []int{6, 3}, []int{clean.Features(), clean.Classes()})
	excel := func(separator string) string {
		return strings.ReplaceAll(dialect{separator: separator, decimal: ",", missing: "#NV", yes: "WAHR", no: "FALSCH"}.write(), "\n", "\r\n")
	}
	for name, content := range map[string]string{
		"pandas":              dialect{",", ".", "", "True", "False", "", ",", "%d"}.write(),
		"pandas, German":      string(gzipped([]byte(dialect{";", ",", "", "True", "False", "", ";", "%d"}.write()))),
		"write.csv":           dialect{",", ".", "NA", "TRUE", "FALSE", `"`, `"",`, `"%d"`}.write(),
		"write.csv2":          dialect{";", ",", "NA", "TRUE", "FALSE", `"`, `"";`, `"%d"`}.write(),
		"write.table":         dialect{" ", ".", "NA", "TRUE", "FALSE", `"`, "", `"%d"`}.write(),
		"write.table, German": dialect{" ", ",", "NA", "TRUE", "FALSE", `"`, "", `"%d"`}.write(),
		"Excel":               "\uFEFF" + dialect{separator: ",", decimal: ".", missing: "#N/A", yes: "TRUE", no: "FALSE"}.write(),
		"Excel, German":       "Vögel;;;;;\r\n" + strings.ReplaceAll(excel(";"), "\r", ";\r") + ";;;;;\r\n",
		"Excel's hint":        "sep=;\r\n" + excel(";"),
		"Excel's Unicode":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(excel("\t"))),
		"a workbook":          birdWorkbook(),
	} {
		s, err := loadText(t, content, Options{})
		if err != nil || s.Hash() != clean.Hash() {
			t.Errorf("%s gives other data: %v", name, err)
			continue
		}
		n := must(encodeText(t, stored(clean), content, ReadOptions{}))
		equal(t, inputsOf(clean, clean.Test()), gather(seen(n), must(split(clean.read, Options{})).test))
	}
}

func TestOptionsOverrideWhatIsMadeOfColumns(t *testing.T) {
	text := tableOf("id,zip,name,cost,y", 12, func(i int) string { return fmt.Sprintf("%d,%d,n%02d,$%d,%d.5", 50-i, 9+i%2, i, i, i) })
	_, err := loadText(t, text, Options{})
	refused(t, err, "--drop")
	s := must(loadText(t, text, Options{Table: TableOptions{Drop: "cost"}}))
	for o, want := range map[TableOptions][]float32{
		{Drop: "cost"}:                    {10},
		{Drop: "cost", Categories: "zip"}: {0, 1},
		{Columns: "id,zip"}:               {49, 10},
		{Columns: "name"}:                 {0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},
		{Drop: "cost,name", Missing: "9", Lines: "-5", Categories: "2"}: {1},
	} {
		equal(t, want, byTarget(must(s.With(Options{Table: o, Unscaled: true})))[1.5])
	}
	equal(t, 12, must(s.With(Options{Task: Classify, Table: TableOptions{Drop: "cost", Categories: "y"}})).Classes())
	_, err = s.With(Options{Target: "y", Table: TableOptions{Drop: "4-5"}})
	refused(t, err, "is the target")
	_, err = Digits().With(Options{Table: TableOptions{Drop: "1"}})
	refused(t, err, "is no table")

	pixels := must(loadText(t, pixelTable(true, "label,", "i,"), Options{}))
	for shape, want := range map[string][]int{"64": {64}, "4x2x8": {4, 2, 8}} {
		equal(t, want, stored(must(pixels.With(Options{Shape: shape}))).Shape())
	}
	_, err = pixels.With(Options{Shape: "1x7x7"})
	refused(t, err, "takes 49 numbers, and a row has 64")
}

func TestAModelKeepsItsWordsForMissingCells(t *testing.T) {
	e := stored(must(loadText(t, "x,y\n2,0.5\n2,1.5\n2,2.5\n-999,3.5\n", Options{Unscaled: true, Table: TableOptions{Missing: "-999"}})))
	equal(t, [][]float32{{2}}, seen(must(encodeText(t, e, "x\n-999.0\n", ReadOptions{}))))
	equal(t, [][]float32{{2}}, seen(must(e.Numbers([]float64{-999}))))
	equal(t, [][]float32{{2}}, seen(must(e.Numbers([]float64{math.NaN()}))))
	equal(t, [][]float32{{-999}}, seen(must(encodeText(t, e, "x\n-999\n", ReadOptions{Table: TableOptions{Missing: "none"}}))))
}

func TestTooWideAnEncodingIsRefused(t *testing.T) {
	text := tableOf("code,y", 60_000, func(i int) string { return fmt.Sprintf("c%d,%d", i%10_001, i%2) })
	_, err := loadText(t, text, Options{Table: TableOptions{Categories: "code"}})
	refused(t, err, "10,001 categories, and the limit is 10,000")
	_, err = loadText(t, strings.ReplaceAll(text, "c10000", "c0"), Options{Table: TableOptions{Categories: "code"}})
	refused(t, err, "600,000,000 cells, and the limit is 500,000,000")
}

func TestAFileOfTestRows(t *testing.T) {
	const training = "size,colour,kind\n1,red,a\n3,blue,b\n1,red,b\n3,red,a\n"
	withTest := func(test string, o Options) (*Set, error) {
		dir := tree{"train.csv": []byte(training), "test.csv": []byte(test)}.write(t)
		o.TestData = filepath.Join(dir, "test.csv")
		return Load(t.Context(), filepath.Join(dir, "train.csv"), o)
	}
	s := must(withTest("kind;extra;colour;size\nb;$1;red;6,5\nc;;green;NA\n;;red;1\n", Options{}))
	equal(t, []int{4, 0, 2}, sizes(s))
	equal(t, []string{"a", "b", "c"}, s.ClassNames())
	equal(t, []int{1, 2}, labelsOf(s.Test()))
	equal(t, []float32{4.5, 0}, []float32{inputsOf(s, s.Test())[0][0], inputsOf(s, s.Test())[1][0]}) // training has mean 2 and deviation 1
	equal(t, []float32{2, 0, 0}, inputsOf(s, must(s.With(Options{TestData: s.Recipe().Options.TestData, Unscaled: true})).Test())[1])
	for _, words := range []string{`no such value: "green"`, `only test rows have, each with an output that is never trained towards: "c"`, "lack of a target: 1 test row"} {
		noted(t, s, words)
	}
	equal(t, s.Hash(), must(Load(t.Context(), s.Recipe().Source, s.Recipe().Options)).Hash())
	equal(t, []int{3, 0, 1}, sizes(must(s.With(Options{}))))

	regression := must(withTest("size,colour,kind\n7,red,a\n,red,a\n", Options{Target: "size", Task: Regress, Unscaled: true}))
	equal(t, []float32{0, 1, 1, 0}, byTarget(regression)[7])
	equal(t, 1, regression.Test().Len())

	for test, words := range map[string]string{
		"size,colour\n1,red\n":           "no targets to test against",
		"size,colour,kind\n1,red,aa\n":   `none of its labels is a class of train.csv: they are "aa"`,
		"size,kind\n1,a\n":               `lacks: "colour"`,
		"size,colour,kind\nbig,red,a\n":  `test.csv: line 2, column 1 ("size")`,
		strings.ToLower(training) + "\n": "the training rows themselves",
	} {
		_, err := withTest(test, Options{})
		refused(t, err, words)
	}
}

func TestImagesTakeTheirTestRowsFromATable(t *testing.T) {
	text := "label,pixel" + strings.Join(numerals(64), ",pixel") + "\n7" + strings.Repeat(",16", 64)
	s := must(Digits().With(Options{TestData: filepath.Join(tree{"t": []byte(text)}.write(t), "t"), Unscaled: true}))
	equal(t, []any{[]int{1797, 0, 1}, 7, slices.Repeat([]float32{1}, 64)}, []any{sizes(s), s.Test().Label(0), inputsOf(s, s.Test())[0]})
	if text := must(s.Encoder().MarshalJSON()); strings.Contains(string(text), "TestData") {
		t.Errorf("the encoder holds a path: %s", text)
	}
}

// FuzzTableToSet checks that a table is refused as bad input, or gives finite rows which its
// stored encoder makes again of the same file.
func FuzzTableToSet(f *testing.F) {
	for i, text := range []string{
		"id,x,c,y\n1,0.5,a,p\n2,NA,b,q\n3,2,,p\n4,1,a,\n", "1;2,5;0\n2;3,5;1\n3;1;1\n", ",a,label\n0,TRUE,1\n5,False,1.0\n7,WAHR,2\n", "a b\nx 1.5\ny 2.5\nx 3\n", "a,a,b\n1,2,3\n4,5,6\n",
	} {
		f.Add(text, uint8(i))
	}
	options := []Options{
		{}, {Target: "1"}, {Task: Classify}, {Table: TableOptions{Categories: "2"}}, {Table: TableOptions{Missing: "1"}}, {Unscaled: true}, {Table: TableOptions{Drop: "1"}},
	}
	f.Fuzz(func(t *testing.T, text string, option uint8) {
		o := options[int(option)%len(options)]
		s, err := newSet(t.Context(), tableFile{"fuzzed", table.File(text)}, Recipe{Options: o})
		if err != nil {
			refused(t, err, "")
			return
		}
		wantSound(t, s)
		// A few rows that were read without hints may be refused with them, but never read otherwise.
		how := TableOptions{Header: s.read.schema.HasHeader, NoHeader: !s.read.schema.HasHeader}
		n, err := stored(s).readTable(table.File(text), ReadOptions{Table: how})
		if err != nil || s.read.schema.California {
			return
		}
		labelled := slices.DeleteFunc(count(n.Len()), func(i int) bool {
			return s.Classes() > 0 && n.Label(i) < 0 || s.Classes() == 0 && math.IsNaN(float64(n.targets[i][0]))
		})
		equal(t, s.Train().Len()+s.Test().Len(), len(labelled))
		train := gather(labelled, must(split(s.read, o)).train)
		equal(t, inputsOf(s, s.Train()), gather(seen(n), train))
		equal(t, s.Train().labels, gather(n.labels, train))
	})
}
