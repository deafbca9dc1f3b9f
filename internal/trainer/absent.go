package trainer

import (
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/optim"
)

// Absent stands for a stored run's optimiser in a program that does not know its type. The run's
// network can then be used and measured, but none of its steps can be taken.
type Absent struct {
	Type string
	LR   float64
}

// Check implements optim.Optimizer.
func (Absent) Check() error { return nil }

// Update implements optim.Optimizer. It always fails.
func (a Absent) Update(*optim.Step) error {
	return fault.Inputf("the run's optimiser %s is not known to this program, so its steps cannot be taken again; "+
		"use the program that trained it", a.Type)
}

// Runnable refuses options that have an Absent optimiser.
func (o Options) Runnable() error {
	for _, g := range o.groups() {
		if a, ok := g.Optimizer.(Absent); ok {
			return a.Update(nil)
		}
	}
	return nil
}
