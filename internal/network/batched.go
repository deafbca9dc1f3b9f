package network

import (
	"errors"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/plan"
)

// A batchPass gives the losses of batches of one size, each normalised by its own statistics.
type batchPass struct {
	program backend.Program
	rows    backend.Buffer[uint32]
	losses  Buffer
}

// BatchLosses returns the loss of each row of one batch, with batch normalisation using
// that batch's statistics. The running statistics are not moved.
func (e *Evaluator) BatchLosses(source backend.Source, batch []int) ([]float32, error) {
	key := derivativeKey{source: source, rows: len(batch), batched: true}
	p := e.batchPasses[key]
	if p == nil {
		var err error
		if p, err = e.newBatchPass(source, len(batch)); err != nil {
			return nil, err
		}
		if e.batchPasses == nil || len(e.batchPasses) == mostDerivatives {
			e.batchPasses = map[derivativeKey]*batchPass{}
		}
		e.batchPasses[key] = p
	}
	p.rows.Write(words(batch))
	if err := p.program.Run(); err != nil {
		return nil, err
	}
	return Fetch(p.losses), e.device.Err()
}

func (e *Evaluator) newBatchPass(source backend.Source, size int) (*batchPass, error) {
	g, err := e.network.evaluationGraph(size, true)
	if err != nil {
		return nil, err
	}
	inputs, err := plan.Allocate(e.device, g.X, g.Target)
	losses, err2 := plan.Allocate(e.device, g.Losses)
	rows, err3 := e.device.Words(size)
	if err := errors.Join(err, err2, err3); err != nil {
		return nil, err
	}
	gather := e.network.Gather(backend.GatherInputs{Source: source, Rows: rows}, inputs[0].Buffer, inputs[1].Buffer)
	program, err := plan.Program(e.device, gather, append(e.network.Bind(g, e.Storage), inputs...), losses)
	return &batchPass{program, rows, losses[0].Buffer}, err
}

// words returns the places of rows as a device takes them.
func words(rows []int) []uint32 {
	places := make([]uint32, len(rows))
	for i, row := range rows {
		places[i] = uint32(row)
	}
	return places
}
