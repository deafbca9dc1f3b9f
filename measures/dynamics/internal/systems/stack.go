package systems

import (
	"reflect"
	"slices"

	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// A Stack is a whole network of the form that Rácz et al. 2024 bound: the Encoder at each
// step, the Blocks in turn, the mean over the steps, and the Decoder. Neither of those two
// has a bias. The sequence is a row of the data in another order, so it has the row's ℓ2 norm.
type Stack struct {
	Encoder, Decoder Affine
	Blocks           []Block
	Steps            int
}

// A Block computes g(System(u)) + Skip·u, where g acts on each step alone.
type Block struct {
	System Diagonal
	// If GLU is set, g(y) = v ⊙ sigmoid(Wv). There v = Activation(y), which is GELU, and W is the
	// weight of the one Mixing, which has no bias. Otherwise g is the MLP of the Mixing's layers,
	// with the Activation after each but the last; with no layers it is the identity.
	GLU        bool
	Mixing     []Affine
	Activation kind.Activation // it has a MaxSlope
	Skip       float64         // α, which may be 0 or negative
}

// StackOf returns a network as a Stack. Dropout, which does nothing in evaluation, is
// skipped; batch normalisation and anything else is declined.
func StackOf(s measures.Setup, weights []measures.Tensor) (Stack, error) {
	if _, err := Diagonals(s, nil); err != nil {
		return Stack{}, err
	}
	r := reader{weights: weights, rest: layers.Of(s).Without(layers.Layer.IsIdentity)}
	if err := r.rest.Require(func(l layers.Layer) bool { return !l.IsNormalisation() },
		"the bound does not cover normalisation, and the network has %s"); err != nil {
		return Stack{}, err
	}
	var stack Stack
	if r.need(is[nn.Unroll]) {
		stack.Steps = r.last.Shape[0]
	}
	r.need(is[nn.StepDense])
	stack.Encoder = r.linear()
	for input := r.last.Index; r.take(isDiagonal); input = r.last.Index {
		stack.Blocks = append(stack.Blocks, r.block(input))
	}
	r.need(is[nn.StepMean])
	r.need(layers.Layer.Dense)
	stack.Decoder = r.linear()
	if len(r.rest) > 0 {
		r.decline()
	}
	return stack, r.err
}

// A reader takes layers off a list, until its first error.
type reader struct {
	weights []measures.Tensor
	last    layers.Layer
	rest    layers.Graph
	err     error
}

// take moves on to the next layer, if that is wanted and reads the one before it.
func (r *reader) take(wanted func(layers.Layer) bool) bool {
	return len(r.rest) > 0 && r.rest[0].Chained() && r.takeFrom(wanted, r.rest[0].From...)
}

// takeFrom moves on to the next layer, if that is wanted and reads the layers with the given indices.
func (r *reader) takeFrom(wanted func(layers.Layer) bool, from ...int) bool {
	if r.err != nil || len(r.rest) == 0 || !wanted(r.rest[0]) || !slices.Equal(r.rest[0].From, from) {
		return false
	}
	r.last, r.rest = r.rest[0], r.rest[1:]
	return true
}

func (r *reader) need(wanted func(layers.Layer) bool) bool {
	if !r.take(wanted) {
		r.decline()
	}
	return r.err == nil
}

func (r *reader) decline() {
	place := "its end"
	if len(r.rest) > 0 {
		place = r.rest[0].Name
	}
	if r.err == nil {
		r.err = measures.NotApplicable("the bound is for an encoder, blocks g(SSM(u)) + α·u, a mean and a decoder; the network departs from that at %s", place)
	}
}

func (r *reader) affine() (a Affine) {
	if r.err == nil {
		a, r.err = affineOf(r.last, r.weights)
	}
	return a
}

// linear is affine for a layer that may have no bias.
func (r *reader) linear() Affine {
	step, _ := r.last.Options.(nn.StepDense)
	dense, _ := r.last.Options.(nn.Dense)
	if r.err == nil && !step.NoBias && !dense.NoBias {
		r.err = measures.NotApplicable("the bound is for a linear encoder and decoder, and %s has a bias", r.last.Name)
	}
	return r.affine()
}

// block reads on from a state-space layer, which reads the layer with the given index.
func (r *reader) block(input int) (b Block) {
	b.System, r.err = diagonalOf(r.last, r.weights)
	if r.take(func(l layers.Layer) bool { return l.Kind == measures.GELU }) {
		b.GLU = true
		b.Activation = r.last.Function
		r.need(is[nn.GLU])
		b.Mixing = []Affine{r.affine()}
	} else if r.take(is[nn.StepDense]) {
		b.Mixing = []Affine{r.affine()}
		var options any // of the first activation, which the others must share
		for r.take(func(l layers.Layer) bool {
			return l.Function.MaxSlope > 0 && (options == nil || reflect.DeepEqual(l.Options, options))
		}) {
			options, b.Activation = r.last.Options, r.last.Function
			r.need(is[nn.StepDense])
			b.Mixing = append(b.Mixing, r.affine())
		}
	}
	body := r.last.Index
	isSum := func(l layers.Layer) bool { return l.Sum }
	if r.takeFrom(isSum, body, input) {
		b.Skip = 1
	} else if r.takeFrom(is[nn.Scale], input) {
		b.Skip = r.last.Options.(nn.Scale).By
		if !r.takeFrom(isSum, body, r.last.Index) {
			r.decline()
		}
	}
	return b
}
