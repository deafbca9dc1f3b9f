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
	case nn.LayerNorm, nn.GroupNorm, nn.Positions, nn.Unroll, nn.StepMean, nn.Scale:
		return true
	}
	return l.Known() || l.Product || l.Weighted()
}

// Weighted reports whether the layer has trained matrices or filters, whether or not they make an Operator.
func (l Layer) Weighted() bool {
	switch l.Options.(type) {
	case nn.Attention, nn.StepDense, nn.Embedding:
		return true
	}
	return l.Trained()
}
