// Package claim reads a bound: what it is a bound on, and whether it says anything.
package claim

import (
	"github.com/gengap/gengap/measures"
)

// A Target is what a bound is on.
type Target string

// The targets.
const (
	Error  Target = "error"  // on new rows
	Gap    Target = "gap"    // the error on new rows less that on the training rows
	Factor Target = "factor" // a number within a bound on the gap, and not on its scale
)

// One of these may begin the note of a bound term, to say what it is on under any name.
const (
	OnError = "on the error"
	OnGap   = "on the gap"
)

// TargetOf returns what a certificate bounds, or "" for any other value.
func TargetOf(v measures.Value, _ measures.Kind) measures.Target {
	if v.Kind == measures.Certificate {
		return measures.OnError
	}
	return ""
}

// Guessing is the error of a class drawn at random.
func Guessing(classes int) float64 { return float64(classes-1) / float64(classes) }

// Vacuous reports whether a bound, taken as it stands, allows an error that is no
// better than guessing. A bound on the gap is added to the training error first.
func (t Target) Vacuous(bound, trainError float64, classes int) bool {
	if t == Gap {
		bound += trainError
	}
	return bound >= Guessing(classes)
}
