package settings

import (
	"errors"
	"strconv"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/format/table"
)

// TableFlags returns the flags that say how to read a table, which every command that reads one has.
func TableFlags() []Flag { return in(Table, tableFlags(new(data.TableOptions))) }

// ParseTable reads the values of those flags.
func ParseTable(given Values) (o data.TableOptions, err error) {
	for _, f := range tableFlags(&o) {
		if err := given[f.Name].apply(f.Name, f); err != nil {
			return o, err
		}
	}
	return o, nil
}

// tableOption binds a field of o that package table checks.
func tableOption(o *data.TableOptions, field *string) binding {
	set := func(text string) error {
		if err := verbatim(field).set(text); err != nil {
			return err
		}
		return errors.Unwrap(table.Check(table.Options(*o))) // without the option's name, which the caller gives
	}
	return binding{set, verbatim(field).take}
}

// header binds the pair of fields that say whether the first line is a header. With neither, that is guessed.
func header(o *data.TableOptions) binding {
	return binding{
		set: func(text string) error {
			err := boolean(&o.Header).set(text)
			o.NoHeader = !o.Header
			return err
		},
		take: func() string {
			if o.Header == o.NoHeader {
				return ""
			}
			text := strconv.FormatBool(o.Header)
			o.Header, o.NoHeader = false, false
			return text
		},
	}
}

// commaList binds a list with commas, to which each text is added.
func commaList(field *string) binding {
	add := func(text string) error {
		if *field != "" && text != "" {
			text = *field + "," + text
		}
		return verbatim(field).set(text)
	}
	return binding{add, verbatim(field).take}
}
