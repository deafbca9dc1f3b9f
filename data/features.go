package data

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gengap/gengap/data/internal/phrase"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
)

// guessedCategories is the most values of a text column that are one-hot encoded unasked.
const guessedCategories = 256

var columnCategories = limit.Limit{Most: 10_000, Unit: "categories"}

const isIdentifier = "is taken for an identifier"

var (
	idName = regexp.MustCompile(`^(?:(?i:id|idx|index|rowid|row|rownames|n[or]\.?|#|unnamed: \d+|\.\.\.1|.*[_ .]id)|.*[a-z](?:Id|ID))$`)
	// keyName is of an identifier even if it repeats, as a patient's does in a table of visits.
	keyName = regexp.MustCompile(`^(?:(?i:(?:.*[_ .])?id)|.*[a-z](?:Id|ID))$`)
	// counterName is of an identifier if the column also counts the rows.
	counterName = regexp.MustCompile(`(?i)^(?:.*id|s[lr]?[ ._]*no\.?|` +
		`(?:row|serial|sample|obs|observation|case|record|subject|patient)(?:[ ._]*(?:n[or]\.?|num|number))?)$`)
	// ordinalName may be of a real feature, as week_number is, or of a mere count of the rows.
	ordinalName = regexp.MustCompile(`(?i)^.*(?:rank|n[or]\.?|num|number)$`)
)

// fillFeatures makes the inputs from some rows of some columns.
func (t tabular) fillFeatures(candidates []*table.Column, rows []int) error {
	columns := t.leaveOut(candidates)
	if len(columns) == 0 {
		return errors.New("no column is left as an input, once the target, identifiers and free text are set aside; choose some with --columns")
	}
	for _, column := range columns {
		t.schema.at(column).Role = input
	}
	shape := t.layout.sides()
	if shape == nil {
		shape = t.imageShape(columns)
		if shape != nil {
			t.notef("The %d pixel columns are taken for images of %s, row by row, with values from 0 to 255 (--shape).", len(columns), phrase.Shape(shape))
		}
	}
	if len(shape) == 3 && product(shape) == len(columns) && areBytes(columns) {
		t.shape = shape
		t.inputs = pixelsOf[uint8](columns, rows)
		t.white = 255
		return nil
	}
	if err := t.describe(columns); err != nil {
		return err
	}
	features := t.schema.features()
	switch {
	case shape == nil:
		shape = []int{features}
	case len(shape) == 3 && len(t.oneHot) > 0:
		return fmt.Errorf("images cannot hold the text of %s; leave it out with --drop", table.SomeOf(table.Where(columns, (*table.Column).IsText)))
	case product(shape) != features:
		return fmt.Errorf("--shape %s takes %d numbers, and a row has %d", t.layout.Shape, product(shape), features)
	}
	if err := t.schema.checkSize(len(rows)); err != nil {
		return err
	}
	t.shape, t.inputs = shape, t.schema.encode(columns, rows)
	return nil
}

// leaveOut returns the columns that are worth using.
func (t tabular) leaveOut(candidates []*table.Column) (columns []*table.Column) {
	const mostNotes = 20
	var unsaid []*table.Column
	for i, column := range candidates {
		reason := t.reasonToLeaveOut(column, len(candidates) == 1)
		switch {
		case reason == "":
			columns = append(columns, column)
		case i-len(columns) < mostNotes:
			t.notef("Left out: %v, which %s (--columns).", column, reason)
		default:
			unsaid = append(unsaid, column)
		}
		if reason == isIdentifier {
			t.schema.at(column).Role = identifier
		}
	}
	if len(unsaid) > 0 {
		t.notef("Left out for such reasons too: %s.", table.SomeOf(unsaid))
	}
	return columns
}

func (t tabular) reasonToLeaveOut(column *table.Column, only bool) string {
	switch present := column.Present(); {
	case present == 0:
		return "is empty"
	case column.Choice == table.Chosen || column.Categorical || column.Time != "":
	case idName.MatchString(column.Name) && (column.IsText() || column.IsWhole()) && column.Distinct(present) == present:
		return isIdentifier
	case !only && column.Name == "" && column.Position == 1 && column.CountsRows() && (column.Least == 0 || column.Least == 1):
		return "numbers the rows"
	case !only && t.IsIndex(column):
		return "has no name, and is taken for an index"
	case !only && !t.version1 && t.identifiesRows(column):
		return isIdentifier
	case column.IsText() && (len(column.Words) > guessedCategories || mostlyDistinct(len(column.Words), present)):
		return fmt.Sprintf("has %d different texts, too many to be categories", len(column.Words))
	}
	return ""
}

