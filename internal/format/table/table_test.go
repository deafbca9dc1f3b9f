package table

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
)

// render spells a table out, with text quoted and _ for a missing cell.
func render(t *Table) string {
	var columns []string
	for _, c := range t.Used() {
		var cells []string
		for row := range t.Rows() {
			switch {
			case c.Lacks(row):
				cells = append(cells, "_")
			case c.IsText():
				cells = append(cells, "'"+c.Cell(row)+"'")
			default:
				cells = append(cells, c.Cell(row))
			}
		}
		columns = append(columns, c.Name+fmt.Sprint(cells))
	}
	return strings.Join(columns, " ")
}

// read takes a file's content to settled columns.
func read(content string, o Options) (*Table, error) {
	file, err := Load(strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	t, err := file.Read(o, Known{})
	if err != nil {
		return nil, err
	}
	return t, t.Settle(t.Used())
}

func utf16Of(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	return wide
}

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func checkRead(t *testing.T, text string, o Options, want string) *Table {
	t.Helper()
	table, err := read(text, o)
	if err != nil {
		t.Fatal(err)
	}
	if got := render(table); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	return table
}

func TestFormsOfOneTableReadAlike(t *testing.T) {
	for name, text := range map[string]string{
		"clean":                       "a,b,c\n1.5,-2,é x\n3,4,y\n",
		"no last newline":             "a,b,c\n1.5,-2,é x\n3,4,y",
		"CRLF and BOM":                "\uFEFFa,b,c\r\n1.5,-2,é x\r\n3,4,y\r\n",
		"CR":                          "a,b,c\r1.5,-2,é x\r3,4,y\r",
		"tabs":                        "a\tb\tc\n1.5\t-2\té x\n3\t4\ty\n",
		"bars":                        "a|b|c\n1.5|-2|é x\n3|4|y\n",
		"decimal commas":              "a;b;c\n1,5;-2;é x\n3;4;y\n",
		"quoted commas":               "\"a\",\"b\",\"c\"\n\"1,5\",-2,\"é x\"\n3,4,y\n",
		"padding":                     "a , b, \"c\"\n 1.5 , -2 , é  x \n3,4,y\n",
		"blank rows":                  "\n\na,b,c\n,,\n1.5,-2,é x\n  \n3,4,y\n\n,,\n",
		"title":                       "My results\n\na,b,c\n1.5,-2,é x\n3,4,y\n",
		"padded title":                "My results,,\na,b,c\n1.5,-2,é x\n3,4,y\n",
		"comment":                     "# by me, today\na,b,c\n1.5,-2,é x\n3,4,y\n",
		"last separator":              "a,b,c,\n1.5,-2,é x,\n3,4,y,\n",
		"padding after quotes":        "a,b,\"c\" \n\"1.5\" ,-2,\"é x\"  \n3,4,y\n",
		"padding between tabs":        "a\tb\t \"c\"\n1.5\t-2\t \"é x\" \n3\t4\ty\n",
		"typography":                  "a,b,c\n1.5,\u22122,e\u0301\u00a0x\n\uff13,4,y\n",
		"gzip":                        gzipped("a,b,c\n1.5,-2,é x\n3,4,y\n"),
		"Excel's Unicode text":        utf16Of("\uFEFFa\tb\tc\r\n1,5\t-2\té x\r\n3\t4\ty\r\n"),
		"Excel's hint":                "\uFEFFsep=:\r\na:b:c\r\n1,5:-2:é x\r\n3:4:y\r\n",
		"separators after rows":       "a,b,c\n1.5,-2,é x,\n3,4,y,\n",
		"separators after the header": "a;b;c;;\n1,5;-2;é x\n3;4;y\n",
		"separators after some":       "a,b,c,,\n1.5,-2,é x,,\n3,4,y\n",
		"empty first column":          ",Results,,\n,a,b,c\n,1.5,-2,é x\n,3,4,y\n",
		"comment as wide":             "# one, two, three\na,b,c\n1.5,-2,é x\n3,4,y\n",
		"spaces":                      "# by me, today\r\n  a   b c\r\n1.5  -2 \"é x\"\r\n3 4 y \r\n",
		"spaces and commas":           "\"a\" \"b\" \"c\"\n1,5 -2 \"é x\"\n3 4 \"y\"\n",
		"line break in a cell":        "a,b,c\n1.5,-2,\"é\r\nx\"\n3,4,y\n\x1a",
		"exponents":                   "a,b,c\n15E-1,-2.,é x\n+3,.4e1,y\n",
	} {
		t.Run(name, func(t *testing.T) { checkRead(t, text, Options{}, "a[1.5 3] b[-2 4] c['é x' 'y']") })
	}
}

func TestGuesses(t *testing.T) {
	for name, c := range map[string]struct{ text, want, note string }{
		"numbers only":          {"1,2,3\n4,5,6\n", "[1 4] [2 5] [3 6]", "Line 1 is taken for data"},
		"text labels":           {"1,5,a\n2,3,b\n", "[1 2] [5 3] ['a' 'b']", "Line 1 is taken for data"},
		"gap in line 1":         {"NA,5,a\n2,3,b\n", "[_ 2] [5 3] ['a' 'b']", "Line 1 is taken for data"},
		"text, no header":       {"a,x\nb,x\n", "['a' 'b'] ['x' 'x']", "Line 1 is taken for data"},
		"text and header":       {"p,q\nb,x\n", "p['b'] q['x']", "Line 1 is taken for the header"},
		"pandas names":          {"0,1,2\n.5,1,1\n.7,2,0\n", "0[0.5 0.7] 1[1 2] 2[1 0]", "the header"},
		"years as names":        {"2019,2020,kind\n5,3,a\n7,2,a\n", "2019[5 7] 2020[3 2] kind['a' 'a']", "the header"},
		"wavelengths":           {"400,410,fat\n5,3,1\n7,2,2\n", "400[5 7] 410[3 2] fat[1 2]", "the header"},
		"gaps":                  {"a,b\n1,?\nn/a,x\n,x\nNaN,x\n", "a[1 _ _ _] b[_ 'x' 'x' 'x']", "commas"},
		"gap between tabs":      {"a\tb\tc\n1\t\t3\n4\t5\t6\n", "a[1 4] b[_ 5] c[3 6]", "tabs"},
		"commas, no names":      {"1,5;2,25\n3,5;4,125\n", "[1.5 3.5] [2.25 4.125]", "decimal mark"},
		"mixed categories":      {"d,y\n2,0\n3,0\nmore,1\nmore,1\nmore,0\n4,1\n", "d['2' '3' 'more' 'more' 'more' '4'] y[0 0 1 1 0 1]", "commas"},
		"R's short header":      {"\"a\" \"b\"\n\"1\" 5.1 \"x\"\n\"7\" 4.9 NA\n", "[1 7] a[5.1 4.9] b['x' _]", "one cell short"},
		"R's one column":        {"\"x\"\n\"1\" 5.1\n\"2\" 4.9\n", "[1 2] x[5.1 4.9]", "one cell short"},
		"pandas' corner":        {",0,1\n0,5,3\n1,7,2\n", "[0 1] 0[5 7] 1[3 2]", "the header"},
		"padded title of two":   {"Notes,\na,b\n1,2\n", "a[1] b[2]", "Line 1 is taken for a title"},
		"lone column":           {"my mass\n1.5\n2.5\n", "my mass[1.5 2.5]", "one column"},
		"inches":                {"a,b\n27\" wide,1\nsmall,2\n", "a['27\" wide' 'small'] b[1 2]", "commas"},
		"inches before a space": {"a b\n1 27\" \n2 small\n", "a[1 2] b['27\"' 'small']", "spaces"},
		"semicolons in quotes":  {"1,\"x;y\"\n2,\"x;y\"\n", "[1 2] ['x;y' 'x;y']", "commas"},
		"German gaps":           {"a;b\n#NV;Nat\n2,5;NaT\n", "a[_ 2.5] b['Nat' _]", `missing cell: "#NV", "NaT"`},
		"German dates":          {"a;b\n31.01.2024;1,5\n1.2.24;2\n", "a['31.01.2024' '1.2.24'] b[1.5 2]", "decimal mark"},
		"blank column":          {"1,5,\n2,3,\n", "[1 2] [5 3]", "column 3, which is empty"},
		"title":                 {"Notes\na,b\n1,2\n", "a[1] b[2]", "Line 1 is taken for a title"},
	} {
		t.Run(name, func(t *testing.T) {
			if notes := strings.Join(checkRead(t, c.text, Options{}, c.want).Notes, "\n"); !strings.Contains(notes, c.note) {
				t.Errorf("no note says %q:\n%s", c.note, notes)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	var weights strings.Builder
	for i := range 30 {
		fmt.Fprintf(&weights, "%d kg,1\n", i)
	}
	for text, want := range map[string]string{
		"":                                         "empty",
		"a,b\n":                                    "no rows",
		"a,b\n1,2\n3\n4,5\n":                       "line 3 has another number of cells than most lines: 1, not 2",
		"a,b\n1,2\n\n3,x\n4,5\n":                   `line 4, column 2 ("b"): "x" is not a plain number`,
		"5,oops,1\n1,2,3\n4,5,6\n":                 `line 1, column 2: "oops" is not a number`,
		"a,b\n1,inf\n2,3\n":                        `line 2, column 2 ("b"): "inf"`,
		"a,b\n1,1e39\n2,3\n":                       `"1e39"`,
		"a,b\n1,0x10\n2,3\n3,4\n":                  `"0x10"`,
		"a,b\n$5,1\n$6,2\n":                        `line 2, column 1 ("a"): "$5"`,
		"a,b\n5%,1\n6%,2\n":                        `"5%"`,
		"a,b\n" + weights.String():                 `line 2, column 1 ("a"): "0 kg"`,
		"a;b\n1,234;1\n5,678;2\n":                  "decimals or thousands",
		"a;b\n1,5;1.234\n2,5;2\n":                  `line 2, column 2 ("b"): "1.234"`,
		"a,b\n1,\"x\n2,y\n":                        "line 2, column 2: a quote is not closed",
		"a,b\n1,2\n3,\"x\"y\n":                     "line 3, column 2: a quote is not closed",
		"a;b\n1.234;1\n5.678;2\n":                  "its point may mark decimals or thousands",
		"a;b\n1,5;2\n2,5;0.5\n":                    "taken to be the comma (--decimal)",
		"a;b\n1,5;1.234,5\n":                       "with --decimal comma",
		"x\n1,5\n2,5\n":                            "--decimal comma or --separator comma",
		"a,b\n1,2\n3,Infinite\n4,5\n":              "name it in --missing",
		"a,b\n1,2\n3,4 kg\n4,5\n":                  "no unit",
		"a,b\n1,-inf\n2,3\n":                       "not finite",
		"a;b\n1,5e39;1\n2,5;3\n":                   "beyond 3.4e38",
		"by,me\na,b,c,d\n1,2,3,4\n5,6,7,8\n":       "line 1 has another number of cells than most lines: 2, not 4, separated by commas; if the table starts below it, say where with --lines",
		"by,me,\na,b,c\n1,2,3\n5,6,7\n":            "if the line is the header, add --lines 2-",
		"a,b\n1,2.5,3\n1,4.5,5\n":                  "line 1 has another number",
		"a;b\nx;1\nx;2\nSumme;3\n":                 "--lines -3",
		"oops,0.1,0.2\n1.5,2.5,3.5\n4.5,5.5,6.5\n": "add --header",
		utf16Of("a,b\n1,2\n"):                      "--encoding utf-16le",
		gzipped("a,b\n1,2\n")[:20]:                 "cut short",
		"\xd0\xcf\x11\xe0\xa1\xb1":                 "only from delimited text and .xlsx",
		"a,b\n1,\xe9\n":                            "line 2 is not in the encoding utf-8; name the table's own with --encoding",
		"a,b\n2\" wide,\"x\n3,y\n":                 "line 2, column 2: a quote is not closed",
		"[{\"a\": 1}]":                             "JSON",
		"a,b\n1,2\n3,4\na,b\n5,6\n":                "line 4 repeats the header",
		"a,b\nx,1\nx,2\nTotal,3\n":                 `line 4, column 1 ("a"): "Total"`,
		"a,b,c\nx,1,1\nx,2,1\nSee p. 3,,\n":        "footnote",
		"a,b\n1,\x00\n":                            "line 2 holds a zero byte",
	} {
		if _, err := read(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestFaultsBeyondTheSampleAreFound(t *testing.T) {
	good := "a,b\n" + strings.Repeat("1,2\n", sampleRecords+5)
	for _, last := range []string{"1,2,3", "1,x", `1,"2`} {
		_, err := read(good+last, Options{})
		if want := fmt.Sprint("line ", sampleRecords+7); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error at %s", last, err, want)
		}
	}
}

func TestWrittenTablesComeBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.Float64Range(-1e30, 1e30), 1, 20).Draw(t, "numbers")
		words := rapid.SliceOfN(rapid.StringMatching(`w[a-z,;|"]{0,5}`), len(numbers), len(numbers)).Draw(t, "words")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator"), rapid.Bool().Draw(t, "CRLF")
		lines := [][]string{{"number", "text"}}
		for i, x := range numbers {
			lines = append(lines, []string{strconv.FormatFloat(x, 'g', -1, 64), words[i]})
		}
		if err := w.WriteAll(lines); err != nil {
			t.Fatal(err)
		}
		table, err := read(text.String(), Options{})
		if err != nil {
			t.Fatal(err)
		}
		var gotNumbers []float64
		var gotWords []string
		for row := range table.Rows() {
			gotNumbers = append(gotNumbers, table.Columns[0].Values[row])
			gotWords = append(gotWords, table.Columns[1].Words[table.Columns[1].Code(row)])
		}
		if diff := cmp.Diff(numbers, gotNumbers) + cmp.Diff(words, gotWords); diff != "" {
			t.Fatal(diff)
		}
	})
}

// Each guess is wrong or impossible for one of these texts, until its option is given.
func TestOptionsOverrideGuesses(t *testing.T) {
	for _, c := range []struct {
		text string
		o    Options
		want string
	}{
		{"a:b\n1:2\n", Options{Separator: ":"}, "a[1] b[2]"},
		{"1,x;y\n2,x;z\n", Options{Separator: "comma"}, "[1 2] ['x;y' 'x;z']"},
		{"x\n1,5\n2,5\n", Options{Decimal: Comma}, "x[1.5 2.5]"},
		{"a;b\n1,234;1\n", Options{Decimal: Comma}, "a[1.234] b[1]"},
		{"a;b\n1,234;1,234,567.5\n", Options{Decimal: Point}, "a[1234] b[1.2345675e+06]"},
		{"a;b\n1.234;1.234,5\n7;-1\u202f000\n", Options{Decimal: Comma}, "a[1234 7] b[1234.5 -1000]"},
		{"a;b\n1.234;1\n", Options{Decimal: Point}, "a[1.234] b[1]"},
		{"a,b\n\xe9,1\n", Options{Encoding: StoredEncoding}, "a['é'] b[1]"},
		{"a,b\n\xf5,1\n", Options{Encoding: "windows-1250"}, "a['ő'] b[1]"},
		{utf16Of("a,b\n1,2\n"), Options{Encoding: "utf-16le"}, "a[1] b[2]"},
		{"7,9\n1,2\n", Options{Header: true}, "7[1] 9[2]"},
		{"p,q\nb,x\n", Options{NoHeader: true}, "['p' 'b'] ['q' 'x']"},
		{"by,me\n\"odd\nname,mass\na,1\nb,2\nTotal,3\n", Options{Lines: "3-5"}, "name['a' 'b'] mass[1 2]"},
		{"name,mass\na,1\nTotal,3\n", Options{Lines: "-3"}, "name['a' 'Total'] mass[1 3]"},
		{"x,,\n1,2,3\n4,5,6\n", Options{Lines: "1-"}, "x[1 4] [2 5] [3 6]"},
		{"land,x\nNA,-999.0\nDE,.\nDE,2\n", Options{Missing: "-999,."}, "land['NA' 'DE' 'DE'] x[_ _ 2]"},
		{"land,x\nNA,\nDE,1\n", Options{Missing: "none"}, "land['NA' 'DE'] x[_ 1]"},
		{"a,b,c,d\n$1,2,3,4\n", Options{Drop: "a, 4"}, "b[2] c[3]"},
		{"a,b,c,d\n$1,2,3,4\n", Options{Columns: "2-", Drop: "c"}, "b[2] d[4]"},
		{"\"a,b\",c\n1,2\n", Options{Drop: "a,b"}, "c[2]"},
		{"zip,x\n01234,1\n5%,2\n", Options{Categories: "zip"}, "zip['01234' '5%'] x[1 2]"},
	} {
		checkRead(t, c.text, c.o, c.want)
		if guessed, err := read(c.text, Options{}); err == nil && render(guessed) == c.want {
			t.Errorf("%q needs no %+v", c.text, c.o)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for o, want := range map[Options]string{
		{Separator: "commas"}:          "--separator commas: it must be tab, semicolon",
		{Decimal: "."}:                 "point or comma",
		{Encoding: "ebcdic"}:           "an encoding's name",
		{Lines: "5-3"}:                 "such as 3-150",
		{Lines: "9-"}:                  "no rows",
		{Header: true, NoHeader: true}: "both",
		{Sheet: "1"}:                   "this is text",
		{Drop: "mas"}:                  `--drop: no column is named "mas" (did you mean "mass"?)`,
		{Columns: "2-3"}:               `--columns: no column is named "2-3"`,
		{Categories: "3"}:              "numbered from 1 to 2",
		{Drop: "1-2"}:                  "leaves no column",
	} {
		if _, err := read("name,mass\né,1\n", o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", o, err, want)
		}
	}
}
