package trajectory

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

const defaultWindow = 1000

// sizeOf returns a window's size, which for an imported trajectory is by default all its checkpoints, up to the usual number.
func sizeOf(window int, s measures.Setup) int {
	return cmp.Or(window, min(s.Checkpoints, defaultWindow), defaultWindow)
}

// lastIterate returns the number of the iterate that a view shows, and the word for what that counts.
func lastIterate(v measures.View) (number int, unit string) {
	if count := v.Setup().Checkpoints; count > 0 {
		return count - 1, "checkpoint"
	}
	return v.Step(), "step"
}

// noteSpacing adds to the values of an imported trajectory that they are not of consecutive steps.
func noteSpacing(values []measures.Value, s measures.Setup, window int) []measures.Value {
	for i := range values {
		if s.Checkpoints > 0 && values[i].Undefined == "" {
			note := fmt.Sprintf("%s; of %d checkpoints, as far apart as they were saved, and not of consecutive steps", values[i].Note, window)
			values[i].Note = strings.TrimPrefix(note, "; ")
		}
	}
	return values
}

// withDefaults fills in the options that every measure of distances has.
func withDefaults(w measures.Window) (size int, metric measures.Metric, rows measures.Count) {
	w.Size, w.Metric = cmp.Or(w.Size, defaultWindow), cmp.Or(w.Metric, measures.Euclidean)
	if w.Metric != measures.Euclidean {
		w.Rows = cmp.Or(w.Rows, measures.DefaultRows)
	}
	return w.Size, w.Metric, w.Rows
}

// planWindow plans a measure whose defaults are filled in. Its keys carry the
// metric, as in ph_dim/loss and magnitude/loss/residual.
func planWindow(s measures.Setup, filled geometric, parts ...string) (measures.Plan, error) {
	w := filled.window()
	if err := checkWindow(s, w); err != nil {
		return measures.Plan{}, err
	}
	keys := []string{filled.Name() + "/" + string(w.Metric)}
	for _, part := range parts {
		keys = append(keys, keys[0]+"/"+part)
	}
	matrix := 8 * float64(w.Size) * float64(w.Size) // beside the shared one, as for a magnitude's factors
	return measures.Plan{Keys: keys, Windows: []measures.Window{w}, Options: filled, Memory: matrix}, nil
}

func checkWindow(s measures.Setup, w measures.Window) error {
	if err := cmp.Or(checkSize(w.Size), w.Rows.Fill(0)); err != nil {
		return err
	}
	switch w.Metric {
	case measures.Euclidean:
		if w.Rows != 0 {
			return fault.Inputf("rows means nothing for the euclidean metric: leave it out, or add metric=loss")
		}
	case measures.Loss:
	case measures.Error:
		if s.Data != nil && s.Data.Classes() == 0 {
			return measures.NotApplicable("the error metric needs classes, and this is regression")
		}
	default:
		known := []string{string(measures.Euclidean), string(measures.Loss), string(measures.Error)}
		return fault.Inputf("the metric must be euclidean, loss or error, not %q%s",
			w.Metric, fault.Suggest(string(w.Metric), known))
	}
	return nil
}

func checkSize(window int) error {
	if window < 1 {
		return fault.Inputf("the window must hold at least one step, not %d", window)
	}
	return nil
}

func checkPositive(option string, x float64) error {
	if x > 0 && !math.IsInf(x, 1) {
		return nil
	}
	return fault.Inputf("%s must be positive and finite, not %g", option, x)
}
