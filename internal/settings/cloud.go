package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/cloud"
	"github.com/gengap/gengap/measures/trajectory"
)

// CloudNames returns what --measure takes for a cloud of points, the presets last.
func (e Extras) CloudNames() []string { return append(e.cloudMeasures(), "default", "all") }

func (e Extras) cloudMeasures() (names []string) {
	for _, entry := range e.Entries() {
		if _, ok := entry.Measure.(trajectory.CloudMeasure); ok {
			names = append(names, entry.Measure.Name())
		}
	}
	return append(names, cloud.Persistence)
}

// CloudRequests reads the values of --measure for a cloud. With no values it takes the preset
// "default", which includes persistence only if that is quick to compute.
func (e Extras) CloudRequests(given Value, quick bool) (requests []cloud.Request, err error) {
	presets := map[string][]string{"default": {trajectory.PHDim{}.Name()}, "all": e.cloudMeasures()}
	if quick {
		presets["default"] = append(presets["default"], cloud.Persistence)
	}
	if len(given.Texts) == 0 {
		given.Texts = []string{"default"}
	}
	for _, text := range given.Texts {
		members, isPreset := presets[text]
		if !isPreset {
			members = []string{text}
		}
		for _, member := range members {
			if requests, err = e.addCloudRequest(requests, member); err != nil {
				return nil, given.blame("measure", text, err)
			}
		}
	}
	return requests, nil
}

// addCloudRequest leaves out a request that is there already.
func (e Extras) addCloudRequest(requests []cloud.Request, text string) ([]cloud.Request, error) {
	r, err := e.cloudRequest(text)
	switch i := slices.IndexFunc(requests, func(other cloud.Request) bool { return other.Name == r.Name }); {
	case err != nil:
		return nil, err
	case i < 0:
		return append(requests, r), nil
	case !reflect.DeepEqual(requests[i], r):
		return nil, fmt.Errorf("%s is asked for twice, with different options: give one another name with as=NAME", r.Name)
	}
	return requests, nil
}

func (e Extras) cloudRequest(text string) (r cloud.Request, err error) {
	p := phraseOf(text)
	r.Name = p.name
	alias := aliasOption(&r.Name)
	entry, known := e.Entry(p.name)
	m, suits := entry.Measure.(trajectory.CloudMeasure)
	switch {
	case strings.Contains(text, "@"):
		return r, errors.New("@WHEN is for 'gengap train'")
	case p.name == cloud.Persistence:
		err = p.read(alias)
	case p.name == "default" || p.name == "all":
		err = fmt.Errorf("%s takes no options", p.name)
	case !known:
		err = Unknown("measure", p.name, e.CloudNames())
	case !suits:
		err = fmt.Errorf("it needs a network; for a cloud there is %s", either(e.cloudMeasures()))
	default:
		r.Measure, err = varied(m, p, alias)
	}
	return r, err
}
