package systems

import (
	"slices"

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
	// If GLU is set, g(y) = v ⊙ sigmoid(Wv), where v = GELU(y) and W is the weight of the one
	// Mixing, which has no bias. Otherwise g is the MLP of the Mixing's layers, with the
	// Activation after each but the last; with no layers it is the identity.
	GLU        bool
	Mixing     []Affine
	Activation measures.Layer // its Kind and Slope; ReLU unless the model was told otherwise
	Skip       float64        // α, which may be 0 or negative
}

// StackOf returns a network as a Stack. Dropout, which does nothing in evaluation, is passed
// over; batch normalisation and anything else is declined.
func StackOf(s measures.Setup, weights []measures.Tensor) (Stack, error) {
	if _, err := Diagonals(s, nil); err != nil {
		return Stack{}, err
	}
	r := reader{weights: weights, rest: slices.DeleteFunc(slices.Clone(s.Layers), kind(measures.Dropout))}
	if i := slices.IndexFunc(r.rest, kind(measures.BatchNorm)); i >= 0 {
		return Stack{}, measures.NotApplicable("the bound does not cover normalisation, and the network has %s", r.rest[i].Name)
	}
	var stack Stack
	if r.need(is[nn.Unroll]) {
		stack.Steps = r.last.Shape[0]
	}
	r.need(is[nn.StepDense])
	stack.Encoder = r.linear()
	for input := r.last.Name; r.take(isDiagonal); input = r.last.Name {
		stack.Blocks = append(stack.Blocks, r.block(input))
	}
	r.need(is[nn.StepMean])
	r.need(kind(measures.Dense))
	if stack.Decoder = r.linear(); len(r.rest) > 0 {
		r.decline()
	}
	return stack, r.err
}

func kind(k measures.LayerKind) func(measures.Layer) bool {
	return func(l measures.Layer) bool { return l.Kind == k }
}

// A reader takes layers off a list, until its first error.
type reader struct {
	weights []measures.Tensor
	last    measures.Layer
	rest    []measures.Layer
	err     error
}

// take moves on to the next layer, if it is wanted.
func (r *reader) take(wanted func(measures.Layer) bool) bool {
	if r.err != nil || len(r.rest) == 0 || !wanted(r.rest[0]) {
		return false
	}
	r.last, r.rest = r.rest[0], r.rest[1:]
	return true
}

func (r *reader) need(wanted func(measures.Layer) bool) bool {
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

// block reads on from a state-space layer, whose input is the output of the layer named.
func (r *reader) block(input string) (b Block) {
	b.System, r.err = diagonalOf(r.last, r.weights)
	if b.GLU = r.take(kind(measures.GELU)); b.GLU {
		r.need(is[nn.GLU])
		b.Mixing = []Affine{r.affine()}
	} else if r.take(is[nn.StepDense]) {
		b.Mixing = []Affine{r.affine()}
		for r.take(func(l measures.Layer) bool {
			return l.Kind.IsActivation() && (len(b.Mixing) == 1 || l.Kind == b.Activation.Kind && l.Slope == b.Activation.Slope)
		}) {
			b.Activation = r.last
			r.need(is[nn.StepDense])
			b.Mixing = append(b.Mixing, r.affine())
		}
	}
	from := func(k measures.LayerKind, name string) func(measures.Layer) bool {
		return func(l measures.Layer) bool { return l.Kind == k && l.From == name }
	}
	if body := r.last.Name; r.take(from(measures.Add, input)) {
		b.Skip = 1
	} else if r.take(from(measures.Other, input)) && r.need(is[nn.Scale]) {
		b.Skip = r.last.Options.(nn.Scale).By
		r.need(from(measures.Add, body))
	}
	return b
}
