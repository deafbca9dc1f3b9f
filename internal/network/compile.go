package network

import (
	"errors"
	"slices"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/plan"
)

// Compile returns a program that gathers a batch from a source and computes some nodes of a
// graph. It also returns the buffer from which the program reads the indices of the batch's rows.
// The inputs are any that the graph has beside its batch, its targets and the network's values.
func (n *Network) Compile(device Device, g *Graph, s Storage, source backend.Source, outputs []Binding, inputs ...Binding) (backend.Program, backend.Buffer[uint32], error) {
	batch, err := plan.Allocate(device, g.X, g.Target)
	rows, err2 := device.Words(g.X.Shape()[0])
	if err := errors.Join(err, err2); err != nil {
		return nil, nil, err
	}
	gather := n.Gather(backend.GatherInputs{Source: source, Rows: rows}, batch[0].Buffer, batch[1].Buffer)
	program, err := plan.Program(device, gather, slices.Concat(n.Bind(g, s), batch, inputs), outputs)
	return program, rows, err
}

// words returns the indices of rows as a device takes them.
func words(rows []int) []uint32 {
	indices := make([]uint32, len(rows))
	for i, row := range rows {
		indices[i] = uint32(row)
	}
	return indices
}

// mostCached bounds the memory that each cache of programs takes.
const mostCached = 8

// A cache keeps compiled programs. When it is full, it starts again.
type cache[K comparable, V any] map[K]V

func (c *cache[K, V]) get(key K, compile func() (V, error)) (V, error) {
	if value, ok := (*c)[key]; ok {
		return value, nil
	}
	value, err := compile()
	if err != nil {
		return value, err
	}
	if *c == nil || len(*c) == mostCached {
		*c = cache[K, V]{}
	}
	(*c)[key] = value
	return value, nil
}
