package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A TimeFormat says how a column spells its dates or times, as far as one cell can leave that open.
type TimeFormat string

// Dates become days since 1970-01-01 UTC. Times of day and durations become seconds.
const (
	PlainDates TimeFormat = "date" // the year is first and in full, or the month is named
	DayFirst   TimeFormat = "dmy"
	MonthFirst TimeFormat = "mdy"
	YearFirst  TimeFormat = "ymd"
	MonthDay   TimeFormat = "md" // Jan 31, with no year, becomes its day in a leap year

	HoursFirst   TimeFormat = "h:m" // 1:30 is an hour and a half
	MinutesFirst TimeFormat = "m:s" // 1:30 is a minute and a half
)

// DateOrders are the values of Options.DateOrder.
var DateOrders = []string{string(DayFirst), string(MonthFirst), string(YearFirst)}

// IsClock reports whether the format is one of times or durations, and not of dates.
func (f TimeFormat) IsClock() bool { return f == HoursFirst || f == MinutesFirst }

// IsValid reports whether the format is one of those above.
func (f TimeFormat) IsValid() bool {
	return f == PlainDates || f == MonthDay || f.IsClock() || slices.Contains(DateOrders, string(f))
}

const secondsInDay = 86400

// parse returns the days or the seconds that a cell stands for.
func (f TimeFormat) parse(cell string) (float64, bool) {
	if f.IsClock() {
		return f.seconds(cell)
	}
	if f == MonthDay {
		date, ok := parseAny([]string{"Jan 2", "January 2"}, cell) // in the year 0, which is a leap year
		return float64(date.YearDay()), ok
	}
	day, seconds, ok := cutTimeOfDay(cell)
	if !ok {
		return 0, false
	}
	date, ok := f.date(day)
	return (float64(date.Unix()) + seconds) / secondsInDay, ok
}

var (
	// A duration may start with days, as pandas and Python write it: "2 days 01:30:00".
	duration = regexp.MustCompile(`^(?:(-?\d{1,6}) days?,? \+?|(-))?(\d{1,7}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?i: ?([ap])m)?$`)
	// timeOfDay finds the clock and any zone within a date. A zone that is only named is taken as UTC.
	timeOfDay = regexp.MustCompile(`(?:T|,? at |,? )(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?i: ?[ap]m)?)(?: ?(?:Z|UTC|[A-Z]{2,3}T))?(?: ?([-+])(\d\d):?(\d\d)?)?( \d{4})?$`)

	numericDate = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)([-/.]) ?(\d{1,4})$`)
	quarter     = regexp.MustCompile(`^(?:(\d{4})[- ]?Q([1-4])|Q([1-4])[- ](\d{4}))$`)
	weekday     = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? `)
	ordinal     = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	punctuation = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ", "Sept ", "Sep ", "Sept.", "Sep ")

	// These are matched once punctuation has become spaces.
	plainLayouts = []string{
		"20060102", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006", "2006 Jan 2", "2Jan2006", "Jan 2006", "January 2006", "2006 Jan",
	}
	shortYearLayouts = []string{"2 Jan 06", "Jan 2 06", "2 January 06", "January 2 06", "Jan 06"}
	monthLayouts     = []string{"2006-01", "2006/01", "1/2006"}
)

// numeral returns the value of a part that a pattern has matched as digits, or 0 for an empty part.
func numeral(digits string) float64 {
	x, _ := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	return x
}

func (f TimeFormat) seconds(cell string) (float64, bool) {
	parts := duration.FindStringSubmatch(cell)
	if parts == nil {
		return 0, false
	}
	days, hours, minutes, seconds, half := parts[1], numeral(parts[3]), numeral(parts[4]), numeral(parts[5]), strings.ToLower(parts[7])
	switch {
	case half != "" && hours > 12:
		return 0, false
	case half == "a" && hours == 12:
		hours = 0
	case half == "p" && hours < 12:
		hours += 12
	case half == "" && parts[5] == "" && (f == MinutesFirst || parts[6] != ""):
		hours, minutes, seconds = 0, hours, minutes
	}
	total := float64(int64(numeral(days))*secondsInDay+int64(hours)*3600+int64(minutes)*60+int64(seconds)) + numeral(parts[6])
	if parts[2] == "-" {
		total = -total
	}
	return total, true
}

// cutTimeOfDay returns a cell without its clock, and the seconds by which the clock is past midnight in UTC.
func cutTimeOfDay(cell string) (day string, seconds float64, ok bool) {
	if !strings.Contains(cell, ":") {
		return cell, 0, true
	}
	parts := timeOfDay.FindStringSubmatch(cell)
	if parts == nil {
		return "", 0, false
	}
	seconds, ok = HoursFirst.seconds(parts[1])
	offset := int(numeral(parts[3]))*3600 + int(numeral(parts[4]))*60
	if parts[2] == "-" {
		offset = -offset
	}
	return strings.TrimSuffix(cell, parts[0]) + parts[5], seconds - float64(offset), ok && seconds <= secondsInDay
}

// date reads a day, or the first day of a month or a quarter.
func (f TimeFormat) date(text string) (time.Time, bool) {
	text = weekday.ReplaceAllString(text, "")
	if parts := numericDate.FindStringSubmatch(text); parts != nil && parts[2] == parts[4] {
		return f.numericDate(parts[1], parts[3], parts[5], parts[2])
	}
	if parts := quarter.FindStringSubmatch(text); parts != nil {
		return dateOf(int(numeral(parts[1]+parts[4])), 3*int(numeral(parts[2]+parts[3]))-2, 1)
	}
	words := strings.Join(strings.Fields(punctuation.Replace(ordinal.ReplaceAllString(text, "$1"))), " ")
	if date, ok := parseAny(plainLayouts, words); ok {
		return date, isLikelyYear(date.Year())
	}
	if date, ok := parseAny(shortYearLayouts, words); ok {
		return dateOf(fullYear(date.Year()%100), int(date.Month()), date.Day())
	}
	date, ok := parseAny(monthLayouts, text)
	return date, ok && isLikelyYear(date.Year())
}

// isLikelyYear keeps codes such as 10010203 and 4711-03 from being taken for dates.
func isLikelyYear(year int) bool { return 1700 <= year && year <= 2100 }

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}

// numericDate reads three numbers that have a mark between them.
func (f TimeFormat) numericDate(first, second, third, mark string) (time.Time, bool) {
	year, month, day := third, second, first
	switch {
	case len(first) == 4 || f == YearFirst:
		year, day = first, third
	case f == MonthFirst:
		month, day = first, second
	case f != DayFirst:
		return time.Time{}, false
	}
	full := int(numeral(year))
	if len(year) == 2 && (mark == "/" || len(month) == 2 && len(day) == 2) { // 1.2.10 is a version
		full = fullYear(full)
	} else if len(year) != 4 {
		return time.Time{}, false
	}
	return dateOf(full, int(numeral(month)), int(numeral(day)))
}

// fullYear puts a year of two digits between 1940 and 2039.
func fullYear(year int) int { return 1940 + (year+60)%100 }

func dateOf(year, month, day int) (time.Time, bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date, int(date.Month()) == month && date.Day() == day
}
