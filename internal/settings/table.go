package settings

import (
	"errors"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/table"
)

// TableFlags returns the flags that say how to read a table, which every command that reads one has.
func TableFlags() []Flag { return in(Table, tableFlags(new(data.TableOptions))) }

// ParseTable reads the values of those flags.
func ParseTable(given Values) (o data.TableOptions, err error) {
	for _, f := range tableFlags(&o) {
		for _, text := range given[f.Name].Texts {
			if err := f.set(text); err != nil {
				return o, given[f.Name].blame(f.Name, text, err)
			}
		}
	}
	return o, nil
}

func tableFlags(o *data.TableOptions) []Flag {
	checked := func(dst *string) setter {
		return func(text string) error {
			if err := verbatim(dst)(text); err != nil {
				return err
			}
			return errors.Unwrap(table.Check(table.Options(*o))) // without the flag's name, which the caller gives
		}
	}
	return []Flag{
		{Name: "sheet", Arg: "SHEET", set: verbatim(&o.Sheet),
			Help: "of an .xlsx workbook: its name, or its number from 1 (default the first with cells)"},
		{Name: "encoding", Arg: "NAME", set: checked(&o.Encoding), Words: []string{"utf-8", "utf-16le", "windows-1250", "windows-1252", "macintosh"},
			Help: "of the text (default UTF-8, UTF-16 with a byte-order mark, or else windows-1252)"},
		{Name: "lines", Arg: "RANGE", set: checked(&o.Lines),
			Help: "that hold the table with its header, such as 3-150, 3- or -150 (default all but titles)"},
		{Name: "separator", Arg: "NAME", set: checked(&o.Separator), Words: table.SeparatorNames(),
			Help: "between cells: " + strings.Join(table.SeparatorNames(), ", ") + ", or any punctuation mark"},
		{Name: "decimal", Arg: "MARK", set: checked(&o.Decimal), Words: []string{table.Point, table.Comma},
			Help: "point or comma; thousands separators are then read too"},
		{Name: "date-order", Arg: "ORDER", set: checked(&o.DateOrder), Words: table.DateOrders,
			Help: "of dates such as 01/02/24: dmy, mdy or ymd (default the one that fits every cell)"},
		{Name: "header", set: func(text string) error {
			err := boolean(&o.Header)(text)
			o.NoHeader = !o.Header
			return err
		}, Help: "the first line names the columns, or with =false it is data"},
		{Name: "missing", Arg: "WORDS", Repeatable: true, set: joined(&o.Missing),
			Help: "what stands for a missing cell beside an empty one, such as NA,-999, or none (default NA, NaN, null, ?, #N/A and the like)"},
		{Name: "columns", Arg: "COLS", Repeatable: true, set: orNone(joined(&o.Columns)),
			Help: "use just these: names, numbers from 1, or ranges such as 2-4"},
		{Name: "drop", Arg: "COLS", Repeatable: true, set: orNone(joined(&o.Drop)),
			Help: "leave these out"},
		{Name: "categories", Arg: "COLS", Repeatable: true, set: orNone(joined(&o.Categories)),
			Help: "these hold categories, even if they look like numbers or free text"},
	}
}

// joined adds to a list with commas.
func joined(dst *string) setter {
	return func(text string) error {
		if *dst == "" || text == "" {
			return verbatim(dst)(text)
		}
		*dst += "," + text
		return nil
	}
}

func (w writer) table(o data.TableOptions) {
	for name, value := range map[string]any{
		"sheet": o.Sheet, "encoding": o.Encoding, "lines": o.Lines, "separator": o.Separator, "decimal": o.Decimal, "header": o.Header,
		"missing": o.Missing, "columns": o.Columns, "drop": o.Drop, "categories": o.Categories, "date-order": o.DateOrder,
	} {
		w.add(name, value)
	}
	if o.NoHeader {
		w.put("header", "false")
	}
}
