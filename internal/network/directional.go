package network

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
)

// A Directional takes a derivative along directions of θ, on fixed rows and at the
// evaluator's weights, which must not change meanwhile. What does not depend on the
// direction is computed once, for as many batches as a budget holds.
type Directional struct {
	*Evaluator
	batches           []backend.Program
	count             int // of the rows in all batches
	direction, result Buffer
	host              []float32
	sum               []float64
}

// A directionalGraph has the inputs and outputs of one batch.
type directionalGraph struct {
	*Graph
	rowWeights *ops.Node // of each row in the mean loss
	directions []*ops.Node
	results    []*ops.Node
}

// Hessian prepares Product, for the mean loss over some rows. budget is in bytes.
func (e *Evaluator) Hessian(ctx context.Context, source backend.Source, index []int, budget int64) (*Directional, error) {
	d, err := e.newDirectional(len(index), e.network.Params.Size())
	if err != nil {
		return nil, err
	}
	form := batchForm{rows: e.evenBatch(len(index)), hessian: true}
	return d, d.add(ctx, form, source, slices.Collect(slices.Chunk(index, form.rows)), &budget)
}

// BatchHessian is Hessian with each batch normalised by its own statistics.
func (e *Evaluator) BatchHessian(ctx context.Context, source backend.Source, batches [][]int, budget int64) (*Directional, error) {
	bySize, count := map[int][][]int{}, 0
	for _, batch := range batches {
		bySize[len(batch)] = append(bySize[len(batch)], batch)
		count += len(batch)
	}
	d, err := e.newDirectional(count, e.network.Params.Size())
	// Rows that only fill a batch up would change its statistics, so each size has its own graph.
	for _, size := range slices.Sorted(maps.Keys(bySize)) {
		if err == nil {
			err = d.add(ctx, batchForm{rows: size, hessian: true, batched: true}, source, bySize[size], &budget)
		}
	}
	return d, err
}

// Product writes the Hessian times x to dst, both in PyTorch's order.
func (d *Directional) Product(ctx context.Context, dst, x []float32) error {
	if len(d.batches) == 1 { // there is nothing to add up
		return d.each(ctx, x, func(_ int, result []float32) { d.network.Params.CopyToTorch(dst, result) })
	}
	if d.sum == nil {
		d.sum = make([]float64, len(dst))
	}
	clear(d.sum)
	err := d.each(ctx, x, func(_ int, result []float32) {
		for i, r := range result {
			d.sum[i] += float64(r)
		}
	})
	for i, s := range d.sum {
		d.host[i] = float32(s)
	}
	d.network.Params.CopyToTorch(dst, d.host)
	return err
}

// Slopes returns the derivative of each row's loss along a direction in PyTorch's order.
func (e *Evaluator) Slopes(ctx context.Context, source backend.Source, index []int, direction []float32) ([]float32, error) {
	form := batchForm{rows: e.evenBatch(len(index))}
	d, err := e.newDirectional(len(index), form.rows)
	if err == nil {
		err = d.add(ctx, form, source, slices.Collect(slices.Chunk(index, form.rows)), new(int64))
	}
	if err != nil {
		return nil, err
	}
	slopes := make([]float32, len(index))
	return slopes, d.each(ctx, direction, func(batch int, result []float32) { copy(slopes[batch*form.rows:], result) })
}

func (d *Directional) each(ctx context.Context, direction []float32, take func(batch int, result []float32)) error {
	theta := d.host[:d.direction.Len()]
	d.network.Params.CopyFromTorch(theta, direction)
	d.direction.Write(theta)
	for i, program := range d.batches {
		if err := errors.Join(ctx.Err(), program.Run()); err != nil {
			return err
		}
		take(i, Peek(d.result))
	}
	return d.device.Err()
}

// A batchForm says which graph a batch needs.
type batchForm struct {
	rows    int
	hessian bool // the Hessian's product is wanted, and not each row's slope
	batched bool // as for evaluationGraph
}

// directionalGraph differentiates ⟨∇ Σ wᵢ·ℓᵢ, direction⟩: by θ for the Hessian's
// product, and otherwise by the row weights w, for each row's slope.
func (n *Network) directionalGraph(form batchForm) (g directionalGraph, err error) {
	if g.Graph, err = n.evaluationGraph(form.rows, form.batched); err != nil {
		return g, err
	}
	if n.FirstOrderOnly {
		return g, errFirstOrder
	}
	if slices.Contains(g.Params, nil) {
		return g, errTrainingOnly
	}
	err = ops.Build(func() error {
		g.rowWeights = ops.InputLike(g.Losses, "row weights")
		for i, param := range g.Params {
			g.directions = append(g.directions, ops.InputLike(param, fmt.Sprint("direction:", i)))
		}
		by := []*ops.Node{g.rowWeights}
		if form.hessian {
			by = g.Params
		}
		g.results = ops.JointVJP(ops.VJP(g.Losses, g.rowWeights, g.Params...), g.directions, by...)
		return nil
	})
	return g, err
}

