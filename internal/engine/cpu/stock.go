package cpu

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
)

// stock runs one of gorgonia's ops. It gets copies, as such ops may overwrite their inputs.
func (c call[T]) stock(op backend.Stock) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("gorgonia's op %v: %w", op.Op, err)
		}
	}()
	values := make([]gorgonia.Value, len(c.in))
	for i, in := range c.in {
		values[i] = ops.ValueOf(slices.Clone(in), op.Shapes[i])
	}
	value, err := op.Op.Do(values...)
	if err != nil {
		return err
	}
	result, err := ops.Elements[T](value)
	if err == nil && len(result) != len(c.out) {
		err = fmt.Errorf("it gave %d numbers where its shape has %d", len(result), len(c.out))
	}
	copy(c.out, result)
	return err
}
