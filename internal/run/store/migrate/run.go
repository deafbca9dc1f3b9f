package migrate

import (
	"fmt"
	"slices"
	"strconv"
)

// A Run holds the descriptions in a run's header, as trees of plain data.
type Run struct {
	Settings, Data any
	Hooks          []any
	TrainRows      int // 0 if it is not known
	Imported       bool
}

// Upgrade writes out, in place, what the header of format 1 left to defaults that have since changed.
func (r Run) Upgrade() {
	settings, isTree := r.Settings.(tree)
	recipe, isRecipe := r.Data.(tree)
	if !isTree || !isRecipe {
		return // whoever rebuilds the run refuses it
	}
	at(recipe, "options")["version"] = 1

	// A short last batch was always kept. Where none is tiny, today's default gives the same run.
	settings["last_batch"] = "keep"
	batch, _ := strconv.Atoi(fmt.Sprint(settings["batch"]))
	if start, _ := settings["init"].(tree); start["adversarial"] == nil && r.TrainRows > 0 && batch > 0 {
		if rest := r.TrainRows % batch; rest == 0 || 2*rest >= batch || r.TrainRows < batch || r.Imported {
			settings["last_batch"] = "share"
		}
	}

	if optimizer, ok := settings["optimizer"].(tree); ok && optimizer["lr"] == nil {
		settings["frozen"] = true // a rate of 0 meant 0
	}
	walk(settings, func(t tree) {
		switch t["@type"] {
		case "optim.Adam", "optim.AdamW":
			setDefaults(t, tree{"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8})
		case "optim.RMSProp":
			setDefaults(t, tree{"alpha": 0.99, "epsilon": 1e-8})
		}
	})
	for _, hook := range r.Hooks {
		markDefaultPreset(hook)
		walk(hook, func(t tree) {
			if slices.Contains(sampledMeasures, measureNames[fmt.Sprint(t["@type"])]) {
				setDefaults(t, tree{"rows": firstRows})
			}
		})
	}
}

// sampledMeasures read firstRows rows by default in format 1, and read all rows today.
var sampledMeasures = []string{"davies_bouldin", "fisher_rao", "noise_scale", "worst_gap"}

const firstRows = 2000

// firstDefaultPreset lists the members of the preset "default" in format 1.
var firstDefaultPreset = []string{
	"trajectory.PHDim", "trajectory.PHDim", "trajectory.StepLength", "topology.NeuralPersistence", "tangent.Sensitivity",
	"norms.InitDistance", "norms.Spectral", "norms.Path", "norms.Margin", "flatness.Sharpness",
}

// markDefaultPreset marks the members of the default preset as fitting themselves to a budget.
func markDefaultPreset(hook any) {
	var members []tree
	var types []string
	walk(hook, func(t tree) {
		if inner, ok := t["inner"].(tree); ok && t["@type"] == "measures.optional" {
			members, types = append(members, t), append(types, fmt.Sprint(inner["@type"]))
		}
	})
	if slices.Equal(types, firstDefaultPreset) {
		for _, member := range members {
			member["modest"] = true
		}
	}
}
