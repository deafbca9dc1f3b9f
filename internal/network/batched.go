package network

import (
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
	p, err := e.batchPasses.get(key, func() (*batchPass, error) { return e.newBatchPass(source, len(batch)) })
	if err != nil {
		return nil, err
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
	losses, err := plan.Allocate(e.device, g.Losses)
	if err != nil {
		return nil, err
	}
	program, rows, err := e.network.Compile(e.shared.Rewind(), g, e.Storage, source, losses)
	return &batchPass{program, rows, losses[0].Buffer}, err
}
