package nn

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network/kind"
)

// Dropout zeroes each value with probability P in training, and divides the rest
// by 1 − P. In evaluation it does nothing.
type Dropout struct{ P float64 }

var dropoutKind = kind.Define("dropout", kind.Properties{Identity: true})

// Build implements Layer.
func (d Dropout) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.layer(dropoutKind, kind.Settings{Options: d}, x, func(string) (*gorgonia.Node, error) {
		if !(d.P >= 0 && d.P < 1) {
			return nil, fmt.Errorf("the probability must be at least 0 and below 1, not %v", d.P)
		}
		if !b.Training() || d.P == 0 {
			return x, nil
		}
		return ops.Mul(x, b.trace().Mask(x.Shape(), d.P)), nil
	})
}
