package workbook

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gengap/gengap/internal/fault/limit"
)

// text writes the rows, all of one width unless they are blank.
func (s *sheet) text(fileSize int, style Style) (string, error) {
	rows, err := s.file.Rows(s.name)
	if err != nil {
		return "", damaged(err)
	}
	defer func() { _ = rows.Close() }() // it has no file of its own
	props, err := s.file.GetWorkbookProps()
	if err != nil {
		return "", damaged(err)
	}
	style.from1904 = props.Date1904 != nil && *props.Date1904
	merged := slices.SortedFunc(slices.Values(s.merged), func(a, b span) int { return cmp.Compare(a.top, b.top) })
	var text strings.Builder
	cells, bottoms := make([]string, s.columns), make([]int, s.columns) // to which a column's cell is merged
	for i, kinds := range s.kinds {
		if !rows.Next() {
			return "", damaged(fmt.Errorf("the sheet %q ends before row %d", s.name, i+1))
		}
		values, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return "", damaged(err)
		}
		values = append(values, make([]string, max(len(kinds)-len(values), 0))...)
		for j := range cells {
			switch {
			case i > 0 && i <= bottoms[j]:
			case j >= len(kinds):
				cells[j] = ""
			case values[j] == "" && kinds[j] != words:
				return "", damaged(fmt.Errorf("%v of the sheet %q cannot be read", cell{row: i + 1, column: j + 1}, s.name))
			default:
				cells[j] = style.write(values[j], kinds[j])
			}
		}
		for ; len(merged) > 0 && merged[0].top == i; merged = merged[1:] {
			if merged[0].column < len(bottoms) {
				bottoms[merged[0].column] = merged[0].bottom
			}
		}
		if len(kinds) > 0 {
			if err := writeRow(&text, cells, fileSize); err != nil {
				return "", err
			}
		}
		text.WriteByte('\n')
	}
	if s.shared > 0 && s.shared > len(s.file.SharedStrings.SI) { // excelize leaves such cells empty
		return "", damaged(errors.New("some cells name texts that it lacks"))
	}
	return text.String(), nil
}

// writeRow holds the text to the limit on unpacking, since many cells can share one long string.
func writeRow(text *strings.Builder, cells []string, fileSize int) error {
	for j, cell := range cells {
		if j > 0 {
			text.WriteByte('\t')
		}
		if err := limit.Unpacked("the sheet's text", uint64(fileSize), uint64(text.Len()+len(cell))); err != nil {
			return err
		}
		text.WriteString(cell)
	}
	return nil
}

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

// durationOf rounds to milliseconds, which are the finest that Excel shows.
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
func (s *sheet) kindOf(styleID string) kind {
	id, _ := strconv.Atoi(styleID)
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

// kindOfCode is for the formats that are built in.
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
