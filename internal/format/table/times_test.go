package table

import (
	"math"
	"strings"
	"testing"
)

// readTimes reads a column of some cells, beside one of numbers.
func readTimes(o Options, cells ...string) (*Column, error) {
	t, err := File("when|x\n"+strings.Join(cells, "|1\n")+"|1\n").Read(o, Known{})
	if err != nil {
		return nil, err
	}
	return t.Columns[0], t.ReadTimes(t.Columns)
}

// The days are those of Python's date.toordinal, less that of 1970-01-01.
func TestDatesAndTimesAreNumbers(t *testing.T) {
	const day, evening = 19753, 19753.75 // 31 January 2024, and 18:00 on it
	for cell, want := range map[string]float64{
		"2024-01-31": day, "2024/1/31": day, "2024.01.31": day, "31.01.2024": day, "31. 1. 2024": day, "31.01.24": day,
		"31/01/2024": day, "1/31/2024": day, "1/31/24": day, "31-01-2024": day, "01-31-24": day,
		"31 Jan 2024": day, "31-JAN-24": day, "31JAN2024": day, "January 31st, 2024": day, "Wednesday, Jan. 31, 2024": day,
		"2024-01-31 18:00": evening, "2024-01-31T18:00:00.000Z": evening, "2024-01-31T23:30:00+05:30": evening, "2024-01-31 10:00:00-08": evening,
		"1/31/2024 6:00 PM": evening, "1/31/2024 12:00:00 AM": day, "Wed, 31 Jan 2024 18:00:00 GMT": evening, "Wed Jan 31 18:00:00 +0000 2024": evening,
		"2024-01": 19723, "Jan 2024": 19723, "Jan-24": 19723, "01/2024": 19723, "2024-Q2": 19814, "Sept 1, 2024": 19967,
		"1969-12-31": -1, "31/12/55": -5115,
		"01:30": 5400, "1:30:15": 5415, "36:00:00": 129600, "-00:00:01.5": -1.5, "1:30.25": 90.25, "1:30 pm": 48600,
		"2 days 01:00:00": 176400, "-1 day, 23:00:00": -3600,
	} {
		c, err := readTimes(Options{}, cell, "NA")
		if err != nil || c.IsText() || c.Values[0] != want || !math.IsNaN(c.Values[1]) {
			t.Errorf("%q gives %+v, %v; want %v", cell, c, err, want)
		}
	}
}

func TestOtherCellsSettleADateOrATime(t *testing.T) {
	for _, c := range []struct {
		order, cells string
		want         float64
	}{
		{"", "01/02/2024;13/02/2024", 19754}, {"", "01/02/2024;02/13/2024", 19724}, {"", "01.02.2024", 19754},
		{"dmy", "01/02/2024", 19754}, {"mdy", "01/02/2024", 19724}, {"ymd", "24/02/01", 19754},
		{"", "20240131;20240201;20240229;20240301;20241231", 19753}, {"", "20240131;20240201;20240230;20240301;20241231", 20240131},
		{"", "59:30;1:02:11", 3570}, {"", "2:00;1:59.8", 120}, {"mdy", "Mar 01;Dec 30", 61}, {"ymd", "Jan 24;Feb 24", 19723}, {"", "Jan 24;Dec 99", 19723},
	} {
		column, err := readTimes(Options{DateOrder: c.order}, strings.Split(c.cells, ";")...)
		if err != nil || column.IsText() || column.Values[0] != c.want {
			t.Errorf("%+v gives %+v, %v", c, column, err)
		}
	}
}

func TestDoubtfulDatesAreRefused(t *testing.T) {
	for cells, want := range map[string]string{
		"01/01/2024;01/02/2024":                       `line 3, column 1 ("when"): the date "01/02/2024" can be read in two ways`,
		"Jan 01;Dec 30":                               "--date-order mdy for the day",
		"24-01-30;24-01-31":                           "--date-order dmy or --date-order ymd",
		"13/01/2024;01/13/2024":                       `line 3, column 1 ("when"): "01/13/2024" is no date`,
		"2024-01-01;2024-01-02;2024-02-30;2024-01-04": `line 4, column 1 ("when"): "2024-02-30" is no date`,
	} {
		if _, err := readTimes(Options{}, strings.Split(cells, ";")...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", cells, err, want)
		}
	}
}

func TestOtherTextIsNoDate(t *testing.T) {
	for _, cells := range []string{"Jan;Feb;May", "10-14;5-9;Oct-14", "1.2.10;1.3.11", "4711-03;4711-04", "16:9;4:3", "Monday;Sunday", "2011-12;2012-13;2013-14"} {
		if c, err := readTimes(Options{}, strings.Split(cells, ";")...); err != nil || !c.IsText() {
			t.Errorf("%s gives %+v, %v", cells, c, err)
		}
	}
	if c, err := readTimes(Options{Categories: "when"}, "01/02/2024"); err != nil || !c.IsText() {
		t.Errorf("categories give %+v, %v", c, err)
	}
}
