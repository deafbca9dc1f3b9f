package sensitivity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/measures"
)

// mostJacobianFloats bounds the Jacobians of one batch on a device.
const mostJacobianFloats = 1 << 24

// The squares that float32 holds with room to spare for their factors.
const leastSquare, largestSquare = 1e-20, 1e30

// NormsOn is Norms as a plan on a device, in float32. Rows whose squares are near
// the ends of that range are done again on the host.
func (e *Evaluator) NormsOn(ctx context.Context, device backend.Backend[float32], rows measures.Rows, threads int) (summed, perOutput []float64, err error) {
	f := formula{network: e.network, graph: gorgonia.NewGraph(), root: e.root()}
	widest := slices.MaxFunc(e.network, func(a, b block) int { return a.weight.Rows - b.weight.Rows }).weight.Rows
	f.batch = min(rows.Len(), max(1, mostJacobianFloats/(widest*max(f.root.Cols, e.network.outputs()+1))))
	run, err := f.compile(device, rows.From)
	if err != nil {
		return nil, nil, err
	}
	again := measures.Rows{From: rows.From, Index: []int{}}
	var places []int
	index, outputs := make([]uint32, f.batch), e.network.outputs()
	summed, perOutput = make([]float64, rows.Len()), make([]float64, rows.Len())
	for first := 0; first < rows.Len(); first += f.batch {
		count := min(f.batch, rows.Len()-first)
		for i := range count {
			index[i] = uint32(rows.At(first + i))
		}
		all, err := run(index)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for i := range count {
			squares := all[i*(outputs+1):][:outputs+1]
			if !(slices.Min(squares) >= leastSquare && slices.Max(squares) <= largestSquare) {
				places = append(places, first+i)
				again.Index = append(again.Index, rows.At(first+i))
			}
			for _, square := range squares[:outputs] {
				perOutput[first+i] += math.Sqrt(float64(square)) / float64(outputs)
			}
			summed[first+i] = math.Sqrt(float64(squares[outputs]))
		}
		measures.ReportProgress(ctx, first+count, rows.Len())
	}
	exact, exactPerOutput, err := e.Norms(ctx, again.Len(), Inputs(again), threads)
	if err != nil {
		return nil, nil, err
	}
	for i, place := range places {
		summed[place], perOutput[place] = exact[i], exactPerOutput[i]
	}
	return summed, perOutput, nil
}

// root returns the narrowest R with R·Rᵀ = W₁·W₁ᵀ. Every Jacobian is some A·W₁,
// whose rows are as long as those of A·R.
func (e *Evaluator) root() matrix {
	w := e.network[0].weight
	if w.Cols <= w.Rows {
		return w
	}
	lq := blas64.General{Rows: w.Rows, Cols: w.Cols, Stride: w.Cols, Data: slices.Clone(w.Data)}
	work := make([]float64, 64*w.Rows) // room for blocks of any size that LAPACK picks
	lapack64.Gelqf(lq, make([]float64, w.Rows), work, len(work))
	w.Data, w.Cols = lq.Data, w.Rows
	for i := range w.Rows {
		clear(rowOf(w, i)[i+1:])
	}
	return w
}

// A formula is the closed form as a graph, for a batch of rows. It follows worker,
// with idle neurons kept and their gain 0.
type formula struct {
	network
	root      matrix
	batch     int
	graph     *gorgonia.ExprGraph
	constants []*ops.Node
	values    [][]float32
}

// compile returns the function that gives, for each row, ‖S‖² of each output and of their sum.
func (f *formula) compile(device backend.Backend[float32], source backend.Source) (func(rows []uint32) ([]float32, error), error) {
	var x, squares *ops.Node
	if err := ops.Build(func() error {
		x = f.input(f.batch, f.features())
		squares = f.descend(f.ascend(x))
		return nil
	}); err != nil {
		return nil, err
	}
	buffers, err := plan.Allocate(device, append([]*ops.Node{squares, x}, f.constants...)...)
	rows, err2 := device.Words(f.batch)
	if err = cmp.Or(err, err2); err != nil {
		return nil, err
	}
	for i, values := range f.values {
		buffers[2+i].Buffer.Write(values)
	}
	gather := backend.GatherInputs{Source: source, Rows: rows, H: 1, W: 1, C: f.features()}
	program, err := plan.Program(device, []backend.Instruction[float32]{backend.Apply(gather, buffers[1].Buffer)}, buffers[1:], buffers[:1])
	result := make([]float32, buffers[0].Buffer.Len())
	return func(index []uint32) ([]float32, error) {
		rows.Write(index)
		err := program.Run()
		buffers[0].Buffer.Read(result)
		return result, cmp.Or(err, device.Err())
	}, err
}

