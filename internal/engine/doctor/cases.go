package doctor

import (
	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/random"
)

// An opCase is one instruction, with the numbers that its buffers start with.
type opCase struct {
	name    string
	op      func(rows, clock words) any
	in, out [][]float32
}

type words = backend.Buffer[uint32]

// The sizes are those of a small CNN's second block.
const (
	batch, side, channels, filters = 16, 14, 32, 64
	classes, sourceRows            = 10, 40

	pixels = batch * side * side
	large  = pixels * channels
	pooled = large / 4
)

// A maker draws the numbers of cases.
type maker struct{ source random.Source }

func (m *maker) between(n int, low, high float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(low + (high-low)*m.source.Float64())
	}
	return x
}

func (m *maker) signed(n int) []float32   { return m.between(n, -2, 2) }
func (m *maker) positive(n int) []float32 { return m.between(n, 0.1, 3) }

// whole draws from 0 … below−1, and so makes ties.
func (m *maker) whole(n, below int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(m.source.IntN(below))
	}
	return x
}

// outputs draws what the outputs of some lengths hold before an op runs.
func (m *maker) outputs(lengths ...int) (all [][]float32) {
	for _, n := range lengths {
		all = append(all, m.signed(n))
	}
	return all
}

func (m *maker) of(name string, op any, out int, in ...[]float32) opCase {
	return opCase{name: name, op: func(_, _ words) any { return op }, out: m.outputs(out), in: in}
}

func (m *maker) elementwise() []opCase {
	x, y, positive := m.signed(large), m.signed(large), m.positive(large)
	unary := func(name string, f kernel.Func, x []float32) opCase {
		return m.of(name, ops.Unary{Func: f, K: [2]float64{-1.5, 0.25}}, large, x)
	}
	return []opCase{
		m.of("fill", ops.Fill{Value: 0.3}, large),
		unary("copy", kernel.Copy, x), unary("affine", kernel.Affine, x), unary("exp", kernel.Exp, x),
		unary("log", kernel.Log, positive), unary("rsqrt", kernel.Rsqrt, positive), unary("sigmoid", kernel.Sigmoid, x),
		unary("tanh", kernel.Tanh, x), unary("normal CDF", kernel.NormalCDF, x),
		m.of("add", ops.Binary{Func: kernel.Add}, large, x, y),
		m.of("subtract", ops.Binary{Func: kernel.Sub}, large, x, y),
		m.of("multiply by a row", ops.Binary{Func: kernel.Mul}, large, x, m.signed(channels)),
		m.of("divide", ops.Binary{Func: kernel.Div}, large, x, positive),
		m.of("leaky ReLU", ops.ReLUOp{Slope: 0.1}, large, x),
		m.of("gate", ops.Gate{Slope: 0.1}, large, x, m.whole(large, 2)),
		m.of("blend", backend.Blend{Weight: 0.1}, large, x),
	}
}

func (m *maker) axes() []opCase {
	x, middle := m.signed(large), ops.Span{Outer: batch, N: side * side, Inner: channels}
	cut := ops.SliceOp{Span: middle, From: 7, Len: side * side / 4}
	return []opCase{
		m.of("sum of rows", ops.Sum{Span: ops.Span{Outer: 1, N: pixels, Inner: channels}}, channels, x),
		m.of("sum of columns", ops.Sum{Span: ops.Span{Outer: batch, N: large / batch, Inner: 1}}, batch, x),
		m.of("repeat", ops.Repeat{Span: middle}, large, m.signed(batch*channels)),
		m.of("cut", cut, pooled, x),
		m.of("pad", ops.Pad(cut), large, m.signed(pooled)),
		m.of("log-softmax", ops.LogSoftmaxOp{Cols: channels}, large, m.between(large, -60, 60)),
		m.of("0-1 loss", backend.Mistakes{}, pixels, m.whole(large, 5), m.whole(large, 2)),
	}
}

func (m *maker) products() []opCase {
	const rows, in, out = 128, 784, 200
	x, w, y := m.signed(rows*in), m.signed(in*out), m.signed(rows*out)
	dense := backend.FusedMatMul{MatMulOp: ops.MatMulOp{M: rows, N: out, K: in}, ReLU: true}

	f := ops.Filters{Window: ops.Window{N: batch, H: side, W: side, C: channels, KH: 3, KW: 3, Stride: 1, Pad: 1, OH: side, OW: side}, F: filters}
	images, weights, maps := m.signed(large), m.signed(9*channels*filters), m.signed(pixels*filters)
	return []opCase{
		m.of("product, bias and ReLU", dense, rows*out, x, w, m.signed(out)),
		m.of("product, by the input", ops.MatMulOp{M: rows, N: in, K: out, TransB: true}, rows*in, y, w),
		m.of("product, by the weight", ops.MatMulOp{M: in, N: out, K: rows, TransA: true}, in*out, x, y),
		m.of("convolution", ops.Conv{Filters: f}, len(maps), images, weights),
		m.of("convolution, bias and ReLU", backend.ConvReLU{Filters: f}, len(maps), images, weights, m.signed(filters)),
		m.of("convolution, by the input", ops.ConvGradInput{Filters: f}, large, maps, weights),
		m.of("convolution, by the weight", ops.ConvGradWeight{Filters: f}, len(weights), images, maps),
		m.of("convolution, sparse, by the input", backend.SparseConvGradInput{Filters: f}, large, m.whole(len(maps), 2), weights),
		m.of("convolution, sparse, by the weight", backend.SparseConvGradWeight{Filters: f}, len(weights), images, m.whole(len(maps), 2)),
	}
}

