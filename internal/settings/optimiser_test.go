package settings

import (
	"reflect"
	"slices"
	"testing"
)

func TestEachFieldOfAnOptimiserHasAFlag(t *testing.T) {
	for _, m := range methods {
		for field := range reflect.TypeOf(m.value.Optimizer).Fields() {
			if !slices.ContainsFunc(new(optimiser).fields(), func(f ruleField) bool { return f.name == field.Name && flagsByName()[f.flag].Name != "" }) {
				t.Errorf("no flag sets the %s of %s", field.Name, m.name)
			}
		}
	}
}

func TestTheHelpNamesEachOptimisersDefaults(t *testing.T) {
	for name, want := range map[string]string{
		"lr":           "the learning rate (default 0.05 for sgd, but 0.01 in regression; 0.001 for adam and adamw; 0.01 for rmsprop); 0 freezes the weights",
		"weight-decay": "as in PyTorch (default 0; 0.01 for adamw)",
		"epsilon":      "added to the divisor, for adam, adamw and rmsprop",
	} {
		if got := flagsByName()[name].Help; got != want {
			t.Errorf("--%s: %s", name, got)
		}
	}
}
