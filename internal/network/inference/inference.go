// Package inference runs a trained network on the CPU, for any number of goroutines at once.
package inference

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/parallel"
)

// maxWidest bounds a layer's output for one row, so that a stored model cannot exhaust the memory.
const maxWidest = 1 << 27

// An Engine holds one copy of the weights, which its workers only read.
type Engine struct {
	network *network.Network
	storage network.Storage
	teams   []team // by rising batch
}

// A team is the idle workers for one size of batch.
type team struct {
	batch int
	idle  chan *worker
}

// New returns an engine for a network's values.
func New(n *network.Network, v network.Values) (*Engine, error) {
	for _, layer := range n.Layers {
		size := 1.0
		for _, side := range layer.Shape {
			size *= float64(side)
		}
		if size > maxWidest {
			return nil, fmt.Errorf("layer %s has the shape %v, which is too large", layer.Name, layer.Shape)
		}
	}
	storage, err := n.NewStorage(cpu.New[float32](1))
	if err != nil {
		return nil, err
	}
	storage.Write(v)
	e := &Engine{network: n, storage: storage}
	for _, batch := range []int{1, 8, 128} {
		// A layer's output is to stay within the processor's cache.
		e.teams = append(e.teams, team{min(batch, max((1<<19)/n.Widest, 1)), make(chan *worker, 2*runtime.GOMAXPROCS(0))})
	}
	return e, nil
}

// Values returns a copy of those that the engine was made with.
func (e *Engine) Values() network.Values { return e.storage.Read() }

// Run returns each row's outputs, one row after another, and its loss. Neither depends on
// the other rows. The loss means nothing for a row whose target is NaN, or none of the classes.
func (e *Engine) Run(ctx context.Context, source backend.Source, threads int) (outputs, losses []float32, err error) {
	rows, width := source.Len(), e.network.Outputs
	t := e.teams[len(e.teams)-1]
	if i := slices.IndexFunc(e.teams, func(t team) bool { return rows <= 2*t.batch }); i >= 0 {
		t = e.teams[i]
	}
	outputs, losses = make([]float32, rows*width), make([]float32, rows)
	failures := make([]error, threads)
	err = parallel.For(ctx, threads, (rows+t.batch-1)/t.batch, func(thread, i int) {
		if from, to := i*t.batch, min((i+1)*t.batch, rows); failures[thread] == nil {
			failures[thread] = e.runBatch(t, part{source, from, to, width, e.network.Classify}, outputs[from*width:to*width], losses[from:to])
		}
	})
	return outputs, losses, cmp.Or(err, cmp.Or(failures...))
}

func (e *Engine) runBatch(t team, p part, outputs, losses []float32) (err error) {
	var w *worker
	select {
	case w = <-t.idle:
	default:
		if w, err = e.newWorker(t.batch); err != nil {
			return err
		}
	}
	w.part = p
	if err := w.program.Run(); err != nil {
		return err
	}
	w.results[0].Buffer.Read(outputs)
	w.results[1].Buffer.Read(losses)
	w.part = part{}
	select {
	case t.idle <- w:
	default:
	}
	return nil
}

// A worker is a compiled pass with buffers of its own. It reads whichever part it is given.
type worker struct {
	part
	program backend.Program
	results []network.Binding // the outputs and the losses
}

func (e *Engine) newWorker(batch int) (*worker, error) {
	graph, err := e.network.Graph(batch, false, tensor.Float32)
	if err != nil {
		return nil, err
	}
	w := new(worker)
	var device network.Device = cpu.New[float32](1) // it starts no thread, so there is none to end
	if w.results, err = plan.Allocate(device, graph.Output, graph.Losses); err != nil {
		return nil, err
	}
	program, rows, err := e.network.Compile(device, graph, e.storage, w, w.results)
	if err != nil {
		return nil, err
	}
	indices := make([]uint32, batch)
	for i := range indices {
		indices[i] = uint32(i)
	}
	rows.Write(indices)
	w.program = program
	return w, nil
}

// A part is some rows of a source, the last of them repeated without end.
type part struct {
	source   backend.Source
	from, to int
	outputs  int
	classify bool
}

func (p *part) Len() int { return p.to - p.from }

func (p *part) Input(i int, dst []float32) { p.source.Input(min(p.from+i, p.to-1), dst) }

// Target gives 0 in place of one that no loss could take.
func (p *part) Target(i int, dst []float32) {
	p.source.Target(min(p.from+i, p.to-1), dst)
	if math.IsNaN(float64(dst[0])) || p.classify && (dst[0] < 0 || int(dst[0]) >= p.outputs) {
		clear(dst)
	}
}
