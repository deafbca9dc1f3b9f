// Package run is the training loop.
package run

import (
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/settings/builtin"
	"github.com/gengap/gengap/measures"
)

// StoredTypes returns a value of each ready layer, loss, optimiser, schedule and hook that a run's
// folder can name. Measures are listed in their catalogue.
func StoredTypes() []any {
	return append(builtin.Types(),
		hooks.Measure(hooks.AtEnd()), hooks.Until{}, hooks.Plateau{}, hooks.Patience{},
		measures.As("", nil), measures.IfApplicable(nil),
	)
}

// Running holds the settings that are stored with a run but may change on a resume.
type Running struct {
	CheckpointEvery int
	KeepTrajectory  bool
	Memory          int64
}
