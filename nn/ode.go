package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
)

// A Solver takes the steps of a differential equation. Gradients are those of its steps.
type Solver string

// The solvers. The empty Solver is RK4.
const (
	Euler Solver = "euler"
	RK4   Solver = "rk4" // the classical Runge-Kutta method, of order 4
)

// mostSolverSteps bounds a graph, which has nodes for every step.
const mostSolverSteps = 1024

func (s Solver) check(steps int) error {
	if s != Euler && s != RK4 {
		return fmt.Errorf("the solver must be %s or %s, not %q", Euler, RK4, s)
	}
	if steps < 1 || steps > mostSolverSteps {
		return fmt.Errorf("the solver takes from 1 to %d steps, not %d", mostSolverSteps, steps)
	}
	return nil
}

// advance follows x′ = field(x) for a time h.
func (s Solver) advance(x *gorgonia.Node, h float64, field func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	moved := func(time float64, slope *gorgonia.Node) *gorgonia.Node { return ops.Add(x, ops.Scale(slope, time)) }
	k1 := field(x)
	if s == Euler {
		return moved(h, k1)
	}
	k2 := field(moved(h/2, k1))
	k3 := field(moved(h/2, k2))
	k4 := field(moved(h, k3))
	return moved(h/6, ops.Add(ops.Add(k1, k4), ops.Scale(ops.Add(k2, k3), 2)))
}

// ODE is a neural ODE. It follows h′ = W·σ(h) + b from its input at time 0 to time 1, in
// equal steps that share W and b. With Euler's, it is a residual network with tied weights.
type ODE struct {
	Activation Layer // σ, one of this package's; default ReLU{}
	Solver     Solver
	Steps      int // default 4
	NoBias     bool
}

// Build implements Layer.
func (o ODE) Build(b *Builder, h *gorgonia.Node) (*gorgonia.Node, error) {
	o.Solver = cmp.Or(o.Solver, RK4)
	o.Steps = cmp.Or(o.Steps, 4)
	if o.Activation == nil {
		o.Activation = ReLU{}
	}
	return b.opaque("ode", o, h, func(name string) (*gorgonia.Node, error) {
		sigma, ok := o.Activation.(activation)
		if !ok {
			return nil, fmt.Errorf("%T is not one of package nn's activations", o.Activation)
		}
		if h.Dims() != 2 {
			return nil, errors.New("it takes flat rows, so a dense layer must come before it")
		}
		if err := o.Solver.check(o.Steps); err != nil {
			return nil, err
		}
		width, end := h.Shape()[1], h
		weight := b.Weight(name+".weight", width, width)
		bias := b.bias(name, width, width, o.NoBias)
		field := func(h *gorgonia.Node) *gorgonia.Node { return ops.MatMul(sigma.function().Apply(h), weight, bias) }
		for range o.Steps {
			end = o.Solver.advance(end, 1/float64(o.Steps), field)
		}
		return end, nil
	})
}

// LPV is a linear parameter-varying system in continuous time, as in Rácz et al. 2023:
//
//	x′ = A(p)·x + B(p)·u,  y = C(p)·x,  A(p) = A₀ + Σ pᵢ·Aᵢ, and B and C likewise
//
// Each step of its input holds u and then the k scheduling signals p, which are clipped to
// [−1, 1]. Both are held for one step of the solver. x starts at 0, and the output is the last y.
//
// The parameters A, B and C stack the matrices, A from A₁ on. With L = damping and S = rotation,
//
//	A₀ = S − Sᵀ − LᵀL − ½·Σ AᵢᵀAᵢ − (k/2 + 0.01)·I
//
// so the system is stable for every p, and its H2 norm with the weight λ = k is finite.
// The solver's steps are stable only if Step is short beside 1/‖A(p)‖.
type LPV struct {
	States     int     // default 8
	Scheduling int     // k; default 1
	Out        int     // 0 means one for each class or regression target
	Step       float64 // the time between steps; default 0.1
	Solver     Solver
}

