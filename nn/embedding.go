package nn

import (
	"errors"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
)

// Embedding makes a sequence of a row of tokens, with a learnt vector for each token. The data says how
// many tokens there are (data.Options.Tokens), and the layer must read the network's input itself.
type Embedding struct {
	Out int // the features at each step
}

// Build implements Layer.
func (e Embedding) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.opaque("embed", e, x, func(name string) (*gorgonia.Node, error) {
		switch t := b.trace(); {
		case t.Tokens() == 0:
			return nil, errors.New("it takes tokens, and the data does not say that its inputs are tokens")
		case !t.IsInput(x):
			return nil, errors.New("it takes tokens, so no layer can come before it")
		default:
			return ops.Lookup(b.vectors(name, t.Tokens(), e.Out), x), nil
		}
	})
}

// Positions adds to each step of a sequence a learnt vector of that step's own.
type Positions struct{}

// Build implements Layer.
func (p Positions) Build(b *Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	return b.sequential("pos", p, x, func(name string) (*gorgonia.Node, error) {
		return ops.Add(x, b.vectors(name, x.Shape()[1], x.Shape()[2])), nil
	})
}

// vectors returns the weight of a layer that looks its rows up. As in PyTorch it starts standard
// normal, whatever the run's scheme.
func (b *Builder) vectors(layer string, count, width int) *gorgonia.Node {
	normal := func(_ int, source *random.Source) float64 { return source.Normal() }
	return b.trace().Param(network.Entry{Name: layer + ".weight", Shape: []int{count, width}, Draw: normal}, count, width)
}
