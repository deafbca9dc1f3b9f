package store

import (
	"errors"
	"slices"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/network"
)

// Tensors splits a flat vector into its named parts.
func Tensors(layout network.Layout, flat []float32) []Tensor {
	torch, tensors := layout.ToTorch(flat), make([]Tensor, len(layout))
	for i, e := range layout {
		tensors[i] = Tensor{e.Name, e.Shape, npy.BytesInPlace(e.Of(torch))}
	}
	return tensors
}

// Flat undoes Tensors.
func Flat(layout network.Layout, tensors []Tensor) ([]float32, error) {
	if !slices.EqualFunc(layout, tensors, func(e network.Entry, t Tensor) bool {
		return e.Name == t.Name && slices.Equal(e.Shape, t.Shape) && 4*e.Size() == len(t.Data)
	}) {
		return nil, fault.Inputf("the stored weights do not fit the model")
	}
	torch := limit.Make[float32](layout.Size())
	for i, t := range tensors {
		npy.Decode(layout[i].Of(torch), t.Data)
	}
	return layout.FromTorch(torch), nil
}

// NewSnapshot records a network's values.
func NewSnapshot(n *network.Network, step int, v network.Values) *Snapshot {
	return &Snapshot{step, Tensors(n.Params, v.Weights), Tensors(n.Statistics, v.Statistics)}
}

// Values undoes NewSnapshot.
func (s *Snapshot) Values(n *network.Network) (network.Values, error) {
	weights, err := Flat(n.Params, s.Weights)
	statistics, err2 := Flat(n.Statistics, s.Statistics)
	return network.Values{Weights: weights, Statistics: statistics}, errors.Join(err, err2)
}
