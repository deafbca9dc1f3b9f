package gpu

import (
	"context"
	"fmt"
	"weak"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/parallel"
)

// A source's inputs and targets are copied to the GPU once, and stay there while a program reads them.
type (
	tableKey struct {
		source  backend.Source
		targets bool
	}
	tableRef = weak.Pointer[buffer[float32]]
)

func (c call) gatherInputs(op backend.GatherInputs) {
	table := c.table(tableKey{op.Source, false}, op.H*op.W*op.C, op.Source.Input)
	c.each("gather_inputs", table, op.Rows, c.draw(op.Draw), op.H, op.W, op.C,
		op.Crop, op.Reflect, constant(c.script, op.Fill), op.Flip, op.FlipPeriod, op.Cutout)
}

// constant copies some numbers to the GPU. If there are none, the kernel gets a null pointer.
func constant[T kernel.Float](s *script, values []T) floats {
	if len(values) == 0 {
		return nil
	}
	b, err := allocate[float32](s.Backend, len(values))
	if err != nil {
		s.fail(err)
		return &buffer[float32]{n: len(values)}
	}
	narrow := make([]float32, len(values))
	for i, x := range values {
		narrow[i] = float32(x)
	}
	b.Write(narrow)
	return b
}

func (c call) gatherTargets(op backend.GatherTargets) {
	width := c.out.n / op.Rows.Len()
	stored := width
	if op.Classify {
		stored = 1
	}
	c.each("gather_targets", c.table(tableKey{op.Source, true}, stored, op.Source.Target), op.Rows, width, op.Classify)
}

func (s *script) table(key tableKey, width int, read func(row int, dst []float32)) floats {
	if table := s.tables[key].Value(); table != nil {
		return table
	}
	rows := key.source.Len()
	table, err := allocate[float32](s.Backend, rows*width)
	if err != nil {
		s.fail(fmt.Errorf("copying %d rows of data: %w", rows, err))
		return nil
	}
	piece := min(rows, max(1, stagingBytes/4/width))
	values := make([]float32, piece*width)
	for from := 0; from < rows; from += piece {
		count := min(piece, rows-from)
		s.fail(parallel.For(context.Background(), s.threads, count, func(_, i int) { read(from+i, values[i*width:][:width]) }))
		table.from(from * width).Write(values[:count*width])
	}
	s.tables[key] = weak.Make(table)
	return table
}
