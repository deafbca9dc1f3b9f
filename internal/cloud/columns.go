package cloud

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/gengap/gengap/internal/format/table"
)

var (
	// tagName is the name of a column that tells rows apart, or sorts them into classes.
	tagName = regexp.MustCompile(`^(?:(?i:u?id|idx|index|row|rowid|rownames|no\.?|nr|#|unnamed: \d+|label|class|target|cluster|group|step|epoch|.*[_ .]id)|.*[a-z]I[dD])$`)
	// axisName is that of a coordinate, whatever it holds.
	axisName = regexp.MustCompile(`^(?i:[xyz]\d*)$`)
)

// coordinates returns the columns that hold the points' numbers.
func coordinates(t *table.Table) (columns []*table.Column, err error) {
	used := t.Used()
	if used[0].Choice == table.Chosen {
		return used, t.ParseNumbers(used, nil)
	}
	if err := t.Settle(used); err != nil {
		return nil, err
	}
	fractions := slices.ContainsFunc(used, func(c *table.Column) bool { return !c.IsText() && !c.IsWhole() })
	var suspects []*table.Column
	for _, c := range used {
		// Whole numbers may be a tag if they stand beside fractions, or count the rows.
		suspect := len(used) > 1 && c.IsWhole() && c.Least < c.Most && !axisName.MatchString(c.Name) && (fractions || c.CountsRows())
		if reason := reasonToLeaveOut(t, c, suspect && fractions); reason != "" {
			t.Notes = append(t.Notes, fmt.Sprintf("Left out: %v, which %s (--columns).", c, reason))
		} else if columns = append(columns, c); suspect {
			suspects = append(suspects, c)
		}
	}
	if len(suspects) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Taken for a coordinate: %s, with whole numbers only; leave an id or a label out with --drop.", table.SomeOf(suspects)))
	}
	if len(columns) == 0 {
		return nil, errors.New("no column holds coordinates, once text and identifiers are set aside; --columns chooses them")
	}
	return columns, nil
}

func reasonToLeaveOut(t *table.Table, c *table.Column, suspect bool) string {
	switch {
	case c.Present() == 0:
		return "is empty"
	case c.IsText():
		return "holds text"
	case t.IsIndex(c):
		return "has no name, and is taken for an index"
	case c.IsWhole() && tagName.MatchString(c.Name):
		return "is taken for an id or a label"
	case suspect && c.CountsRows():
		return "numbers the rows"
	}
	return ""
}

// withoutRowNames returns the columns of a matrix, but for a first that names its rows.
func withoutRowNames(t *table.Table) ([]*table.Column, error) {
	columns := t.Used()
	if first := columns[0]; len(columns) > 1 && first.Choice != table.Chosen && (first.IsText() || t.IsIndex(first) || tagName.MatchString(first.Name)) {
		t.Notes = append(t.Notes, fmt.Sprintf("Left out: %v, which names the rows (--columns).", first))
		columns = columns[1:]
	}
	return columns, t.ParseNumbers(columns, nil)
}
