package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
)

// The default preset uses a short window and few rows, so that it takes only seconds.
const (
	shortWindow = 300
	fewRows     = 200
)

// Presets returns the names that Preset knows.
func Presets() []string { return []string{"none", "default", "bounds", "all"} }

// Preset returns the measures of a preset. A measure that does not apply to a run is skipped, with a note. The default
// preset also skips those that would cost too much; see [measures.IfAffordable].
func Preset(name string) ([]measures.Measure, bool) {
	var members []measures.Measure
	wrap := measures.IfApplicable
	switch name {
	case "none":
	case "default":
		wrap = measures.IfAffordable
		members = []measures.Measure{
			trajectory.PHDim{Window: shortWindow},
			trajectory.PHDim{Window: shortWindow, Metric: measures.Loss, Rows: fewRows},
			trajectory.StepLength{Window: shortWindow},
			topology.NeuralPersistence{},
			tangent.Sensitivity{Rows: fewRows},
			norms.InitDistance{},
			norms.Spectral{},
			norms.Path{},
			norms.Margin{},
			flatness.Sharpness{Rows: fewRows},
		}
	case "bounds":
		for _, e := range entries {
			if e.Kind != measures.Plain {
				members = append(members, e.Measure)
			}
		}
	case "all":
		for _, e := range entries {
			members = append(members, underEachMetric(e.Measure)...)
		}
	default:
		return nil, false
	}
	for i, m := range members {
		members[i] = wrap(m)
	}
	return members, true
}

// underEachMetric returns m and, if it has a Metric option, a copy for each other metric.
func underEachMetric(m measures.Measure) []measures.Measure {
	forms := []measures.Measure{m}
	for _, metric := range []measures.Metric{measures.Loss, measures.Error} {
		for _, form := range []measures.Measure{
			trajectory.PHDim{Metric: metric},
			trajectory.BoxDim{Metric: metric},
			trajectory.LifetimeSum{Metric: metric},
			trajectory.Magnitude{Metric: metric},
			trajectory.PositiveMagnitude{Metric: metric},
			trajectory.PHBound{Metric: metric},
			trajectory.StepLength{Metric: metric},
		} {
			if form.Name() == m.Name() {
				forms = append(forms, form)
			}
		}
	}
	return forms
}
