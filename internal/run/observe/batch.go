package observe

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/sealed"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

type batch struct {
	sealed.Marker
	pass   trainer.Minibatch
	from   *data.Rows
	params network.Layout
}

// Batch shows a trainer's latest pass.
func Batch(t *trainer.Trainer, from *data.Rows) hooks.Batch {
	return batch{pass: t.Minibatch(), from: from, params: t.Network.Params}
}

func (b batch) Rows() measures.Rows {
	index := make([]int, len(b.pass.Rows))
	for i, row := range b.pass.Rows {
		index[i] = int(row)
	}
	return measures.Rows{From: b.from, Index: index}
}

func (b batch) Inputs() *tensor.Dense { return fetch(b.pass.Inputs) }
func (b batch) Loss() float64         { return trainer.Mean(b.pass.Losses) }
func (b batch) Losses() *tensor.Dense { return dense(slices.Clone(b.pass.Losses), len(b.pass.Losses)) }

func (b batch) Activations() []measures.Tensor {
	var tensors []measures.Tensor
	for _, a := range b.pass.Activations {
		tensors = append(tensors, measures.Tensor{Name: a.Name, Value: fetch(a.Binding)})
	}
	return tensors
}

func (b batch) Gradients() []measures.Tensor {
	return Tensors(b.params, network.Fetch(b.pass.Gradients))
}

func fetch(b network.Binding) *tensor.Dense {
	torch, shape := make([]float32, b.Buffer.Len()), network.RowShape(b.Node)
	network.RowsToTorch(torch, network.Fetch(b.Buffer), shape)
	return dense(torch, append([]int{b.Node.Shape()[0]}, shape...)...)
}
