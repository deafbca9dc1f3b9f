package detail

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

const (
	longestName = 60 // bytes
	mostCells   = 1000
)

// shortened cuts a long name, and adds the class's number so that no two become one.
func shortened(names []string, class int) string {
	name := names[class]
	if len(name) <= longestName {
		return name
	}
	suffix, end := fmt.Sprintf("… (%d)", class), 0
	for start := range name {
		if start <= longestName-len(suffix) {
			end = start
		}
	}
	return name[:end] + suffix
}

// ClassNames returns the detail that names some classes, each once.
func ClassNames(set *data.Set, classes []float64) measures.Detail {
	all, numbers := set.ClassNames(), slices.Compact(slices.Sorted(slices.Values(classes)))
	names := make([]string, len(numbers))
	for i, class := range numbers {
		names[i] = shortened(all, int(class))
	}
	return measures.Detail{Name: Classes, Columns: []measures.Column{{Name: "class", Numbers: numbers}, {Name: "name", Text: names}}}
}

type cell struct{ truth, predicted int }

// ConfusionOf returns the cells of a confusion matrix that are not 0, and their classes'
// names and sizes. Of very many mistakes it keeps the commonest, with the diagonal of their classes.
func ConfusionOf(set *data.Set, rows *data.Rows, predictions []int) []measures.Detail {
	right, mistakes, wrong := make([]int, set.Classes()), map[cell]int{}, 0
	sizes := make([]int, set.Classes())
	for row, predicted := range predictions {
		truth := rows.Label(row)
		sizes[truth]++
		if truth == predicted {
			right[truth]++
		} else {
			mistakes[cell{truth, predicted}]++
			wrong++
		}
	}
	inOrder := func(a, b cell) int { return cmp.Or(a.truth-b.truth, a.predicted-b.predicted) }
	cells := slices.SortedFunc(maps.Keys(mistakes), func(a, b cell) int { return cmp.Or(mistakes[b]-mistakes[a], inOrder(a, b)) })
	cells = cells[:min(len(cells), mostCells)]
	var classes []float64
	for _, c := range cells {
		classes = append(classes, float64(c.truth), float64(c.predicted))
	}
	if set.Classes() <= mostCells {
		for class := range set.Classes() {
			classes = append(classes, float64(class))
		}
	}
	names := ClassNames(set, classes)
	names.Columns = append(names.Columns, Of("rows", names.Columns[0].Numbers, func(class float64) int { return sizes[int(class)] }))
	for _, class := range names.Columns[0].Numbers {
		if c := int(class); right[c] > 0 {
			cells = append(cells, cell{c, c})
		}
	}
	slices.SortFunc(cells, inOrder)
	kept := 0
	counts := Of("rows", cells, func(c cell) int {
		count := cmp.Or(mistakes[c], right[c.truth])
		kept += count
		return count
	})
	confusion := measures.Detail{
		Name: Confusion, Facts: map[string]float64{"rows": float64(len(predictions)), "wrong": float64(wrong), "classes": float64(set.Classes())},
		Columns: []measures.Column{Of("true", cells, func(c cell) int { return c.truth }), Of("predicted", cells, func(c cell) int { return c.predicted }), counts},
	}
	if fresh := freshRows(set, rows); len(fresh) > 0 {
		missed := slices.DeleteFunc(slices.Clone(fresh), func(row int) bool { return predictions[row] == rows.Label(row) })
		confusion.Facts[FreshMean] = float64(len(missed)) / float64(len(fresh))
	}
	if kept < len(predictions) {
		confusion.Note = fmt.Sprintf("Only the commonest mistakes were kept, which leaves out %d of the %d rows.", len(predictions)-kept, len(predictions))
	}
	return []measures.Detail{confusion, names}
}
