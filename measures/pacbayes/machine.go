package pacbayes

import (
	"errors"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
)

// A machine runs a randomised network on batches of a source. Its first error
// is kept for compile.
type machine struct {
	network *network.Network
	device  network.Device
	source  backend.Source
	stream  func(purpose string) random.Stream

	rows, clock     backend.Buffer[uint32]
	inputs, outputs []network.Binding
	program         backend.Program
	err             error
}

// floats returns a buffer of n numbers that begins with some values.
func (m *machine) floats(n int, values ...float32) network.Buffer {
	buffer, err := m.device.Floats(n)
	m.err = errors.Join(m.err, err)
	if err == nil {
		buffer.Write(values)
	}
	return buffer
}

func (m *machine) holding(values []float32) network.Buffer { return m.floats(len(values), values...) }

// bind gives a node a new buffer, among the inputs or the outputs.
func (m *machine) bind(among *[]network.Binding, n *ops.Node) network.Buffer {
	buffer := m.floats(ops.Size(n.Shape()))
	*among = append(*among, network.Binding{Node: n, Buffer: buffer})
	return buffer
}

// compile makes the program that gathers a batch, draws the noise, computes the
// outputs with the parameters' inputs at some values, and goes on with more code.
func (m *machine) compile(r *randomised, values network.Values, more ...network.Instruction) error {
	size := 0
	for _, n := range r.noise {
		size += ops.Size(n.Shape())
	}
	noise, unit := m.floats(max(size, 1)), m.floats(2, 1)
	x, target := m.bind(&m.inputs, r.X), m.bind(&m.inputs, r.Target)
	storage := network.Storage{Weights: m.holding(values.Weights), Statistics: m.holding(values.Statistics)}
	var err1, err2 error
	m.rows, err1 = m.device.Words(r.X.Shape()[0])
	m.clock, err2 = m.device.Words(2)
	if err := errors.Join(m.err, err1, err2); err != nil {
		return err
	}
	for _, n := range r.noise {
		end := size
		size -= ops.Size(n.Shape())
		m.inputs = append(m.inputs, network.Binding{Node: n, Buffer: noise.Slice(size, end)})
	}
	draws := [2]backend.Draw{{Stream: m.stream("angle"), Clock: m.clock}, {Stream: m.stream("radius"), Clock: m.clock}}
	feed := append(m.network.Gather(backend.GatherInputs{Source: m.source, Rows: m.rows}, x, target),
		backend.Apply(ops.Fill{}, noise),
		backend.Apply(backend.AddNoise{Draws: draws}, noise, unit))
	var err error
	m.program, err = plan.Program(m.device, feed, append(m.inputs, m.network.Bind(r.Graph, storage)...), m.outputs, more...)
	return err
}

// run takes one batch, with noise that no other step has.
func (m *machine) run(step int, rows []uint32) error {
	m.rows.Write(rows)
	m.clock.Write([]uint32{uint32(step), uint32(uint64(step) >> 32)})
	return m.program.Run()
}

func streams(seed uint64, phase string) func(string) random.Stream {
	return func(purpose string) random.Stream { return random.New(seed, "pacbayes/"+phase+"/"+purpose) }
}
