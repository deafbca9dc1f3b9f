package ops

// The three ops of batch normalisation see a tensor as rows of channels, which are its last axis.
// The derivatives of each are made of the others.

func channelsOf(x *Node) int { return x.Shape()[x.Dims()-1] }

// halves returns the two rows of a [2, channels] tensor.
func halves(pair *Node) (first, second *Node) {
	channels := channelsOf(pair)
	return Reshape(Slice(pair, 0, 0, 1), channels), Reshape(Slice(pair, 0, 1, 2), channels)
}

// MomentsOp gives [2, channels]: each channel's mean over the rows, and its mean squared deviation from that.
type MomentsOp struct{}

// Moments returns each channel's mean and its variance, without Bessel's correction.
func Moments(x *Node) (mean, variance *Node) {
	return halves(apply(MomentsOp{}, []int{2, channelsOf(x)}, x))
}

func (MomentsOp) eval(out []float64, in [][]float64) {
	channels := len(out) / 2
	mean, variance, rows := out[:channels], out[channels:], float64(len(in[0])/channels)
	for i, x := range in[0] {
		mean[i%channels] += x / rows
	}
	for i, x := range in[0] {
		d := x - mean[i%channels]
		variance[i%channels] += d * d / rows
	}
}

// ∂mean/∂x = 1/rows, and ∂variance/∂x = 2(x − mean)/rows.
func (MomentsOp) derive(_ int, in []*Node, out, g *Node) *Node {
	mean, _ := halves(out)
	byMean, byVariance := halves(Scale(g, float64(channelsOf(g))/float64(Size(in[0].Shape()))))
	return Normalise(in[0], mean, Scale(byVariance, 2), byMean)
}

// NormaliseOp gives (x − centre)·gain + shift. The last three inputs have one number for each channel.
type NormaliseOp struct{}

// Normalise returns (x − centre)·gain + shift. Subtracting first keeps it accurate where x is far from 0.
func Normalise(x, centre, gain, shift *Node) *Node {
	for _, n := range []*Node{centre, gain, shift} {
		if n.Dims() != 1 || !endsWith(x.Shape(), n.Shape()) {
			fail("shape %v is not the last axis of shape %v", n.Shape(), x.Shape())
		}
	}
	return apply(NormaliseOp{}, x.Shape(), x, centre, gain, shift)
}

func (NormaliseOp) eval(out []float64, in [][]float64) {
	for i, x := range in[0] {
		c := i % len(in[1])
		out[i] = (x-in[1][c])*in[2][c] + in[3][c]
	}
}

func (NormaliseOp) derive(i int, in []*Node, _, g *Node) *Node {
	x, centre, gain := in[0], in[1], in[2]
	if i == 0 {
		return Mul(g, gain)
	}
	sum, dot := halves(apply(CentredSums{}, []int{2, channelsOf(x)}, g, x, centre))
	switch i {
	case 1:
		return Scale(Mul(sum, gain), -1)
	case 2:
		return dot
	}
	return sum
}

// CentredSums takes g, x and centre, and gives [2, channels]: Σ g and Σ g·(x − centre) over the rows.
// Those are NormaliseOp's gradients by its shift and its gain.
type CentredSums struct{}

func (CentredSums) eval(out []float64, in [][]float64) {
	channels := len(out) / 2
	for i, g := range in[0] {
		c := i % channels
		out[c] += g
		out[channels+c] += g * (in[1][i] - in[2][c])
	}
}

func (CentredSums) derive(i int, in []*Node, out, g *Node) *Node {
	bySum, byDot := halves(g)
	switch i {
	case 0:
		return Normalise(in[1], in[2], byDot, bySum)
	case 1:
		return Mul(in[0], byDot)
	}
	sum, _ := halves(out)
	return Scale(Mul(sum, byDot), -1)
}
