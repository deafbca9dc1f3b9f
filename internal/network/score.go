package network

import (
	"context"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
)

// Predict returns each row's loss and, in classification, its class: the first
// of the largest outputs.
func (e *Evaluator) Predict(ctx context.Context, source backend.Source, index []int) (losses []float32, classes []int, err error) {
	values, err := e.Run(ctx, source, index, e.graph.Losses, e.graph.Output)
	if err != nil {
		return nil, nil, err
	}
	if e.network.Classify {
		classes = Classes(values[1], e.network.Outputs)
	}
	return values[0], classes, nil
}

// Classes returns the place of the first largest output in each row of a width.
func Classes(outputs []float32, width int) []int {
	classes := make([]int, 0, len(outputs)/width)
	for row := range slices.Chunk(outputs, width) {
		classes = append(classes, slices.Index(row, slices.Max(row)))
	}
	return classes
}

// Score returns each row's loss and, in classification, its 0-1 loss.
func (e *Evaluator) Score(ctx context.Context, source backend.Source, index []int) (losses, errors []float32, err error) {
	losses, classes, err := e.Predict(ctx, source, index)
	errors = make([]float32, len(classes))
	label := make([]float32, 1)
	for i, class := range classes {
		row := i
		if index != nil {
			row = index[i]
		}
		if source.Target(row, label); class != int(label[0]) {
			errors[i] = 1
		}
	}
	return losses, errors, err
}

// ScoreInto leaves each row's loss, or else its 0-1 loss, in a buffer of the device.
func (e *Evaluator) ScoreInto(ctx context.Context, dst Buffer, source backend.Source, index []int, zeroOne bool) error {
	var p *pass
	var err error
	if zeroOne {
		p, err = e.markingPass()
	} else {
		p, err = e.pass([]*ops.Node{e.graph.Losses})
	}
	if err != nil {
		return err
	}
	return e.batches(ctx, source, index, p, func(done, count int) error {
		dst.Slice(done, done+count).Copy(p.outputs[0].Buffer.Slice(0, count))
		return nil
	})
}

func (e *Evaluator) markingPass() (*pass, error) {
	if e.marker != nil {
		return e.marker, nil
	}
	buffers, err := plan.Allocate(e.device, e.graph.Losses, e.graph.Output)
	if err != nil {
		return nil, err
	}
	mark := backend.Apply(backend.Mistakes{}, buffers[0].Buffer, buffers[1].Buffer, e.inputs[1].Buffer)
	program, err := plan.Program(e.device, nil, append(e.network.Bind(e.graph, e.Storage), e.inputs...), buffers[1:], mark)
	if err == nil {
		e.marker = &pass{program: program, outputs: buffers[:1]}
	}
	return e.marker, err
}
