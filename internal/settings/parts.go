package settings

import (
	"slices"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
)

// On is Load for data that has been loaded, with the hooks that measure apart from those that end the run.
func (r *Run) On(set *data.Set) (c gengap.Config, measuring, stopping []hooks.Hook) {
	c = r.Config
	if c.Data = set; r.given.shapeUpdate() {
		c.Optimizer = r.optimiser.build(set.Classes() > 0)
	} else {
		c.Schedule = nil // so that Train chooses both by the data
	}
	return c, r.watchers(), slices.Concat(r.until, r.patience)
}

// watchers returns the hooks that leave the training as it is.
func (r *Run) watchers() (hs []hooks.Hook) {
	for _, request := range r.Measures {
		hs = append(hs, hooks.Measure(request.When, request.Measures...))
	}
	if r.board {
		hs = append(hs, gengap.TensorBoard{})
	}
	return hs
}