// ascend returns each block's gains and contributions, [rows, neurons].
func (f *formula) ascend(x *ops.Node) (gains, contributions []*ops.Node) {
	var jacobian *ops.Node // [rows, columns of the root, neurons]
	below := ops.Filled(ops.SumAxes(x, 1, 2), float64(f.features()))
	for l, b := range f.network {
		weight := f.matrix(b.weight.T())
		if l == 0 {
			jacobian = ops.Broadcast(f.matrix(f.root.T()), 0, f.batch)
		} else {
			jacobian = through(jacobian, gains[l-1], weight)
		}
		var gain, scaling *ops.Node
		x, gain, scaling = f.respond(b, ops.MatMul(x, weight, f.vector(b.bias)))
		squares := ops.SumAxes(ops.Mul(jacobian, jacobian), 1, 2)
		gain2 := ops.Mul(gain, gain)
		contribution := ops.Add(ops.Mul(gain2, ops.Broadcast(below, 1, b.weight.Rows)), ops.Mul(scaling, squares))
		gains = append(gains, gain)
		contributions = append(contributions, contribution)
		below = ops.SumAxes(ops.Mul(gain2, squares), 1, 2)
	}
	return gains, contributions
}

// respond is block.respond for every neuron of every row.
func (f *formula) respond(b block, z *ops.Node) (y, gain, scaling *ops.Node) {
	gain, scaling = ops.Filled(z, 1), ops.Filled(z, 0)
	for _, l := range b.after {
		var slope *ops.Node
		added := ops.Filled(z, 0)
		if l.IsNormalisation() {
			stdDev := f.vector(l.Norm.StdDev)
			slope = ops.Div(f.vector(l.Norm.Scale), stdDev)
			if !l.Norm.FixedScale {
				added = ops.Div(gain, stdDev)
			}
			y = ops.Add(ops.Mul(ops.Sub(z, f.vector(l.Norm.Mean)), slope), f.vector(l.Norm.Shift))
		} else {
			y = l.Function.Apply(z)
			slope = ops.Grad(y, z)[0]
		}
		z = y
		gain = ops.Mul(gain, slope)
		scaling = ops.Add(ops.Mul(ops.Mul(scaling, slope), slope), ops.Mul(added, added))
	}
	return z, gain, scaling
}

// descend returns [rows, outputs + 1].
func (f *formula) descend(gains, contributions []*ops.Node) *ops.Node {
	outputs := f.outputs()
	choices := make([]float64, (outputs+1)*outputs)
	for k := range outputs {
		choices[k*outputs+k], choices[outputs*outputs+k] = 1, 1
	}
	gradient := ops.Broadcast(ops.Reshape(f.vector(choices), outputs+1, outputs), 0, f.batch)
	total := ops.Filled(ops.SumAxes(gradient, 2, 3), 0)
	for l, b := range slices.Backward(f.network) {
		total = ops.Add(total, ops.SumAxes(ops.Mul(ops.Mul(gradient, gradient), ops.Broadcast(contributions[l], 1, outputs+1)), 2, 3))
		if l > 0 {
			gradient = through(gradient, gains[l], f.matrix(b.weight))
		}
	}
	return total
}

// through scales each row's vectors, [rows, vectors, neurons], by its gains, and multiplies them by a matrix.
func through(vectors, gain, weight *ops.Node) *ops.Node {
	shape := vectors.Shape()
	scaled := ops.Reshape(ops.Mul(vectors, ops.Broadcast(gain, 1, shape[1])), shape[0]*shape[1], shape[2])
	return ops.Reshape(ops.MatMul(scaled, weight, nil), shape[0], shape[1], weight.Shape()[1])
}

func (f *formula) input(shape ...int) *ops.Node {
	name := fmt.Sprint("input ", f.graph.Nodes().Len())
	return gorgonia.NewTensor(f.graph, tensor.Float32, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name))
}

func (f *formula) matrix(m matrix) *ops.Node {
	values := make([]float32, m.Rows*m.Cols)
	for i := range values {
		values[i] = float32(m.Data[i/m.Cols*m.RowStride+i%m.Cols*m.ColStride])
	}
	f.constants = append(f.constants, f.input(m.Rows, m.Cols))
	f.values = append(f.values, values)
	return f.constants[len(f.constants)-1]
}

// vector returns nil for nil.
func (f *formula) vector(v []float64) *ops.Node {
	if v == nil {
		return nil
	}
	return ops.Reshape(f.matrix(matrix{Data: v, Rows: 1, Cols: len(v), ColStride: 1}), len(v))
}
