package network

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A Start says how a network's first weights are made. The fields are as in gengap.Init.
type Start struct {
	Scheme           string
	Scale            float64
	Identity, Whiten bool
}

// Inputs are rows in PyTorch's order.
type Inputs interface {
	Len() int
	Input(i int, dst []float32)
}

// The numbers of a whitening start, of which the first two are those of Jordan 2024.
const (
	whiteningRows    = 5000 // the most that are read
	whiteningEpsilon = 5e-4 // is added to each eigenvalue
	whiteningInputs  = 1024 // the most in a patch, since the eigenvectors take cubic time
)

// Initial returns the starting weights and statistics. Only a whitening start reads the rows.
func (n *Network) Initial(s Start, seed uint64, rows Inputs) (v Values, err error) {
	if err := n.CheckStart(s); err != nil {
		return v, err
	}
	if v.Weights, err = n.Params.Initial(s.Scheme, s.Scale, seed); err != nil {
		return v, err
	}
	if s.Identity || s.Whiten {
		torch := n.Params.ToTorch(v.Weights)
		for _, e := range n.identityWeights(s) {
			setIdentity(e.Of(torch), e)
		}
		if e, _ := n.whiteningWeight(); s.Whiten {
			if err := setWhitening(e.Of(torch), secondMoments(rows, n.Input, e)); err != nil {
				return v, err
			}
		}
		n.Params.CopyFromTorch(v.Weights, torch)
	}
	v.Statistics, err = n.Statistics.Initial(s.Scheme, s.Scale, seed)
	return v, err
}

// CheckStart refuses a start that the network has no layer for.
func (n *Network) CheckStart(s Start) error {
	if _, err := n.whiteningWeight(); s.Whiten && err != nil {
		return fmt.Errorf("a whitening start %w", err)
	}
	if s.Identity && len(n.identityWeights(s)) == 0 {
		return errors.New("an identity start needs a hidden layer with at least as many outputs as inputs: a convolution of odd size, or a dense layer")
	}
	return nil
}

// weights returns the weight of each dense and convolutional layer, with that layer.
func (n *Network) weights() (weights []Entry, layers []Layer) {
	for _, l := range n.Layers {
		if i := n.Params.Index(l.Name + ".weight"); l.Is().Trained() && i >= 0 {
			weights = append(weights, n.Params[i])
			layers = append(layers, l)
		}
	}
	return weights, layers
}

// hiddenWeights is weights without the head.
func (n *Network) hiddenWeights() ([]Entry, []Layer) {
	weights, layers := n.weights()
	hidden := max(0, len(layers)-1)
	return weights[:hidden], layers[:hidden]
}

// Head returns the weight of the last dense or convolutional layer, if that has one unit for each
// output. Otherwise it returns the zero Entry.
func (n *Network) Head() Entry {
	if weights, _ := n.weights(); len(weights) > 0 && weights[len(weights)-1].Out == n.Outputs {
		return weights[len(weights)-1]
	}
	return Entry{}
}

// whiteningWeight returns the weight that a whitening start sets. The error continues a sentence.
func (n *Network) whiteningWeight() (Entry, error) {
	weights, layers := n.hiddenWeights()
	switch {
	case len(layers) == 0 || layers[0].Inputs[0] != InputName:
		return Entry{}, errors.New("needs a network that begins with a hidden dense or convolutional layer")
	case weights[0].Out < 2:
		return Entry{}, fmt.Errorf("needs at least 2 outputs in %s", layers[0].Name)
	case weights[0].FanIn > whiteningInputs:
		return Entry{}, fmt.Errorf("takes at most %d inputs to a unit, and %s has %d", whiteningInputs, layers[0].Name, weights[0].FanIn)
	case layers[0].Is().Convolution() && (layers[0].Size == 0 || grouped(layers[0])):
		return Entry{}, fmt.Errorf("needs square filters in %s, with even strides and padding, and no dilation or groups", layers[0].Name)
	case layers[0].Is().Convolution() && layers[0].Size > min(n.Input[1], n.Input[2]):
		return Entry{}, fmt.Errorf("needs images that are as large as the filters of %s", layers[0].Name)
	}
	return weights[0], nil
}

