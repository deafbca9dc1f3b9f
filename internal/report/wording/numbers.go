// Package wording has the sentences and number formats that describe a run or an analysis. The terminal and the HTML
// report both use it, so that they say the same.
package wording

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/fault/limit"
)

// Figure formats a value with four significant digits. If it has a standard error, it is formatted as value ± error,
// with two digits of the error.
func Figure(r gengap.Record) string {
	switch {
	case r.Undefined != "":
		return "undefined"
	case r.StdErr < 1e-6*math.Abs(r.Number): // far below the digits shown
	case r.StdErr >= 1e-6 && math.Abs(r.Number) < 1e9:
		decimals := max(0, 1-int(math.Floor(math.Log10(r.StdErr))))
		return fmt.Sprintf("%.*f ± %.*f", decimals, r.Number, decimals, r.StdErr)
	case r.StdErr > 0:
		return Digits(r.Number, 4) + " ± " + Digits(r.StdErr, 2)
	}
	return Digits(r.Number, 4)
}

// Digits formats x with at least n significant digits. Whole numbers below 10⁹ are written in full.
func Digits(x float64, n int) string {
	if size := math.Abs(x); size < 1e9 && (x == math.Trunc(x) || size >= math.Pow10(n-1)) {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return fmt.Sprintf("%#.*g", n, x)
}

// Percent formats a fraction as a percentage with two decimals.
func Percent(r gengap.Record) string {
	if r.Undefined != "" {
		return "undefined"
	}
	return fmt.Sprintf("%.2f%%", 100*r.Number)
}

// Grouped writes a count with commas, as 60,000.
func Grouped(n int) string { return limit.Grouped(n) }

// Counted writes a count with its noun, as 1 row or 60,000 rows.
func Counted(n int, noun string) string { return plural(Grouped(n), noun) }

func plural(number, noun string) string {
	if number != "1" {
		noun += "s"
	}
	return number + " " + noun
}

// Sentence gives a phrase its capital and its full stop. Symbols keep their case.
func Sentence(phrase string) string {
	if phrase != "" && 'a' <= phrase[0] && phrase[0] <= 'z' {
		phrase = strings.ToUpper(phrase[:1]) + phrase[1:]
	}
	return strings.TrimSuffix(phrase, ".") + "."
}
