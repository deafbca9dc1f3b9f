package trainer

import (
	"cmp"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/network"
)

// A finiteCheck tests a network's values on the device, without copying them to the host. It computes
// the factor that would clip their norm, which is positive if and only if the norm is finite.
type finiteCheck struct {
	program backend.Program
	factors network.Buffer
	fetched [2]float32
}

func newFiniteCheck(device network.Device, s network.Storage) (c finiteCheck, err error) {
	if c.factors, err = device.Floats(len(c.fetched)); err != nil {
		return c, err
	}
	var code []network.Instruction
	for i, values := range []network.Buffer{s.Weights, s.Statistics} {
		code = append(code, backend.Apply(backend.ClipFactor{Norm: 1e30}, c.factors.Slice(i, i+1), values))
	}
	c.program, err = device.Compile(code)
	return c, err
}

// Finite reports whether no weight or statistic is NaN or an infinity.
func (t *Trainer) Finite() (bool, error) {
	c := &t.check
	err := c.program.Run()
	c.factors.Read(c.fetched[:])
	return c.fetched[0] > 0 && c.fetched[1] > 0, cmp.Or(err, t.device.Err())
}
