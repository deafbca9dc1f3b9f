package sensitivity

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// A worker holds one goroutine's memory. For a row it works on the active
// neurons alone, since the others pass no derivative in either direction.
type worker struct {
	*Evaluator
	pass
	buffer []float32
	inputs []float64
	paths  []path

	current, next matrix    // a Jacobian on the way up, and then gradients on the way down
	activeHalf    matrix    // the half Gram matrix of the first block's active neurons
	squares       []float64 // ‖S‖² for each output, and last for their sum
}

// A path is the active part of one block for one row.
type path struct {
	places []int    // of the active neurons in the block
	pieces []neuron // those neurons
	weight matrix   // from the active neurons below to these; unused in the first block
	// contributions[i] is what neuron i's parameters add to ‖S‖², for each unit of
	// (∂f/∂its output)².
	contributions []float64
}

func newWorker(e *Evaluator, threads int) *worker {
	return &worker{
		Evaluator: e,
		pass:      newPass(e.network, threads),
		buffer:    make([]float32, e.network.features()),
		paths:     make([]path, len(e.network)),
		squares:   make([]float64, e.network.outputs()+1),
	}
}

// load takes rows first … end−1 through the forward pass.
func (w *worker) load(first, end int, input func(row int, buffer []float32) []float32) (err error) {
	w.inputs = w.inputs[:0]
	for row := first; row < end; row++ {
		if w.inputs, err = w.network.appendInput(w.inputs, input(row, w.buffer)); err != nil {
			return err
		}
	}
	w.forward(w.network, kernel.RowMajor(w.inputs, end-first, w.network.features()))
	return nil
}

// norms returns the two norms for one row of the batch.
func (w *worker) norms(row int) (summed, perOutput float64) {
	if !w.findPaths(row) {
		return 0, 0
	}
	w.ascend()
	w.descend()
	outputs := w.network.outputs()
	for _, square := range w.squares[:outputs] {
		perOutput += math.Sqrt(square)
	}
	return math.Sqrt(w.squares[outputs]), perOutput / float64(outputs)
}

// findPaths gathers the active neurons and the weights between them. It reports
// whether every block has any; if one has none, S is 0.
func (w *worker) findPaths(row int) bool {
	for l := range w.paths {
		p := &w.paths[l]
		p.places, p.pieces = p.places[:0], p.pieces[:0]
		for i, u := range w.neuronsOf(l, row) {
			if u.active() {
				p.places = append(p.places, i)
				p.pieces = append(p.pieces, u)
			}
		}
		if len(p.places) == 0 {
			return false
		}
		if l > 0 {
			gather(&p.weight, w.network[l].weight, p.places, w.paths[l-1].places)
		}
	}
	return true
}

func gather(dst *matrix, src matrix, rows, cols []int) {
	reshape(dst, len(rows), len(cols))
	for i, row := range rows {
		pick(rowOf(*dst, i), rowOf(src, row), cols)
	}
}

func pick(dst, src []float64, places []int) {
	dst = dst[:len(places)]
	for j, place := range places {
		dst[j] = src[place]
	}
}

// ascend carries the Jacobian up the network, and sets the contributions. A neuron's
// weights add gain²·‖J‖², J being the Jacobian of the block's input, and its
// scales add scaling·‖z‖², z being the gradient by x of its dense output.
func (w *worker) ascend() {
	below := float64(w.network.features()) // ‖J‖², and J starts as the identity
	for l := range w.paths {
		p := &w.paths[l]
		p.contributions = resized(p.contributions, len(p.pieces))
		w.climb(l, p.contributions)
		above := 0.0
		for i, u := range p.pieces {
			square := p.contributions[i]
			p.contributions[i] = u.gain*u.gain*below + u.scaling*square
			above += u.gain * u.gain * square
			if u.gain != 1 {
				floats.Scale(u.gain, rowOf(w.current, i))
			}
		}
		below = above
	}
}

// climb makes the current matrix the Jacobian of block l's dense outputs, and sets
// the squared length of each of its rows. Where there is a half Gram matrix, the
// Jacobian is by the first block's active dense outputs, and not by x.
func (w *worker) climb(l int, squares []float64) {
	p, wide := &w.paths[l], w.half.Rows > 0
	switch {
	case l == 0 && wide:
		w.gatherHalf(p.places)
		reshape(&w.current, len(squares), 1) // a diagonal matrix, as a column
		for i := range squares {
			w.current.Data[i], squares[i] = 1, 2*rowOf(w.activeHalf, i)[i]
		}
		return
	case l == 0:
		reshape(&w.current, len(p.places), w.network.features())
		for i, place := range p.places {
			copy(rowOf(w.current, i), rowOf(w.network[0].weight, place))
		}
	case l == 1 && wide:
		reshape(&w.next, p.weight.Rows, p.weight.Cols)
		for i := range p.weight.Rows {
			floats.MulTo(rowOf(w.next, i), rowOf(p.weight, i), w.current.Data)
		}
		w.current, w.next = w.next, w.current
	default:
		w.advance(p.weight, w.current)
	}
	other, factor := w.current, 1.0
	if wide {
		other, factor = w.timesHalf(), 2
	}
	for i := range squares {
		squares[i] = max(0, factor*floats.Dot(rowOf(w.current, i), rowOf(other, i)))
	}
}

// halfColumns of the half Gram matrix are multiplied at a time, without the zeros above them.
const halfColumns = 16

// gatherHalf takes what timesHalf reads of the active neurons' half Gram matrix.
func (w *worker) gatherHalf(places []int) {
	reshape(&w.activeHalf, len(places), len(places))
	for i, place := range places {
		pick(rowOf(w.activeHalf, i), rowOf(w.half, place), places[:min(i+halfColumns, len(places))])
	}
}

// timesHalf returns the current matrix times the half Gram matrix.
func (w *worker) timesHalf() matrix {
	rows, n := w.current.Rows, w.current.Cols
	reshape(&w.next, rows, n)
	for j := 0; j < n; j += halfColumns {
		end := min(j+halfColumns, n)
		w.multipliers[0].Mul(w.next.Slice(0, rows, j, end), w.current.Slice(0, rows, j, n), w.activeHalf.Slice(j, n, j, end))
	}
	return w.next
}

// descend carries ∂f/∂(a block's output) down the network, with a row for each
// choice of f, and sums the contributions.
func (w *worker) descend() {
	top, sum := &w.paths[len(w.paths)-1], len(w.squares)-1
	reshape(&w.current, len(w.squares), len(top.places))
	clear(w.current.Data)
	for i, output := range top.places {
		rowOf(w.current, output)[i], rowOf(w.current, sum)[i] = 1, 1
	}
	clear(w.squares)
	for l := len(w.paths) - 1; l >= 0; l-- {
		p := &w.paths[l]
		for f := range w.squares {
			gradient, square := rowOf(w.current, f), 0.0
			for i, g := range gradient {
				square += g * g * p.contributions[i]
				gradient[i] = g * p.pieces[i].gain
			}
			w.squares[f] += square
		}
		if l > 0 {
			w.advance(w.current, p.weight)
		}
	}
}

// advance makes a·b the current matrix, which may be one of the two.
func (w *worker) advance(a, b matrix) {
	w.product(&w.next, a, b)
	w.current, w.next = w.next, w.current
}
