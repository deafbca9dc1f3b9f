package settings

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/gengap/gengap/optim"
)

var noises = []string{"gaussian", "stable"}

// noise binds both parts of the noise, each of which has a phrase of its own.
func noise(n *optim.Noise) binding {
	gaussian, given := options{{"sigma", number(&n.Langevin, notNegative)}}, map[string]bool{}
	set := func(text string) error {
		p := phraseOf(text)
		if given[p.name] {
			return fmt.Errorf("%s noise is given twice", p.name)
		}
		given[p.name] = true
		switch p.name {
		case "gaussian":
			return p.read(gaussian, "sigma")
		case "stable":
			var keys []string
			for _, pair := range p.pairs() {
				keys = append(keys, pair[0])
			}
			return p.read(stableOptions(n, keys), "alpha", "sigma")
		}
		return Unknown("noise", p.name, noises)
	}
	take := func() string {
		if sigma := gaussian[0].value.take(); sigma != "" {
			return "gaussian:sigma=" + sigma
		}
		if !stableIndex.contains(n.Alpha) {
			return ""
		}
		return takePhrase("stable", stableOptions(n, slices.Sorted(maps.Keys(n.LayerAlpha))))
	}
	return binding{set, take}
}

var layerName = regexp.MustCompile(`^\pL[\pL_]*\d+$`)

// stableOptions also binds each of the keys that looks like a layer's name, such as fc1, to that layer's α.
func stableOptions(n *optim.Noise, keys []string) options {
	sigma := number(&n.Stable, notNegative)
	known := options{
		{"alpha", number(&n.Alpha, stableIndex)},
		{"sigma", binding{sigma.set, func() string { return cmp.Or(sigma.take(), "0") }}}, // it is required
		{"isotropic", toggle(&n.Isotropic)},
	}
	for _, layer := range keys {
		put := func(alpha float64) {
			others := n.LayerAlpha
			n.LayerAlpha = map[string]float64{}
			maps.Copy(n.LayerAlpha, others)
			n.LayerAlpha[layer] = alpha
			maps.DeleteFunc(n.LayerAlpha, func(_ string, alpha float64) bool { return alpha == 0 })
			if len(n.LayerAlpha) == 0 {
				n.LayerAlpha = nil
			}
		}
		if layerName.MatchString(layer) {
			known = append(known, options{{layer, through(func() float64 { return n.LayerAlpha[layer] }, put, stableIndex.bind)}}...)
		}
	}
	return known
}