// lpvMargin is the rate of decay that an LPV system has beyond what its H2 norm needs.
const lpvMargin = 0.01

// Build implements Layer.
func (l LPV) Build(b *Builder, signals *gorgonia.Node) (*gorgonia.Node, error) {
	l.States = cmp.Or(l.States, 8)
	l.Scheduling = cmp.Or(l.Scheduling, 1)
	l.Out = cmp.Or(l.Out, b.Outputs())
	l.Step, l.Solver = cmp.Or(l.Step, 0.1), cmp.Or(l.Solver, RK4)
	return b.sequential("lpv", l, signals, func(name string) (*gorgonia.Node, error) {
		rows := signals.Shape()[0]
		steps := signals.Shape()[1]
		features := signals.Shape()[2]
		inputs, terms := features-l.Scheduling, l.Scheduling+1
		if l.Scheduling < 1 || inputs < 1 {
			return nil, fmt.Errorf("a step of %d numbers cannot hold an input and %d scheduling signals", features, l.Scheduling)
		}
		if !(l.Step > 0 && l.Step <= math.MaxFloat32) {
			return nil, fmt.Errorf("the step must be positive and finite, not %v", l.Step)
		}
		if err := l.Solver.check(steps); err != nil {
			return nil, err
		}
		flow := l.flow(b, name)
		in := b.Weight(name+".B", inputs, terms*l.States)
		out := b.Weight(name+".C", l.States, terms*l.Out)
		b.trace().Show(flow, in, out)

		us := ops.Slice(signals, 2, 0, inputs)
		ps := clipped(ops.Slice(signals, 2, inputs, features))
		ps = ops.Concat(2, ops.Filled(ops.Slice(ps, 2, 0, 1), 1), ps)
		var x, p *gorgonia.Node
		for t := range steps {
			p = ops.Reshape(ops.Slice(ps, 1, t, t+1), rows, terms)
			drive := scheduled(ops.Reshape(ops.Slice(us, 1, t, t+1), rows, inputs), in, p)
			if t == 0 {
				x = ops.Filled(drive, 0)
			}
			x = l.Solver.advance(x, l.Step, func(x *gorgonia.Node) *gorgonia.Node { return ops.Add(scheduled(x, flow, p), drive) })
		}
		return scheduled(x, out, p), nil
	})
}

// flow returns A₀ᵀ, A₁ᵀ, … side by side.
func (l LPV) flow(b *Builder, name string) *gorgonia.Node {
	n := l.States
	rotation := b.Weight(name+".rotation", n, n)
	damping := b.Weight(name+".damping", n, n)
	varying := b.Weight(name+".A", n, l.Scheduling*n)
	loss := ops.Add(ops.Gram(damping), ops.Scale(ops.Gram(varying), 0.5))
	loss = ops.Add(loss, ops.Scale(ops.Identity(loss), float64(l.Scheduling)/2+lpvMargin))
	return ops.Concat(1, ops.Sub(ops.Sub(rotation, ops.Transpose(rotation)), loss), varying)
}

// scheduled returns Σ pᵢ·x·Mᵢ, for matrices Mᵢ that lie side by side.
func scheduled(x, matrices, p *gorgonia.Node) *gorgonia.Node {
	weights := ops.Broadcast(p, 2, matrices.Shape()[1]/p.Shape()[1])
	return ops.SumAxes(ops.Mul(ops.Reshape(ops.MatMul(x, matrices, nil), weights.Shape()...), weights), 1, 2)
}

// clipped holds p within [−1, 1], and leaves it exactly as it is there.
func clipped(p *gorgonia.Node) *gorgonia.Node {
	return ops.Add(ops.Sub(p, ops.ReLU(ops.Affine(p, 1, -1), 0)), ops.ReLU(ops.Affine(p, -1, -1), 0))
}