// grouped reports whether a layer is a convolution whose filters do not read every channel.
func grouped(l Layer) bool {
	if !l.Is().Convolution() {
		return false
	}
	_, groups := l.Is().Linear.Filters(l.Settings, nil)
	return groups > 1
}

// identityWeights returns the weights that an identity start sets.
func (n *Network) identityWeights(s Start) (chosen []Entry) {
	weights, layers := n.hiddenWeights()
	for i, e := range weights {
		centred := e.Taps == 1 || layers[i].Is().Convolution() && layers[i].Size%2 == 1
		if s.Identity && centred && !grouped(layers[i]) && e.Out >= e.In && (i > 0 || !s.Whiten) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// setIdentity makes each of a weight's first In filters copy one channel.
func setIdentity(weight []float32, e Entry) {
	clear(weight[:e.In*e.In*e.Taps])
	for c := range e.In {
		weight[(c*e.In+c)*e.Taps+e.Taps/2] = 1
	}
}

// secondMoments returns the mean of ppᵀ over the patches p that a weight's filters see in evenly
// spaced rows, at stride 1 and without padding. A dense layer's one patch is the whole row.
func secondMoments(rows Inputs, shape []int, e Entry) *mat.SymDense {
	corners, offsets := patchIndices(shape, e)
	size, count := len(offsets), min(rows.Len(), whiteningRows)
	// Patches are multiplied in blocks, since one row may have too few to keep the kernel busy.
	const block = 256
	input := make([]float32, ops.Size(shape))
	sum := kernel.RowMajor(make([]float64, size*size), size, size)
	var patches []float64
	var multiplier kernel.Multiplier[float64]
	for i := range count {
		rows.Input(int(int64(i)*int64(rows.Len())/int64(count)), input)
		for _, corner := range corners {
			for _, offset := range offsets {
				patches = append(patches, float64(input[corner+offset]))
			}
		}
		if len(patches) >= block*size || i == count-1 {
			p := kernel.RowMajor(patches, len(patches)/size, size)
			multiplier.MulAdd(sum, p.T(), p)
			patches = patches[:0]
		}
	}
	moments := mat.NewSymDense(size, sum.Data)
	moments.ScaleSym(1/float64(count)/float64(len(corners)), moments)
	return moments
}

// patchIndices returns where in a row each patch begins, and how far from there each of its numbers lies.
func patchIndices(shape []int, e Entry) (corners, offsets []int) {
	if len(e.Shape) == 2 {
		for i := range e.FanIn {
			offsets = append(offsets, i)
		}
		return []int{0}, offsets
	}
	height, width, side := shape[1], shape[2], e.Shape[2]
	for y := range height - side + 1 {
		for x := range width - side + 1 {
			corners = append(corners, y*width+x)
		}
	}
	for i := range e.FanIn {
		channel, y, x := i/e.Taps, i%e.Taps/side, i%side
		offsets = append(offsets, (channel*height+y)*width+x)
	}
	return corners, offsets
}

// setWhitening sets the first filters to v/√(λ + ε) for each eigenvector v of the moments, and the next
// to their negatives. If there are too few filters, it takes the largest eigenvalues λ.
func setWhitening(weight []float32, moments *mat.SymDense) error {
	var eigen mat.EigenSym
	if !eigen.Factorize(moments, true) {
		return errors.New("a whitening start found no eigenvectors of the inputs' second moments")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil) // in ascending order
	size := len(values)
	pairs := min(size, len(weight)/size/2)
	for f, value := range values[size-pairs:] {
		for i := range size {
			w := float32(vectors.At(i, size-pairs+f) / math.Sqrt(max(value, 0)+whiteningEpsilon))
			weight[f*size+i], weight[(pairs+f)*size+i] = w, -w
		}
	}
	return nil
}
