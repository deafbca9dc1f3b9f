package network

import (
	"errors"
	"math"
	"reflect"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan"
	"github.com/gengap/gengap/internal/fault/limit"
)

// Networks are trained and run in float32.
type (
	Device      = backend.Backend[float32]
	Buffer      = backend.Buffer[float32]
	Binding     = plan.Binding[float32]
	Instruction = backend.Instruction[float32]
)

// Values are the numbers of a network on the host, laid out as on a device.
type Values struct {
	Weights    []float32
	Statistics []float32
}

// Storage holds the numbers of a network on a device.
type Storage struct {
	Weights, Statistics Buffer
}

// NewStorage returns zeros.
func (n *Network) NewStorage(device Device) (Storage, error) {
	weights, err := device.Floats(n.Params.Size())
	statistics, err2 := device.Floats(n.Statistics.Size())
	return Storage{weights, statistics}, errors.Join(err, err2)
}

// Write copies values to the device.
func (s Storage) Write(v Values) {
	s.Weights.Write(v.Weights)
	s.Statistics.Write(v.Statistics)
}

// Copy takes the values from other storage on the device.
func (s Storage) Copy(from Storage) {
	s.Weights.Copy(from.Weights)
	s.Statistics.Copy(from.Statistics)
}

// Is reports whether two storages are the same memory.
func (s Storage) Is(other Storage) bool {
	address := func(b Buffer) uintptr { return reflect.ValueOf(b).Pointer() }
	return address(s.Weights) == address(other.Weights) && address(s.Statistics) == address(other.Statistics)
}

// Read returns a copy of the values.
func (s Storage) Read() Values { return Values{Fetch(s.Weights), Fetch(s.Statistics)} }

// ReadInto copies the values into v, whose memory it reuses.
func (s Storage) ReadInto(v *Values) {
	if v.Weights == nil {
		*v = s.Read()
		return
	}
	s.Weights.Read(v.Weights)
	s.Statistics.Read(v.Statistics)
}

// Finite reports whether no value is NaN or an infinity.
func (v Values) Finite() bool {
	return kernel.SumSquares(v.Weights)+kernel.SumSquares(v.Statistics) <= math.MaxFloat64
}

// Fetch returns a copy of a buffer.
func Fetch(b Buffer) []float32 {
	values := limit.Make[float32](b.Len())
	b.Read(values)
	return values
}

// Peek returns a buffer's elements, which must only be read. They are a copy only if the buffer is not on the host.
func Peek(b Buffer) []float32 {
	if host, ok := b.(backend.HostBuffer[float32]); ok {
		return host.Elements()
	}
	return Fetch(b)
}

// Within returns the entry's part of a buffer.
func (e Entry) Within(b Buffer) Buffer { return b.Slice(e.Offset, e.Offset+e.Size()) }

// Bind pairs a node for each entry with the entry's part of a buffer. Nil nodes are left out.
func (l Layout) Bind(nodes []*ops.Node, b Buffer) []Binding {
	var bindings []Binding
	for i, n := range nodes {
		if n != nil {
			bindings = append(bindings, Binding{Node: n, Buffer: l[i].Within(b)})
		}
	}
	return bindings
}

// Bind pairs a graph's parameters and statistics with their storage.
func (n *Network) Bind(g *Graph, s Storage) []Binding {
	return append(n.Params.Bind(g.Params, s.Weights), n.Statistics.Bind(g.Statistics, s.Statistics)...)
}

// Gather returns the instructions that put rows of a source into the buffers of
// a graph's inputs and targets. inputs says which rows, and how to augment them.
func (n *Network) Gather(inputs backend.GatherInputs, x, target Buffer) []Instruction {
	inputs.H, inputs.W, inputs.C = 1, 1, ops.Size(n.Input)
	if len(n.Input) == 3 {
		inputs.C, inputs.H, inputs.W = n.Input[0], n.Input[1], n.Input[2]
	}
	return []Instruction{
		backend.Apply(inputs, x),
		backend.Apply(backend.GatherTargets{Source: inputs.Source, Rows: inputs.Rows, Classify: n.Classify}, target),
	}
}
