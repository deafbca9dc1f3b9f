package plan_test

import (
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
)

// counting adds up the elements that are allocated.
type counting struct {
	backend.Backend[float32]
	elements int
}

func (c *counting) Floats(n int) (backend.Buffer[float32], error) {
	c.elements += n
	return c.Backend.Floats(n)
}

// compileShrinking plans a chain of ever shorter slices, of which no two have one length.
func compileShrinking(t *testing.T, device backend.Backend[float32], length int) {
	t.Helper()
	var x, y *ops.Node
	plantest.Must(t, ops.Build(func() error {
		x = gorgonia.NewMatrix(gorgonia.NewGraph(), tensor.Float32, gorgonia.WithName("x"), gorgonia.WithShape(1, length))
		y = x
		for n := length - 64; n > 0; n -= 64 {
			y = ops.Slice(y, 1, 0, n)
		}
		return nil
	}))
	bindings, err := plan.Allocate(cpu.New[float32](1), x, y)
	plantest.Must(t, err)
	_, err = plan.Program(device, nil, bindings[:1], bindings[1:])
	plantest.Must(t, err)
}

func TestValuesOfDifferentLengthsShareMemory(t *testing.T) {
	const length = 6400
	device := &counting{Backend: cpu.New[float32](1)}
	compileShrinking(t, device, length)
	if device.elements > 2*length {
		t.Errorf("it takes %d elements, and only two values of under %d are needed at a time", device.elements, length)
	}
}

func TestASmallerProgramWorksInALargerOnesScratch(t *testing.T) {
	device := &counting{Backend: cpu.New[float32](1)}
	scratch := &plan.Scratch[float32]{Backend: device}
	compileShrinking(t, scratch, 6400)
	first := device.elements
	compileShrinking(t, scratch.Rewind(), 3200)
	if first == 0 || device.elements != first {
		t.Errorf("one program takes %d elements, and both %d", first, device.elements)
	}
}
