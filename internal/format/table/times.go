package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// timeSample is how many of a column's words decide whether it holds dates or times.
const timeSample = 50

// ReadTimes turns the columns that hold dates, times of day or durations into numbers, and sets their Time.
// It refuses a bad cell among them, and dates whose order of day and month is in doubt.
func (t *Table) ReadTimes(columns []*Column) error {
	columns = Where(columns, func(c *Column) bool { return !c.Categorical })
	t.Spell(Where(columns, (*Column).holdsCompactDates)...)
	for _, c := range Where(columns, (*Column).IsText) {
		sample := c.Words[:min(len(c.Words), timeSample)]
		dates := t.dateFormats(sample)
		if len(MonthDay.parseAll(c.Words)) == len(c.Words) && t.dateOrder != YearFirst {
			if t.dateOrder != MonthFirst {
				return fmt.Errorf("%s: %q can be a day of the year or a month of some year; give --date-order %s for the day or --date-order %s for the month",
					t.Locate(c, c.FirstRow(0)), c.Words[0], MonthFirst, YearFirst)
			}
			dates = []TimeFormat{MonthDay}
		}
		for _, formats := range [][]TimeFormat{{clockFormat(c.Words)}, dates} {
			good := countOf(sample, func(word string) bool {
				return slices.ContainsFunc(formats, func(f TimeFormat) bool { _, ok := f.parse(word); return ok })
			})
			bad := len(sample) - good
			if good == 0 || bad > 0 && (good < 3 || bad > max(1, good/10)) {
				continue
			}
			if err := t.parseTimes(c, formats, ""); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

// ParseTimes is ReadTimes for a column that had some format in an earlier table. That format
// settles what the cells leave in doubt. Plain numbers are taken to be days or seconds already.
func (t *Table) ParseTimes(c *Column, earlier TimeFormat) error {
	t.Spell(c)
	isPlain := func(word string) bool { _, isDate := PlainDates.parse(word); return isNumber(word) && !isDate }
	switch {
	case countOf(c.Words, isPlain) == len(c.Words):
		return nil
	case earlier.IsClock() || earlier == MonthDay:
		return t.parseTimes(c, []TimeFormat{earlier}, earlier)
	}
	formats := t.dateFormats(c.Words[:min(len(c.Words), timeSample)])
	if t.dateOrder == "" && !slices.Contains(formats, earlier) {
		formats = append(formats, earlier)
	}
	return t.parseTimes(c, formats, earlier)
}

// holdsCompactDates reports whether a column's numbers are all dates such as 20240131. Of other numbers
// of that size, under 4% are valid dates, so five different ones leave no doubt.
func (c *Column) holdsCompactDates() bool {
	return c.IsWhole() && !c.mixed && c.Least >= 1e7 && c.Most < 1e8 && c.Distinct(5) == 5 &&
		!slices.ContainsFunc(c.Values, func(x float64) bool {
			_, ok := dateOf(int(x)/10000, int(x)/100%100, int(x)%100)
			return !math.IsNaN(x) && (!ok || !isLikelyYear(int(x)/10000))
		})
}

// clockFormat takes 59:30 for minutes and seconds where it stands among the likes of 1:02:11, or of 58:12.5, as race times do.
func clockFormat(words []string) TimeFormat {
	short := countOf(words, func(word string) bool { return strings.Count(word, ":") == 1 })
	long := countOf(words, func(word string) bool { return strings.Count(word, ":") == 2 && word[1] == ':' })
	split := countOf(words, func(word string) bool { return strings.Count(word, ":") == 1 && strings.ContainsAny(word, ".,") })
	if short > 0 && long+split > 0 && short+long == len(words) {
		return MinutesFirst
	}
	return HoursFirst
}

// dateFormats returns the formats that some words may have. With points between its numbers, a date has its day first.
func (t *Table) dateFormats(words []string) []TimeFormat {
	if t.dateOrder != "" {
		return []TimeFormat{t.dateOrder}
	}
	for _, word := range words {
		day, _, _ := cutTimeOfDay(word)
		switch parts := numericDate.FindStringSubmatch(day); {
		case parts == nil || len(parts[1]) == 4:
		case parts[2] == ".":
			return []TimeFormat{DayFirst}
		case parts[2] == "-":
			return []TimeFormat{DayFirst, MonthFirst, YearFirst}
		default:
			return []TimeFormat{DayFirst, MonthFirst}
		}
	}
	return []TimeFormat{PlainDates, DayFirst, MonthFirst}
}

// parseTimes reads a column in the one of some formats that fits all its words. Of several that
// fit and disagree, it takes the preferred one.
func (t *Table) parseTimes(c *Column, formats []TimeFormat, preferred TimeFormat) error {
	var chosen TimeFormat
	var numbers []float64
	if i := slices.Index(formats, preferred); i > 0 && preferred != PlainDates {
		formats[0], formats[i] = formats[i], formats[0]
	}
	furthest := 0 // the code of the last word at which a format failed
	for _, f := range formats {
		read := f.parseAll(c.Words)
		switch {
		case len(read) < len(c.Words):
			furthest = max(furthest, len(read))
		case chosen == "":
			chosen, numbers = f, read
		case !slices.Equal(read, numbers):
			code := 0
			for read[code] == numbers[code] {
				code++
			}
			return fmt.Errorf("%s: the date %q can be read in two ways, and no other cell settles it; give --date-order %s or --date-order %s",
				t.Locate(c, c.FirstRow(code)), c.Words[code], chosen, f)
		}
		if chosen != "" && (chosen == preferred || chosen == PlainDates) {
			break
		}
	}
	if chosen == "" {
		return fmt.Errorf("%s: %q is no date or time like the others in its column; mend the cell or name it in --missing, "+
			"or name the column in --drop or --categories", t.Locate(c, c.FirstRow(furthest)), Shortened(c.Words[furthest]))
	}
	c.Time = chosen
	t.noteGaps([]*Column{c})
	t.notef("Read as %s: %v (%s).", chosen.describe(), c, chosen.flags())
	c.setNumbers(numbers)
	return nil
}

// parseAll returns the numbers of some words, up to the first that does not fit.
func (f TimeFormat) parseAll(words []string) (numbers []float64) {
	for _, word := range words {
		x, ok := f.parse(word)
		if !ok {
			break
		}
		numbers = append(numbers, x)
	}
	return numbers
}

func (f TimeFormat) describe() string {
	switch f {
	case HoursFirst:
		return "times, in seconds"
	case MinutesFirst:
		return "times, in seconds, with 1:30 for 90"
	case MonthDay:
		return "days of the year"
	case PlainDates:
		return "dates, in days since 1970"
	}
	return "dates with the " + map[TimeFormat]string{DayFirst: "day", MonthFirst: "month", YearFirst: "year"}[f] + " first, in days since 1970"
}

func (f TimeFormat) flags() string {
	if f == PlainDates || f.IsClock() {
		return "--categories"
	}
	return "--date-order, --categories"
}
