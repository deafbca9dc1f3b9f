package network

import (
	"cmp"
	"context"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/plan"
)

// A statisticsPass gives what batches of one size would move the running statistics towards.
type statisticsPass struct {
	program  backend.Program // nil if they move none
	rows     backend.Buffer[uint32]
	averages []Average
	values   []Binding // one for each average
}

// EstimateStatistics replaces the evaluator's running statistics by their equal means over some batches, each
// normalised by its own statistics, as torch.optim.swa_utils.update_bn does. Those that training would
// leave alone stay as they are, and all do after an error.
func (e *Evaluator) EstimateStatistics(ctx context.Context, source backend.Source, batches [][]int) error {
	layout := e.network.Statistics
	sums, counts := make([]float64, layout.Size()), make([]int, len(layout))
	for _, batch := range batches {
		key := derivativeKey{source: source, rows: len(batch), batched: true}
		p, err := e.statisticsPasses.get(key, func() (*statisticsPass, error) { return e.newStatisticsPass(source, len(batch)) })
		if err == nil && p.program != nil {
			p.rows.Write(words(batch))
			err = p.program.Run()
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, average := range p.averages {
			counts[average.Statistic]++
			for j, x := range Peek(p.values[i].Buffer) {
				sums[layout[average.Statistic].Offset+j] += float64(x)
			}
		}
	}
	statistics := Fetch(e.Statistics)
	for i, entry := range layout {
		for j := entry.Offset; counts[i] > 0 && j < entry.Offset+entry.Size(); j++ {
			statistics[j] = float32(sums[j] / float64(counts[i]))
		}
	}
	e.Statistics.Write(statistics)
	return e.device.Err()
}

func (e *Evaluator) newStatisticsPass(source backend.Source, size int) (*statisticsPass, error) {
	g, err := e.network.evaluationGraph(size, true)
	if err != nil {
		return nil, err
	}
	p := &statisticsPass{averages: g.Averages}
	for _, average := range g.Averages {
		value, err := plan.Allocate(e.device, average.Node)
		if err != nil {
			return nil, err
		}
		p.values = append(p.values, value[0])
	}
	if len(p.values) > 0 {
		p.program, p.rows, err = e.network.Compile(e.shared.Rewind(), g, e.Storage, source, p.values)
	}
	return p, err
}
