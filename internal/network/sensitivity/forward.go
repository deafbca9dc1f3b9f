package sensitivity

import (
	"context"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/parallel"
)

// A neuron is the linear piece on which one output of a block lies for one row.
type neuron struct {
	gain float64 // ∂(the block's output)/∂(the dense layer's output)
	// scaling is Σ (∂gain/∂γ)² over the scales γ of the block's batch
	// normalisations: through it, they too contribute to S.
	scaling float64
}

func (u neuron) active() bool { return u.gain != 0 || u.scaling != 0 }

func (u neuron) times(factor float64) neuron {
	return neuron{u.gain * factor, u.scaling * factor * factor}
}

// respond takes output i of the dense layer, before its bias, through the block.
func (b *block) respond(i int, z float64) (float64, neuron) {
	if b.bias != nil {
		z += b.bias[i]
	}
	u := neuron{gain: 1}
	for k := range b.after {
		if l := &b.after[k]; l.Normalisation != nil {
			n := &l.Norm
			byScale := u.gain / n.StdDev[i]
			z = n.Scale[i]*(z-n.Mean[i])/n.StdDev[i] + n.Shift[i]
			u = u.times(n.Scale[i] / n.StdDev[i])
			if !n.FixedScale {
				u.scaling += byScale * byScale
			}
		} else {
			piece := l.Function.Pieces[l.Function.PieceOf(z)]
			z = piece.Slope*z + piece.Intercept
			u = u.times(piece.Slope)
		}
	}
	return z, u
}

// A pass holds what the forward pass finds for a batch of rows.
type pass struct {
	multipliers []kernel.Multiplier[float64] // one for each thread that shares its products
	outputs     []matrix                     // for each block, [rows, out]
	neurons     [][]neuron                   // for each block, row after row
}

func newPass(n network, threads int) pass {
	return pass{multipliers: make([]kernel.Multiplier[float64], threads), outputs: make([]matrix, len(n)), neurons: make([][]neuron, len(n))}
}

func (p *pass) forward(n network, inputs matrix) {
	for l := range n {
		b, z := &n[l], &p.outputs[l]
		p.product(z, inputs, b.weight.T())
		p.neurons[l] = resized(p.neurons[l], len(z.Data))
		for k := range z.Data {
			z.Data[k], p.neurons[l][k] = b.respond(k%z.Cols, z.Data[k])
		}
		inputs = *z
	}
}

// neuronsOf returns the neurons of block l for one row of the batch.
func (p *pass) neuronsOf(l, row int) []neuron {
	width := p.outputs[l].Cols
	return p.neurons[l][row*width:][:width]
}

// product sets c to a·b, reusing its memory.
func (p *pass) product(c *matrix, a, b matrix) {
	reshape(c, a.Rows, b.Cols)
	threads := len(p.multipliers)
	if threads == 1 {
		p.multipliers[0].Mul(*c, a, b)
		return
	}
	_ = parallel.For(context.Background(), threads, threads, func(_, part int) { // which is never cancelled
		from, to := parallel.Share(a.Rows, 1, part, threads)
		if from < to {
			p.multipliers[part].Mul(c.Slice(from, to, 0, c.Cols), a.Slice(from, to, 0, a.Cols), b)
		}
	})
}

// reshape makes m a row-major matrix of any contents, reusing its memory.
func reshape(m *matrix, rows, cols int) {
	n := rows * cols
	if cap(m.Data) < n {
		m.Data = nil                          // so that it is reclaimed first
		m.Data = limit.Make[float64](n + n/8) // the next row may have a few more active neurons
	}
	*m = kernel.RowMajor(m.Data[:n], rows, cols)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func rowOf(m matrix, i int) []float64 { return m.Data[i*m.RowStride:][:m.Cols] }
