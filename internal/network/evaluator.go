package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
)

// An Evaluator runs a network in evaluation mode, on the values in its Storage.
// A row's results do not depend on the rows that come with it.
type Evaluator struct {
	Storage
	network *Network
	device  Device
	graph   *Graph
	inputs  []Binding // the batch and its targets
	rows    backend.Buffer[uint32]
	gathers map[backend.Source]backend.Program
	passes  map[string]*pass
	marker  *pass                 // turns outputs into 0-1 losses
	shared  plan.Scratch[float32] // the memory of the programs that gather a batch of their own
	differentiator
	statisticsPasses cache[derivativeKey, *statisticsPass]

	// The rows that the batch holds, which need not be gathered again.
	heldSource backend.Source
	held       []int
}

// A pass computes some nodes of the graph.
type pass struct {
	program backend.Program
	outputs []Binding
	scratch []float32
}

// NewEvaluator returns an evaluator whose values are still to be written.
func (n *Network) NewEvaluator(device Device) (*Evaluator, error) {
	storage, err := n.NewStorage(device)
	if err != nil {
		return nil, err
	}
	return n.NewEvaluatorOn(device, storage)
}

// NewEvaluatorOn returns an evaluator of values that are on the device already. Evaluating never changes them.
func (n *Network) NewEvaluatorOn(device Device, storage Storage) (*Evaluator, error) {
	if _, ok := device.(backend.Accelerator); ok {
		return n.newEvaluator(device, storage, min(n.batchOn(device), 1000))
	}
	batch := min(n.largestBatch()/4, 250)
	if n.Rows > 0 { // a short batch costs as much as a full one
		batch = min(batch, 1<<bits.Len(uint(n.Rows-1)))
	}
	return n.newEvaluator(device, storage, max(batch, smallestBatch))
}

// NewEvaluatorFor is NewEvaluatorOn for one number of rows, which it takes in
// equal batches, as few as it can.
func (n *Network) NewEvaluatorFor(device Device, storage Storage, rows int) (*Evaluator, error) {
	batches := (rows + n.batchOn(device) - 1) / n.batchOn(device)
	return n.newEvaluator(device, storage, (rows+batches-1)/batches)
}

// largestBatch keeps a layer's output within the processor's cache.
func (n *Network) largestBatch() int { return max((1<<21)/n.Widest, smallestBatch) }

// GradientBatch returns the most rows that a measure's backward pass should take, since it keeps every layer's output.
func (n *Network) GradientBatch() int { return min(max(n.largestBatch()/2, smallestBatch), 256) }

// batchOn is largestBatch for a device. An accelerator needs much work at once.
func (n *Network) batchOn(device Device) int {
	if _, ok := device.(backend.Accelerator); ok {
		return max((1<<23)/n.Widest, smallestBatch)
	}
	return n.largestBatch()
}

func (n *Network) newEvaluator(device Device, storage Storage, batch int) (*Evaluator, error) {
	graph, err := n.Graph(batch, false, tensor.Float32)
	if err != nil {
		return nil, err
	}
	inputs, err := plan.Allocate(device, graph.X, graph.Target)
	rows, err2 := device.Words(batch)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	inputs[0].Version = new(int)
	return &Evaluator{
		Storage: storage, network: n, device: device, graph: graph, inputs: inputs, rows: rows,
		shared: plan.Scratch[float32]{Backend: device}, gathers: map[backend.Source]backend.Program{}, passes: map[string]*pass{},
	}, nil
}

// Graph returns the graph whose nodes can be asked for.
func (e *Evaluator) Graph() *Graph { return e.graph }

// Run returns the values of nodes, in PyTorch's layout, for some rows of a
// source, or for all if index is nil.
func (e *Evaluator) Run(ctx context.Context, source backend.Source, index []int, nodes ...*ops.Node) ([][]float32, error) {
	if index == nil {
		index = make([]int, source.Len())
		for i := range index {
			index[i] = i
		}
	}
	p, err := e.pass(nodes)
	if err != nil {
		return nil, err
	}
	results := make([][]float32, len(nodes))
	for i, n := range nodes {
		results[i] = make([]float32, len(index)*ops.Size(RowShape(n)))
	}
	err = e.batches(ctx, source, index, p, func(done, count int) error {
		for i, out := range p.outputs {
			width := out.Buffer.Len() / e.rows.Len()
			out.Buffer.Read(p.scratch[:count*width])
			RowsToTorch(results[i][done*width:], p.scratch[:count*width], RowShape(out.Node))
		}
		return e.device.Err()
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// batches runs a pass on rows, and has take read its outputs after each batch.
func (e *Evaluator) batches(ctx context.Context, source backend.Source, index []int, p *pass, take func(done, count int) error) error {
	gather, err := e.gather(source)
	rows := make([]uint32, e.rows.Len())
	for done := 0; done < len(index) && err == nil; done += len(rows) {
		count := min(len(rows), len(index)-done)
		for i, row := range index[done : done+count] {
			rows[i] = uint32(row)
		}
		if e.heldSource != source || !slices.Equal(e.held, index[done:done+count]) {
			e.rows.Write(rows) // a short batch is filled up by earlier rows
			*e.inputs[0].Version++
			e.heldSource = source
			e.held = append(e.held[:0], index[done:done+count]...)
			err = gather.Run()
		}
		if err = cmp.Or(err, ctx.Err(), p.program.Run()); err == nil {
			err = take(done, count)
		}
	}
	return err
}

func (e *Evaluator) gather(source backend.Source) (backend.Program, error) {
	if e.gathers[source] != nil {
		return e.gathers[source], nil
	}
	code := e.network.Gather(backend.GatherInputs{Source: source, Rows: e.rows}, e.inputs[0].Buffer, e.inputs[1].Buffer)
	program, err := e.device.Compile(code)
	if err == nil {
		e.gathers[source] = program
	}
	return program, err
}

func (e *Evaluator) pass(nodes []*ops.Node) (*pass, error) {
	key, largest := "", 0
	for _, n := range nodes {
		key, largest = fmt.Sprint(key, n.ID(), " "), max(largest, ops.Size(n.Shape()))
	}
	if e.passes[key] != nil {
		return e.passes[key], nil
	}
	outputs, err := plan.Allocate(e.device, nodes...)
	if err != nil {
		return nil, err
	}
	program, err := plan.Program(e.device, nil, append(e.network.Bind(e.graph, e.Storage), e.inputs...), outputs)
	if err != nil {
		return nil, err
	}
	e.passes[key] = &pass{program, outputs, make([]float32, largest)}
	return e.passes[key], nil
}
