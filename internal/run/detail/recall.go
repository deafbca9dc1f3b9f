package detail

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/measures"
)

// A Recall says how many of the rows of one class a network puts in that class.
type Recall struct {
	Class string `json:"class"`
	Rows  int    `json:"rows"`
	Right int    `json:"right"`
}

// Fraction is the recall itself. It is NaN for a class that has no rows.
func (r Recall) Fraction() float64 { return float64(r.Right) / float64(r.Rows) }

// Recalls reads the recall of each class from the details that [ConfusionOf] made. Of more than
// a thousand classes it has only those that the details name. It returns nil if they do not tell.
func Recalls(details []measures.Detail) []Recall {
	holder := measures.Value{Details: details}
	confusion, _ := holder.Detail(Confusion)
	classes, _ := holder.Detail(Classes)
	truths, predictions := confusion.Column("true").Numbers, confusion.Column("predicted").Numbers
	counts, names := confusion.Column("rows").Numbers, classes.Column("name").Text
	numbers, sizes := classes.Column("class").Numbers, classes.Column("rows").Numbers
	if len(counts) == 0 || len(truths) != len(counts) || len(predictions) != len(counts) || len(names) != len(numbers) {
		return nil
	}
	// Format 1 did not store the sizes of the classes. They are the matrix's row sums, if no cell was dropped.
	sized := len(sizes) == len(numbers)
	if !sized && floats.Sum(counts) != confusion.Facts["rows"] {
		return nil
	}
	recalls := make([]Recall, len(numbers))
	for i, name := range names {
		recalls[i].Class = name
		if sized {
			recalls[i].Rows = int(sizes[i])
		}
	}
	for cell, count := range counts {
		i, named := slices.BinarySearch(numbers, truths[cell])
		if !named {
			return nil
		}
		if !sized {
			recalls[i].Rows += int(count)
		}
		if predictions[cell] == truths[cell] {
			recalls[i].Right += int(count)
		}
	}
	return recalls
}