func (m *maker) pools() []opCase {
	w := ops.Window{N: batch, H: side, W: side, C: channels, KH: 2, KW: 2, Stride: 2, OH: side / 2, OW: side / 2}
	x, y, taps := m.signed(large), m.signed(pooled), m.whole(pooled, w.Taps())
	chain := m.of("ReLU and max-pool, chained", backend.Chain{Links: []backend.Link{
		{Op: ops.ReLUOp{}, Inputs: 1}, {Op: ops.PoolMax{Window: w}, Inputs: 1},
	}}, large, x, m.signed(large))
	chain.out = m.outputs(large, pooled)
	return []opCase{
		chain,
		m.of("max-pool", ops.PoolMax{Window: w}, pooled, x),
		m.of("max-pool, its index", ops.PoolIndex{Window: w}, pooled, m.whole(large, 3), m.whole(pooled, 3)),
		m.of("max-pool, spreading", ops.PoolSpread{Window: w}, large, y, taps),
		m.of("max-pool, picking", ops.PoolPick{Window: w}, pooled, x, taps),
		m.of("sum-pool", ops.PoolSum{Window: w}, pooled, x),
		m.of("sum-pool, sharing", ops.PoolShare{Window: w}, large, y),
	}
}

func (m *maker) scans() []opCase {
	forwards := ops.Scan{Rows: batch, Steps: side * side, States: channels / 2}
	backwards := forwards
	backwards.Adjoint = true
	drive, poles, phases := m.signed(large), m.between(channels, -0.7, 0.7), m.between(pixels, -100, 100)
	return []opCase{
		m.of("scan", forwards, large, drive, poles), m.of("scan, backwards", backwards, large, drive, poles),
		m.of("sine", ops.Unary{Func: kernel.Sin}, pixels, phases), m.of("cosine", ops.Unary{Func: kernel.Cos}, pixels, phases),
	}
}

func (m *maker) updates() []opCase {
	k := backend.Rule{Rate: 0.1, Decay: 0.01, M: 0.9, V: 0.05, Epsilon: 1e-3, First: 0.95, Second: 0.8}.Coefficients()
	k[kernel.KClip] = 0.7
	gradient, first, second := m.signed(large), m.signed(large), m.positive(large)
	return []opCase{
		m.of("clipping", backend.ClipFactor{Norm: 2}, 1, gradient),
		m.of("SGD", backend.Update{Rule: kernel.Descend}, large, k[:], gradient),
		m.of("momentum", backend.Update{Rule: kernel.Momentum}, large, k[:], gradient, first),
		m.of("Adam", backend.Update{Rule: kernel.Adam}, large, k[:], gradient, first, second),
		m.of("RMSProp", backend.Update{Rule: kernel.RMSProp}, large, k[:], gradient, first, second),
	}
}

// A table is a backend.Source.
type table struct{ inputs, targets [][]float32 }

func (t *table) Len() int                      { return len(t.inputs) }
func (t *table) Input(row int, dst []float32)  { copy(dst, t.inputs[row]) }
func (t *table) Target(row int, dst []float32) { copy(dst, t.targets[row]) }

func (m *maker) draws() []opCase {
	const h, w, c, targets = 32, 28, 3, 2
	labelled, numbered := new(table), new(table)
	for range sourceRows {
		labelled.inputs, labelled.targets = append(labelled.inputs, m.signed(h*w*c)), append(labelled.targets, m.whole(1, classes))
		numbered.inputs, numbered.targets = labelled.inputs, append(numbered.targets, m.signed(targets))
	}
	draw := func(purpose string, clock words) backend.Draw {
		return backend.Draw{Stream: random.New(1<<40+7, purpose), Clock: clock}
	}
	noise := func(name string, stable bool, law ...float32) opCase {
		return opCase{name: name, out: m.outputs(large), in: [][]float32{law}, op: func(_, clock words) any {
			return backend.AddNoise{Stable: stable, Draws: [2]backend.Draw{draw("angle", clock), draw("radius", clock)}, First: 5}
		}}
	}
	return []opCase{
		{name: "images, shifted and flipped", out: m.outputs(batch * h * w * c), op: func(rows, clock words) any {
			return backend.GatherInputs{Source: labelled, Rows: rows, H: h, W: w, C: c, Crop: 4, Flip: true, Draw: draw("augment", clock)}
		}},
		{name: "classes", out: m.outputs(batch * classes), op: func(rows, _ words) any {
			return backend.GatherTargets{Source: labelled, Rows: rows, Classify: true}
		}},
		{name: "targets", out: m.outputs(batch * targets), op: func(rows, _ words) any { return backend.GatherTargets{Source: numbered, Rows: rows} }},
		{name: "dropout", out: m.outputs(large), op: func(_, clock words) any { return backend.DropMask{P: 0.3, Draw: draw("dropout", clock)} }},
		noise("Gaussian noise", false, 0.7, 0), noise("stable noise, α = 1.5", true, -0.5, 1.5), noise("stable noise, α = 0.8", true, -0.5, 0.8),
	}
}
