package layers

import "github.com/gengap/gengap/nn"

// CheckFeedForward declines a network unless each layer is Known, or is a part of a transformer or of a gated
// block. That is enough for a measure that only has to know where the weights and the activations are.
func (g Graph) CheckFeedForward() error {
	return g.Require(Layer.FeedForward, "it needs to know where a network's weight layers are, and cannot tell within %s")
}

// FeedForward reports whether the layer is a ready one that has no state and uses no solver.
func (l Layer) FeedForward() bool {
	switch l.Options.(type) {
	case nn.Positions, nn.Unroll, nn.StepMean, nn.Scale:
		return true
	}
	return l.Known() || l.Modulates() || l.Weighted()
}

// Modulates reports whether the layer scales its input by numbers that depend on the row. It has no matrix or
// filters, so a measure that takes each of those on its own can leave it out.
func (l Layer) Modulates() bool {
	switch l.Options.(type) {
	case nn.LayerNorm, nn.GroupNorm:
		return true
	}
	return l.Product
}

// Weighted reports whether the layer has trained matrices or filters, whether or not they make an Operator.
func (l Layer) Weighted() bool {
	switch l.Options.(type) {
	case nn.Attention, nn.StepDense, nn.Embedding:
		return true
	}
	return l.Trained()
}
