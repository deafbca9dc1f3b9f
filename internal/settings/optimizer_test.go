package settings

import (
	"reflect"
	"testing"
)

func TestEachFieldOfAnOptimiserHasAFlag(t *testing.T) {
	for _, m := range methods {
		given := valuesOf("optim=" + m.name)
		for _, f := range new(Run).optimiserFlags() {
			given[f.Name] = Value{Texts: []string{map[string]string{"X": "0.5", "": "true", "NAME": m.name}[f.Arg]}}
			if _, err := Parse(given, Extras{}); err != nil {
				delete(given, f.Name)
			}
		}
		r, _ := Parse(given, Extras{})
		for field, value := range reflect.ValueOf(r.Config.Optimizer).Fields() {
			if value.IsZero() && field.Tag.Get("help") == "" { // the others are options of --optim
				t.Errorf("no flag sets the %s of %s", field.Name, m.name)
			}
		}
	}
}

func TestTheHelpNamesEachOptimisersDefaults(t *testing.T) {
	for name, want := range map[string]string{
		"lr":           "the learning rate (default 0.05 for sgd, but 0.01 in regression; 0.001 for adam and adamw; 0.01 for rmsprop; 0.02 for muon); 0 freezes the weights",
		"weight-decay": "the weight decay, as PyTorch defines it (default 0; 0.01 for adamw)",
		"epsilon":      "added to the update's denominator, for adam, adamw and rmsprop",
	} {
		if got := lookUp(name).Help; got != want {
			t.Errorf("--%s: %s", name, got)
		}
	}
}