// fixed returns the nodes that the results read and the directions do not change,
// but for the network's values.
func (g directionalGraph) fixed() (nodes []*ops.Node) {
	moves, seen := map[*ops.Node]bool{}, map[*ops.Node]bool{}
	for _, n := range ops.Ancestry(g.results...) {
		moves[n] = slices.Contains(g.directions, n) || slices.ContainsFunc(ops.Children(n), func(c *ops.Node) bool { return moves[c] })
	}
	var visit func(n *ops.Node)
	visit = func(n *ops.Node) {
		_, constant := ops.Of(n).(ops.Fill)
		if seen[n] || constant || slices.Contains(g.Params, n) || slices.Contains(g.Statistics, n) {
			return
		}
		seen[n] = true
		if !moves[n] && ops.Of(n) != (ops.ReshapeOp{}) {
			nodes = append(nodes, n)
			return
		}
		for _, child := range ops.Children(n) {
			visit(child)
		}
	}
	for _, n := range g.results {
		visit(n)
	}
	return nodes
}

// directionalBatch is the most rows in a batch: enough to hide the work that is done
// once for each parameter.
const directionalBatch = 1024

// evenBatch returns the size of the fewest equal batches that hold some rows.
func (e *Evaluator) evenBatch(rows int) int {
	most := max(1, min(e.network.largestBatch(), directionalBatch)/e.network.ViewCount())
	batches := (rows + most - 1) / most
	return (rows + batches - 1) / batches
}

// newDirectional returns one without batches, each of which will give so many results.
func (e *Evaluator) newDirectional(rows, results int) (*Directional, error) {
	size := e.network.Params.Size()
	direction, err := e.device.Floats(size)
	result, err2 := e.device.Floats(results)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	return &Directional{Evaluator: e, count: rows, direction: direction, result: result, host: make([]float32, size)}, nil
}

// listsPerValue is about the largest size of a kept value's lists of nonzero elements, by rows and by columns, over its own.
const listsPerValue = 2

// add compiles batches of one form, and takes what they keep off the budget.
func (d *Directional) add(ctx context.Context, form batchForm, source backend.Source, batches [][]int, budget *int64) error {
	g, err := d.network.directionalGraph(form)
	if err != nil {
		return err
	}
	inputs, err := plan.Allocate(d.device, g.X, g.Target)
	if err != nil {
		return err
	}
	c := batchCompiler{Directional: d, batch: form.rows, graph: g, source: source, inputs: inputs, fixed: g.fixed()}
	c.outputs = []Binding{{Node: g.results[0], Buffer: d.result}}
	if form.hessian {
		c.outputs = d.network.Params.Bind(g.results, d.result)
	}
	c.once.Backend, c.every.Backend, c.whole.Backend = d.device, d.device, d.device
	var bytes int64
	for _, n := range c.fixed {
		bytes += 4 * int64(ops.Size(n.Shape()))
	}
	if c.listed = int64(len(batches))*bytes*(1+listsPerValue) <= *budget; c.listed {
		bytes *= 1 + listsPerValue
	}
	for _, rows := range batches {
		*budget -= bytes
		program, err := c.compile(rows, *budget >= 0)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		d.batches = append(d.batches, program)
	}
	return nil
}

// A batchCompiler makes the program of each batch.
type batchCompiler struct {
	*Directional
	batch              int // rows
	graph              directionalGraph
	source             backend.Source
	inputs, outputs    []Binding
	fixed              []*ops.Node
	listed             bool // whether the device may also keep its work on the fixed nodes
	once, every, whole plan.Scratch[float32]
}

// compile returns the program for some rows. If keep is set, it computes the fixed nodes now.
func (c *batchCompiler) compile(index []int, keep bool) (backend.Program, error) {
	places := slices.Repeat([]uint32{uint32(index[0])}, c.batch)
	fractions := make([]float32, c.batch)
	for i, row := range index { // a short batch is filled up by rows of weight 0
		places[i], fractions[i] = uint32(row), 1/float32(c.count)
	}
	rows, err := c.device.Words(c.batch)
	rowWeights, err2 := plan.Allocate(c.device, c.graph.rowWeights)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	rows.Write(places)
	rowWeights[0].Buffer.Write(fractions)
	gather := c.network.Gather(backend.GatherInputs{Source: c.source, Rows: rows}, c.inputs[0].Buffer, c.inputs[1].Buffer)
	values := append(c.network.Bind(c.graph.Graph, c.Storage), c.network.Params.Bind(c.graph.directions, c.direction)...)
	all := slices.Concat(values, c.inputs, rowWeights)
	if !keep {
		return plan.Program(c.whole.Rewind(), gather, all, c.outputs)
	}
	kept, err := plan.Allocate(c.device, c.fixed...)
	if err != nil {
		return nil, err
	}
	prepare, err := plan.Program(c.once.Rewind(), gather, all, kept)
	if err == nil {
		err = prepare.Run()
	}
	if err != nil {
		return nil, err
	}
	if c.listed {
		for i := range kept {
			kept[i].Version = new(int)
		}
	}
	return plan.Program(c.every.Rewind(), nil, append(values, kept...), c.outputs)
}