// identifiesRows reports whether a column of whole numbers only tells rows apart, though it is not both named
// so and free of repeats. A table that is sorted by class gives its labels away through any count of its rows.
func (t tabular) identifiesRows(c *table.Column) bool {
	if !c.IsWhole() {
		return false
	}
	if keyName.MatchString(c.Name) {
		values := c.Distinct(guessedCategories + 1)
		return values > guessedCategories || mostlyDistinct(values, c.Present())
	}
	if !c.CountsRows() {
		return false
	}
	isTargetsRank := strings.HasSuffix(strings.ToLower(c.Name), "rank") && t.isSortedByTarget()
	return counterName.MatchString(c.Name) || isTargetsRank || (c.Position == 1 || ordinalName.MatchString(c.Name)) && t.isSortedByClass()
}

// isSortedByTarget reports whether a regression's target only rises or only falls from row to row.
func (t tabular) isSortedByTarget() bool {
	falling := func(a, b []float64) int { return slices.Compare(b, a) }
	return t.task() == Regress && (slices.IsSortedFunc(t.targets, slices.Compare) || slices.IsSortedFunc(t.targets, falling))
}

// isSortedByClass reports whether each class is one run of rows, and the rows are too many for chance.
func (t tabular) isSortedByClass() bool {
	return len(t.labels) >= 30 && len(slices.Compact(slices.Clone(t.labels))) == len(t.classes)
}

// describe chooses each column's encoding, and says what is worth knowing.
func (t tabular) describe(columns []*table.Column) error {
	if !t.version1 { // the few numbers of shops or patients have no order
		t.Spell(table.Where(columns, func(c *table.Column) bool {
			return c.Choice == table.Unsaid && c.IsWhole() && c.Time == "" && keyName.MatchString(c.Name) && t.layout.Shape == "" && len(columns) > 1
		})...)
	}
	width := 0
	for _, column := range columns {
		f := t.schema.at(column)
		if column.IsText() {
			if err := cmp.Or(columnCategories.Check(column.String(), len(column.Words)),
				table.Cells.Check("with its text one-hot encoded, the table", t.Rows(), width+len(column.Words))); err != nil {
				return fmt.Errorf("%w; leave columns out with --drop", err)
			}
			f.Categories, _ = categories(column)
			f.Loose = !t.version1 && !column.Categorical
			for k := range f.Categories {
				t.oneHot = append(t.oneHot, width+k)
			}
			t.notef("The text of %v is one-hot encoded: %s.", column, table.Listed(f.Categories))
			noteNearTwins(t.corpus, column, f.Categories)
		}
		width += f.width()
	}
	if note := noteOnFilling(columns); note != "" {
		t.gappy = true
		t.notes = append(t.notes, note)
	}
	if constant := table.Where(columns, isConstant); len(constant) > 0 {
		t.notef("Constant, and so of no use, but kept: %s (--drop).", table.SomeOf(constant))
	}
	if suspect := table.Where(columns, mayIdentify); len(suspect) > 0 {
		t.notef("Kept as a number, but may be an identifier: %s (--drop, --categories).", table.SomeOf(suspect))
	}
	return nil
}

func isConstant(c *table.Column) bool {
	return len(c.Words) == 1 || !c.IsText() && differByRounding(c.Least, c.Most, false)
}

func mayIdentify(c *table.Column) bool {
	return c.Choice == table.Unsaid && c.IsWhole() && c.Time == "" && (idName.MatchString(c.Name) || c.CountsRows())
}

// noteOnFilling returns the note on how missing cells are filled, which is empty if there are none.
func noteOnFilling(columns []*table.Column) string {
	gappy, missing := table.Where(columns, func(c *table.Column) bool { return c.Missing > 0 }), 0
	for _, c := range gappy {
		missing += c.Missing
	}
	if missing == 0 {
		return ""
	}
	return fmt.Sprintf("Filled with the mean of the training rows: %s, in %s.", phrase.Counted(missing, "missing cell"), table.SomeOf(gappy))
}
