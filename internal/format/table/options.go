package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap/internal/format/text"
)

// Options are data.TableOptions, where each is explained. The two convert into each other.
type Options struct {
	Sheet, Encoding, Lines, Separator, Decimal, DateOrder string
	Header, NoHeader                                      bool
	Missing, Columns, Drop, Categories                    string
}

// The decimal marks.
const (
	Point = "point"
	Comma = "comma"
)

// Check refuses options that would suit no table.
func Check(o Options) (err error) {
	if o.Encoding != "" && o.Encoding != StoredEncoding {
		_, err = text.Decode("", o.Encoding)
	}
	_, _, linesErr := lineRange(o.Lines)
	switch {
	case err != nil:
		return optionError{"--encoding", o.Encoding, err}
	case linesErr != nil:
		return optionError{"--lines", o.Lines, linesErr}
	case o.Separator != "" && separatorOf(o.Separator) == 0:
		return optionError{"--separator", o.Separator, fmt.Errorf("it must be %s, or one punctuation mark", strings.Join(SeparatorNames(), ", "))}
	case o.Decimal != "" && o.Decimal != Point && o.Decimal != Comma:
		return optionError{"--decimal", o.Decimal, errors.New("it must be point or comma")}
	case o.DateOrder != "" && !slices.Contains(DateOrders, o.DateOrder):
		return optionError{"--date-order", o.DateOrder, errors.New("it must be dmy, mdy or ymd")}
	case o.Header && o.NoHeader:
		return errors.New("a table cannot both have a header and have none")
	}
	return nil
}

// An optionError unwraps to what is wrong with a flag's value.
type optionError struct {
	flag, value string
	err         error
}

func (e optionError) Error() string { return fmt.Sprintf("%s %s: %v", e.flag, e.value, e.err) }
func (e optionError) Unwrap() error { return e.err }

// Companion returns the options for a second file, such as one of test rows, that was saved like the one that o is for.
// It leaves out the last line and the choice of columns, which may differ.
func Companion(o Options, second File) Options {
	if first, _, _ := lineRange(o.Lines); first > 0 {
		o.Lines = fmt.Sprint(first, "-")
	} else {
		o.Lines = ""
	}
	o.Columns = ""
	o.Drop = ""
	o.Categories = ""
	if second.IsWorkbook() {
		o.Encoding, o.Separator = "", ""
	} else {
		o.Sheet = ""
	}
	return o
}

var linesPattern = regexp.MustCompile(`^([1-9]\d{0,8})?-([1-9]\d{0,8})?$`)

// lineRange parses a range such as 3-150. An end that is left open is 0.
func lineRange(text string) (first, last int, err error) {
	if parts := linesPattern.FindStringSubmatch(text); parts != nil {
		first, _ = strconv.Atoi(parts[1])
		last, _ = strconv.Atoi(parts[2])
	}
	if text != "" && (first+last == 0 || last > 0 && last < first) {
		return 0, 0, errors.New("it must be a range of lines from 1, such as 3-150, 3- or -150")
	}
	return first, last, nil
}

type namedSeparator struct {
	mark byte
	name string
}

// separators are in the order in which they win ties. The comma may also be a decimal mark.
var separators = []namedSeparator{{'\t', "tab"}, {';', "semicolon"}, {'|', "bar"}, {',', Comma}, {' ', "space"}}

// SeparatorNames returns the names of the separators that are guessed.
func SeparatorNames() (names []string) {
	for _, s := range separators {
		names = append(names, s.name)
	}
	return names
}

// separatorOf returns the separator that a text names, or 0.
func separatorOf(text string) byte {
	switch i := slices.Index(SeparatorNames(), text); {
	case i >= 0:
		return separators[i].mark
	case text == `\t`:
		return '\t'
	case len(text) == 1 && strings.Contains("\t !#$%&*,/:;<=>?@\\^_`|~", text):
		return text[0]
	}
	return 0
}

// plural names a separator for "separated by …".
func plural(separator byte) string {
	if i := slices.IndexFunc(separators, func(s namedSeparator) bool { return s.mark == separator }); i >= 0 {
		return separators[i].name + "s"
	}
	return strconv.Quote(string(rune(separator)))
}
