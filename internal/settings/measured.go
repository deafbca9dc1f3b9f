package settings

import (
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/measures"
)

// MeasuresOf returns the measures of a hook that only measures, and nil for any other hook.
func MeasuresOf(h hooks.Hook) []measures.Measure {
	request, _ := requestOf(h)
	return request.Measures
}
