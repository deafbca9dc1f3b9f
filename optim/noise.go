package optim

import (
	"cmp"
	"errors"
	"fmt"
)

// Noise is added to every parameter after each update. With η the step's rate,
// it is
//
//	Langevin·√η·N(0, I) + Stable·η^(1/α)·ξ,
//
// where ξ has the characteristic function exp(−|u|^α). At α = 2, ξ is N(0, 2I).
type Noise struct {
	Langevin float64 // σ of the Gaussian part
	Stable   float64 // σ of the α-stable part
	Alpha    float64 // its index, in (0, 2]

	// Isotropic makes ξ invariant under rotation, with |u| the Euclidean norm. Layers whose α differ are
	// then independent of each other. Without it, every coordinate is independent.
	Isotropic bool
	// LayerAlpha gives the named layers, such as "fc1", an α of their own.
	LayerAlpha map[string]float64
	// AlphaAt, if set, gives a layer's α for update number step instead. theta holds
	// the parameters before that update, as for a measure. It must depend on nothing
	// else, as a step may be replayed.
	AlphaAt func(step int, layer string, theta []float32) float64
}

// Check reports options that make no sense.
func (n Noise) Check() error {
	if err := cmp.Or(notNegative("Gaussian noise's sigma", n.Langevin), notNegative("stable noise's sigma", n.Stable)); err != nil {
		return err
	}
	if n.Stable > 0 && n.Alpha == 0 && n.AlphaAt == nil {
		return errors.New("stable noise needs an alpha in (0, 2]")
	}
	if !(n.Alpha >= 0 && n.Alpha <= 2) {
		return fmt.Errorf("the noise's alpha must lie in (0, 2], not %v", n.Alpha)
	}
	for layer, alpha := range n.LayerAlpha {
		if !(alpha > 0 && alpha <= 2) {
			return fmt.Errorf("the noise's alpha for %s must lie in (0, 2], not %v", layer, alpha)
		}
	}
	return nil
}
