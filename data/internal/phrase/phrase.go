// Package phrase writes counts and shapes for the notes and errors of package data and its readers.
package phrase

import (
	"fmt"
	"strings"
)

// Counted returns "1 row" or "2 rows".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Shape returns a shape as "3×32×32".
func Shape(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×")
}
