package gengap

import (
	"maps"

	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/optim"
)

// withoutUnknownOptimizers returns a copy of stored settings in which a trainer.Absent stands for each
// optimiser that cannot be rebuilt from the known types.
func withoutUnknownOptimizers(tree any, known []any) any {
	switch tree := tree.(type) {
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = withoutUnknownOptimizers(item, known)
		}
		return items
	case map[string]any:
		fields := maps.Clone(tree)
		for _, key := range []string{"groups", "init", "adversarial"} {
			if fields[key] != nil {
				fields[key] = withoutUnknownOptimizers(fields[key], known)
			}
		}
		if stored, ok := fields["optimizer"].(map[string]any); ok && spec.Rebuild(stored, new(optim.Optimizer), known) != nil {
			absent := trainer.Absent{Type: spec.TypeOf(stored)}
			absent.LR, _ = stored["lr"].(float64)
			fields["optimizer"] = spec.Typed(absent)
		}
		return fields
	}
	return tree
}
