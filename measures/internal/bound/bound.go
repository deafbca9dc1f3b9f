// Package bound holds what the families of bounds share.
package bound

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

// DefaultDelta is the δ + δ′ of a PAC-Bayes certificate, so that all bounds can be compared.
const DefaultDelta = 0.035

// Undefined turns an error that matches measures.ErrUndefined into one undefined value for each key.
// A key that is among the bounds keeps that value's kind, target, subject and δ, so that it is listed
// with the other bounds although it has no number. Any other error is returned as it is.
func Undefined(err error, keys []string, bounds ...measures.Value) ([]measures.Value, error) {
	if !errors.Is(err, measures.ErrUndefined) {
		return nil, err
	}
	values := make([]measures.Value, len(keys))
	for i, key := range keys {
		if j := slices.IndexFunc(bounds, func(b measures.Value) bool { return b.Key == key }); j >= 0 {
			values[i] = bounds[j]
		}
		values[i].Key, values[i].Undefined = key, err.Error()
		values[i].Number, values[i].Note = 0, ""
	}
	return values, nil
}

// Rows returns the rows of a split that a bound counts: one of each group of copies.
func Rows(split *data.Rows) measures.Rows {
	if split.IndependentLen() == split.Len() {
		return measures.Rows{From: split}
	}
	return measures.Rows{From: split, Index: split.Independent()}
}

// NoteOnCopies returns a clause for a bound's note that says how many rows it counts, or "" if it counts all.
func NoteOnCopies(split *data.Rows) string {
	if split.IndependentLen() == split.Len() {
		return ""
	}
	return fmt.Sprintf("; without copies, %d of the %d rows count", split.IndependentLen(), split.Len())
}
