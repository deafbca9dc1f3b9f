package measures

import "gorgonia.org/tensor"

// A Source is a table of rows, in the shape and the scale of the run's data. Rows
// and data.Rows are sources, and a measure may make its own. Its methods may be
// called concurrently, and must always give the same for a row.
type Source interface {
	Len() int
	// Input writes a row as the network sees it, in channel, row, column order.
	Input(row int, dst []float32)
	// Target writes a row's class number to dst[0], or its regression targets.
	Target(row int, dst []float32)
}

// A Probe asks what the network makes of some rows. Only Rows must be set.
type Probe struct {
	Rows   Source
	Shifts []Shift  // at most one for each layer
	Layers []string // whose outputs are wanted, after any shift; Input is allowed
	// Mix, [rows, outputs], asks for the gradient of Σ Mix·outputs by each shift.
	Mix []float32
}

// A Shift is added to a layer's output, or to the Input.
type Shift struct {
	Layer string
	By    []float32 // [rows, shape…]; nil means zeros
	// RelativeTo may name this layer, an earlier one, or Input. Each row's shift is
	// then multiplied by the Euclidean norm of that output, with the shifts before
	// this one in it.
	RelativeTo string
}

// A Response answers a Probe.
type Response struct {
	Outputs     *tensor.Dense // [rows, outputs]
	Losses      *tensor.Dense // [rows]
	Activations []Tensor      // one for each of the probe's Layers
	Gradients   []Tensor      // one for each shift, shaped as it is; nil without a Mix
}

// A Retraining says how another training departs from the run. Its zero value
// repeats the run bit for bit.
type Retraining struct {
	// Rows replace the training rows. As many rows are visited in the same order.
	Rows Source
	// Seed is added to the run's. θ₀ is then drawn afresh too, unless it was given or pre-trained.
	Seed uint64
	// Steps, if set, replaces the view's step as the length, the schedule's too.
	Steps int
}
