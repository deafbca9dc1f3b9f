package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/run/detail"
)

const (
	countedClasses = 3   // up to so many, each recall comes with its counts
	recallRoom     = 125 // the characters in which a list of all classes must fit
	worstClasses   = 3
	longestClass   = 24 // characters
)

// RecallLine gives the recall of every class that has rows, in two lines of a terminal at most.
// Of more classes than fit, it gives the lowest. It is empty if there are none.
func RecallLine(recalls []detail.Recall) string {
	recalls = slices.DeleteFunc(slices.Clone(recalls), func(c detail.Recall) bool { return c.Rows == 0 })
	if len(recalls) == 0 {
		return ""
	}
	if all := recallList(recalls); len(recalls) <= worstClasses || len([]rune(all)) <= recallRoom {
		return "Recall by class: " + all + "."
	}
	slices.SortStableFunc(recalls, func(a, b detail.Recall) int {
		return cmp.Or(cmp.Compare(a.Fraction(), b.Fraction()), b.Rows-a.Rows)
	})
	return fmt.Sprintf("Lowest recall of %s classes: %s.", Grouped(len(recalls)), recallList(recalls[:worstClasses]))
}

// recallList rounds down, so that 100% means every row.
func recallList(recalls []detail.Recall) string {
	items := make([]string, len(recalls))
	for i, c := range recalls {
		name := []rune(c.Class)
		if len(name) > longestClass {
			name = slices.Concat(name[:longestClass/2], []rune("…"), name[len(name)-longestClass/2+1:])
		}
		items[i] = fmt.Sprintf(`"%s"%s%d%%`, string(name), NoBreak, 100*c.Right/c.Rows)
		if len(recalls) <= countedClasses {
			items[i] += NoBreak + "(" + Grouped(c.Right) + "/" + Grouped(c.Rows) + ")"
		}
	}
	return strings.Join(items, ", ")
}

// NoBreak is a space at which the terminal does not break a line. It prints it as a plain one.
const NoBreak = "\u00a0"
