package workbook

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// A kind is what a cell's stored value stands for.
type kind byte

const (
	words kind = iota
	number
	truth
	date
	clock    // a number that is shown as a time of day
	duration // a number that is shown as elapsed time, such as 36:00
	hours    // a number that is shown as elapsed time in one unit, such as 36
)

// A Style is how stored values are written.
type Style struct {
	DecimalComma bool
	Version1     bool // durations are dates, as they were for the tables of stored runs of format 1

	from1904 bool
}

var quoted = strings.NewReplacer(`"`, `""`, "\n", " ", "\r", " ", "\x00", "")

func (s Style) write(value string, k kind) string {
	switch {
	case k == truth && value == "1":
		return "TRUE"
	case k == truth && value == "0":
		return "FALSE"
	case k >= date:
		if text, ok := s.timeOf(value, k); ok {
			return text
		}
	}
	if k != words && s.DecimalComma {
		value = strings.Replace(value, ".", ",", 1)
	}
	if strings.ContainsAny(value, "\"\t\n\r\x00") {
		return `"` + quoted.Replace(value) + `"`
	}
	return value
}

// timeOf writes a number of days as a duration in hours, minutes and seconds, or as a date of ISO 8601.
func (s Style) timeOf(value string, k kind) (string, bool) {
	const latest, earliest = 3e6, 1000 // in days; a clock that shows less than the earliest date is a sum of times
	days, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || !(math.Abs(days) < latest):
		return "", false
	case !s.Version1 && (k == duration || k == hours || k == clock && days < earliest):
		return durationOf(days), true
	case days < 0 || k == hours:
		return "", false
	}
	moment, err := excelize.ExcelDateToTime(days, s.from1904)
	layout := time.DateTime
	if days < 1 {
		layout = time.TimeOnly
	} else if days == float64(int(days)) {
		layout = time.DateOnly
	}
	return moment.Round(time.Second).Format(layout), err == nil
}

// durationOf writes days as hours:minutes:seconds. It rounds to milliseconds, which are the finest that Excel shows.
func durationOf(days float64) string {
	ms, sign := int64(math.Round(math.Abs(days)*86_400_000)), ""
	if days < 0 {
		sign = "-"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s%02d:%02d:%02d.%03d", sign, ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000), ".000")
}

var (
	elapsedPart = regexp.MustCompile(`(?i)\[(?:h+|m+|s+)\]`)
	// literals are the parts of a number format that show no part of the value.
	literals  = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general|standard)`)
	datePart  = regexp.MustCompile(`(?i)[ymdhs]`)
	dateCodes = [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}} // of the built-in formats
)

// kindOf returns what a style shows a number as.
func (s *sheet) kindOf(id int) kind {
	k, known := s.styles[id]
	if known {
		return k
	}
	switch style, err := s.file.GetStyle(id); {
	case err != nil:
		k = number
	case style.CustomNumFmt != nil:
		k = kindOfFormat(*style.CustomNumFmt)
	default:
		k = kindOfCode(style.NumFmt)
	}
	s.styles[id] = k
	return k
}

func kindOfFormat(format string) kind {
	parts := strings.ToLower(literals.ReplaceAllString(format, ""))
	switch elapsed := elapsedPart.MatchString(format); {
	case elapsed && datePart.MatchString(parts):
		return duration
	case elapsed:
		return hours
	case strings.ContainsAny(parts, "hs") && !strings.ContainsAny(parts, "yd"):
		return clock
	case datePart.MatchString(parts):
		return date
	}
	return number
}

// kindOfCode returns what one of Excel's built-in formats shows a number as.
func kindOfCode(code int) kind {
	switch {
	case code == 46:
		return duration
	case 18 <= code && code <= 21 || code == 45 || code == 47:
		return clock
	case slices.ContainsFunc(dateCodes, func(codes [2]int) bool { return codes[0] <= code && code <= codes[1] }):
		return date
	}
	return number
}
