package table

import "strings"

// AsText returns a cell for a CSV file, so that a spreadsheet does not run it as a formula.
func AsText(cell string) string {
	if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}
