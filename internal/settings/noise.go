package settings

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gengap/gengap/optim"
)

var noises = []string{"gaussian", "stable"}

func (r *Run) addNoise(text string) error {
	p := phraseOf(text)
	if slices.Contains(r.noises, p.name) {
		return fmt.Errorf("%s noise is given twice", p.name)
	}
	r.noises = append(r.noises, p.name)
	switch p.name {
	case "gaussian":
		return p.read(options{"sigma": number(&r.Config.Noise.Langevin, notNegative)}, "sigma")
	case "stable":
		return readStable(p, &r.Config.Noise)
	}
	return Unknown("noise", p.name, noises)
}

var layerName = regexp.MustCompile(`^\pL[\pL_]*\d+$`)

// readStable takes a key such as fc1 for a layer with an α of its own.
func readStable(p phrase, n *optim.Noise) error {
	known := options{"alpha": number(&n.Alpha, stableIndex), "sigma": number(&n.Stable, notNegative), "isotropic": toggle(&n.Isotropic)}
	for _, pair := range p.pairs() {
		if layer := pair[0]; layerName.MatchString(layer) {
			if n.LayerAlpha == nil {
				n.LayerAlpha = map[string]float64{}
			}
			known[layer] = func(text string) error {
				var alpha float64
				err := number(&alpha, stableIndex)(text)
				n.LayerAlpha[layer] = alpha
				return err
			}
		}
	}
	return p.read(known, "alpha", "sigma")
}
