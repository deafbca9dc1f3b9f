package catalog

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
)

func TestEntriesAreCompleteAndDocumented(t *testing.T) {
	for _, e := range Entries() {
		docs, err := os.ReadFile("../../docs/measures/" + e.Family + ".md")
		if err != nil {
			t.Fatal(err)
		}
		name := e.Measure.Name()
		if found, ok := Find(name); !ok || found != e {
			t.Errorf("%s is not found, or names two entries", name)
		}
		if slices.Contains([]string{e.Family, e.Summary, e.Formula, e.Cost, e.Paper, e.Caveat, string(e.Kind)}, "") {
			t.Errorf("%s lacks a text", name)
		}
		if _, plans := e.Measure.(measures.Planner); !plans || !reflect.ValueOf(e.Measure).IsZero() {
			t.Errorf("%s is not a planner with zero options", name)
		}
		if slices.Contains(Presets(), name) || !strings.Contains(string(docs), "## `"+name+"`") {
			t.Errorf("%s is a preset's name, or has no section in the docs", name)
		}
		for option := range reflect.TypeOf(e.Measure).Fields() {
			if !strings.Contains(option.Tag.Get("help"), "default") {
				t.Errorf("the help for %s of %s gives no default", option.Name, name)
			}
		}
	}
	if _, ok := Find("absent"); ok {
		t.Error("an unknown name was found")
	}
}

// keysOf plans a preset for a network of one layer.
func keysOf(t *testing.T, preset string, kind measures.LayerKind) (keys []string) {
	members, ok := Preset(preset)
	if !ok {
		t.Fatalf("%s is listed, but unknown", preset)
	}
	for _, m := range members {
		plan, err := measures.PlanOf(m, measures.Setup{Data: data.Digits(), Layers: []measures.Layer{{Name: "only", Kind: kind}}})
		if err != nil {
			t.Fatal(err)
		}
		if plan.Skip == "" {
			keys = append(keys, plan.Keys[0])
		}
	}
	return keys
}

func TestPresets(t *testing.T) {
	cheap := []string{
		"ph_dim/euclidean", "ph_dim/loss", "step_length/euclidean", "neural_persistence", "tangent_sensitivity",
		"init_distance", "spectral_norm", "path_norm", "margin", "sharpness",
	}
	for name, want := range map[string][]string{"none": nil, "default": cheap} {
		if got := keysOf(t, name, measures.Dense); !slices.Equal(got, want) {
			t.Errorf("%s gives %v", name, got)
		}
	}
	if got := keysOf(t, "default", measures.Other); !slices.Equal(got, slices.Concat(cheap[:3], []string{"init_distance", "margin", "sharpness"})) {
		t.Errorf("what does not apply was not left out: %v", got)
	}
	bounds := keysOf(t, "bounds", measures.Dense)
	for key, want := range map[string]bool{
		"ph_bound/euclidean": true, "test_set_bound": true, "vc_bound": true, "margin_bound": true, "stability": true,
		"sgld_bound": false, "margin": false, // a run without noise; no bound
	} {
		if slices.Contains(bounds, key) != want {
			t.Errorf("%s is wrongly in or out of %v", key, bounds)
		}
	}
	if _, ok := Preset("absent"); ok {
		t.Error("an unknown preset was found")
	}
}

func TestAllHasEveryEntryUnderEachMetric(t *testing.T) {
	members, _ := Preset("all")
	for _, e := range Entries() {
		if !slices.ContainsFunc(members, func(m measures.Measure) bool { return m.Name() == e.Measure.Name() }) {
			t.Errorf("%s is missing", e.Measure.Name())
		}
	}
	keys := keysOf(t, "all", measures.Dense)
	for _, e := range Entries() {
		if _, hasMetric := reflect.TypeOf(e.Measure).FieldByName("Metric"); !hasMetric {
			continue
		}
		name := e.Measure.Name()
		for _, key := range []string{name + "/euclidean", name + "/loss", name + "/error"} {
			if !slices.Contains(keys, key) {
				t.Errorf("%s is missing", key)
			}
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("a key comes twice in %v", keys)
	}
}
