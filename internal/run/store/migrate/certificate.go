package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Certificate holds the parts of a certificate's record that format 1 had otherwise, as plain data.
type Certificate struct {
	Settings any
	Flags    map[string][]string // nil if a Go program made the run
}

// Upgrade writes out, in place, what the record of format 1 left to defaults.
func (c Certificate) Upgrade() {
	if c.Flags != nil {
		c.upgradeFlags()
	}
	settings, _ := c.Settings.(tree)
	training, isTree := settings["config"].(tree)
	if !isTree {
		return // whoever compares the settings refuses them
	}
	setDefaults(training, tree{
		"loss": tree{"@type": "nn.CrossEntropy"}, "optimizer": tree{"@type": "optim.SGD", "lr": 0.05},
		"schedule": tree{"@type": "optim.Constant"}, "batch": 32, "evaluate": tree{"epochs": 1},
	})
	hooks, _ := settings["hooks"].([]any)
	if training["steps"] == nil && !slices.ContainsFunc(hooks, isStopper) {
		setDefaults(training, tree{"epochs": 10})
	}
	if start, isAdversarial := at(training, "init")["adversarial"].(tree); isAdversarial {
		setDefaults(start, tree{"optimizer": tree{"@type": "optim.SGD", "lr": 0.01}, "batch": 128, "steps": 500_000})
		if start["copies"] != nil {
			setDefaults(start, tree{"zeroed": 0.1})
		}
	}
	Run{Settings: training, Data: tree{}}.Upgrade()

	// Format 1 kept what every prior depends on together with the training of a learnt one.
	config := tree{}
	for _, key := range []string{"model", "init", "seed"} {
		if value, set := training[key]; set {
			config[key] = value
			delete(training, key)
		}
	}
	settings["config"], settings["prior_training"] = config, training
}

func isStopper(hookType any) bool {
	return slices.Contains([]string{"hooks.Until", "hooks.Plateau", "hooks.Patience", "topology.EarlyStopping"}, fmt.Sprint(hookType))
}

// upgradeFlags pins the defaults that a sweep's runs have pinned, under the names that certify gives them.
func (c Certificate) upgradeFlags() {
	const prefix = "prior-"
	pinned := map[string][]string{"data-version": {"1"}, "prior-share": {"0"}}
	if share := c.Flags["prior-share"]; len(share) > 0 && !isZero(share[len(share)-1]) {
		training := map[string][]string{}
		for name, texts := range c.Flags {
			if name, ofPrior := strings.CutPrefix(name, prefix); ofPrior {
				training[name] = texts
			}
		}
		for name, texts := range SweepSettings(training) {
			if name != "data-version" {
				pinned[prefix+name] = texts
			}
		}
	}
	maps.Copy(pinned, c.Flags)
	maps.Copy(c.Flags, pinned)
}

func isZero(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && number == 0
}
