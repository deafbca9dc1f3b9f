package table

import (
	"encoding/csv"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var fuzzedOptions = []Options{
	{}, {Header: true}, {NoHeader: true}, {Decimal: Comma}, {Decimal: Point}, {Separator: "space"}, {Lines: "2-4"},
	{Missing: "-1,x"}, {Drop: "1"}, {Columns: "2-"}, {Categories: "2"}, {Encoding: "utf-16be"},
}

// FuzzRead checks that any content gives an error, or a sound table that is read alike once written plainly.
func FuzzRead(f *testing.F) {
	for i, text := range []string{
		"a,b\n1.5,x\nNA,y\n", "7;9\r\n1,5;2\r\n", "p\tq\n\"a\"\"b\"\tc\n", "x\n1,5\n2,25\n", "a;b\n1,234.5;1\n", "# c\n 1  2\n3 4\n", "t\na,b\n1,2\n3,4\nSum,5\n",
		"a,b\n-1,x\n2,3\n", "\"a\" \"b\"\n\"1\" 2 3\n\"2\" 4 5\n", ",0,1,\n0,1e5,inf,\n", "sep=|\na|b\n1|01\n", "\xff\xfea\x00,\x00b\x00\n\x001\x00,\x002\x00",
	} {
		f.Add(text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, option uint8) {
		table, err := read(text, fuzzedOptions[int(option)%len(fuzzedOptions)])
		if err != nil {
			return
		}
		if table.Rows() == 0 || len(table.Used()) == 0 || !slices.IsSorted(table.Lines) {
			t.Fatalf("the table is %s, on the lines %v", render(table), table.Lines)
		}
		for _, c := range table.Used() {
			checkColumn(t, table, c)
		}
	})
}

func checkColumn(t *testing.T, table *Table, c *Column) {
	lines, missing := [][]string{{"row", "cell"}}, 0
	for row := range table.Rows() {
		if lines = append(lines, []string{"1", c.Cell(row)}); c.Lacks(row) {
			missing++
		} else if !c.IsText() && !(c.Least <= c.Values[row] && c.Values[row] <= c.Most && math.Abs(c.Values[row]) <= math.MaxFloat32) {
			t.Fatalf("%s is %v, in a column from %v to %v", table.Locate(c, row), c.Values[row], c.Least, c.Most)
		}
	}
	if missing != c.Missing || c.Present()+missing != table.Rows() {
		t.Fatalf("%v counts %d present and %d missing cells, and lacks %d of %d", c, c.Present(), c.Missing, missing, table.Rows())
	}
	var plain strings.Builder
	if err := csv.NewWriter(&plain).WriteAll(lines); err != nil {
		t.Fatal(err)
	}
	o := Options{Separator: Comma, Header: true, Missing: "none", Lines: "1-999999"}
	if c.IsText() {
		o.Categories = "2"
	}
	again, err := read(plain.String(), o)
	if err != nil || again.Rows() != table.Rows() {
		t.Fatalf("%q is not read again: %v", plain.String(), err)
	}
	for row := range table.Rows() {
		if got := again.Columns[1].Cell(row); got != c.Cell(row) {
			t.Fatalf("%s is %q, and then %q", table.Locate(c, row), c.Cell(row), got)
		}
	}
}

var decimalNumber = regexp.MustCompile(`^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$`)

// FuzzNumber checks that just the decimal numbers are read, each to strconv's bits.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{
		"0.1", "-0", "+.5", "5.", "1,25e-3", "9007199254740991", "9007199254740993", "0.9007199254740993", "18446744073709551617", "0.0000000000000000001",
		"2.2250738585072011e-308", "1e400", "1e1_0", "0x10", "inf", ".", "1e", "1.2.3",
	} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		got, _, ok := parseNumber(cell)
		want, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if ok != (err == nil && decimalNumber.MatchString(cell)) || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("got %v, %v, want %v, %v", got, ok, want, err)
		}
	})
}
