package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
)

// LRU is the linear recurrent unit of Orvieto et al. 2023. With complex states x, from 0:
//
//	x[t] = λ ⊙ x[t−1] + γ ⊙ B·u[t],  y[t] = Re(C·x[t]) + D ⊙ u[t]
//	λ = exp(−10⁻⁵ − exp(nu_log) + i·exp(theta_log)),  γ = √(1 − |λ|²)
//
// The 10⁻⁵ keeps |λ| below 1 in float32 too. γ follows λ, where the paper trains it apart.
type LRU struct {
	States int // complex ones; default 32
	// The poles start uniformly on a sector of a ring.
	MinRadius float64 `help:"default 0"`
	MaxRadius float64 // default 0.999
	MaxPhase  float64 // default 2π
}

// Build implements Layer.
func (l LRU) Build(b *Builder, u *gorgonia.Node) (*gorgonia.Node, error) {
	l.States = cmp.Or(l.States, 32)
	l.MaxRadius = cmp.Or(l.MaxRadius, 0.999)
	l.MaxPhase = cmp.Or(l.MaxPhase, 2*math.Pi)
	return b.sequential("lru", l, u, func(name string) (*gorgonia.Node, error) {
		if !(0 <= l.MinRadius && l.MinRadius <= l.MaxRadius && l.MaxRadius < 1) {
			return nil, fmt.Errorf("the radii must be in order, at least 0 and below 1, not %v and %v", l.MinRadius, l.MaxRadius)
		}
		if !(l.MaxPhase > 0 && l.MaxPhase <= 2*math.Pi) {
			return nil, fmt.Errorf("the largest phase must be above 0 and at most 2π, not %v", l.MaxPhase)
		}
		nu := b.randomParam(name+".nu_log", func(_ int, uniform float64) float64 {
			inner, outer := l.MinRadius*l.MinRadius, l.MaxRadius*l.MaxRadius
			return math.Log(-math.Log(max(inner+uniform*(outer-inner), math.SmallestNonzeroFloat32)) / 2)
		}, l.States)
		theta := b.randomParam(name+".theta_log", func(_ int, uniform float64) float64 { return math.Log(l.MaxPhase) + math.Log(uniform) }, l.States)
		decay := ops.Affine(ops.Exp(nu), 1, leastDecay)
		squared := oneMinusExp(ops.Scale(decay, 2))
		gamma := ops.Mul(squared, ops.Rsqrt(squared))
		in := b.complexWeight(name+".B", u.Shape()[2], l.States)
		return b.coupled(name, u, polar(decay, ops.Exp(theta)), in.scaled(gamma)), nil
	})
}

// S5 is the layer of Smith et al. 2023: the system x′ = Λx + Bu, y = Re(Cx) + D ⊙ u, whose
// input is held for a time Δ at each step. Each complex state has its own
//
//	Δ = exp(log_dt),  Λ = −10⁻⁵/Δ − exp(log_A_real) + i·A_imag
//
// Λ starts as the eigenvalues of HiPPO-N in the upper half plane.
type S5 struct {
	States int // complex ones; default 32
	// Δ starts log-uniformly between these, by default 0.001 and 0.1.
	MinStep, MaxStep float64
}

// Build implements Layer.
func (s S5) Build(b *Builder, u *gorgonia.Node) (*gorgonia.Node, error) {
	s.States = cmp.Or(s.States, 32)
	s.MinStep = cmp.Or(s.MinStep, 0.001)
	s.MaxStep = cmp.Or(s.MaxStep, 0.1)
	return b.sequential("s5_", s, u, func(name string) (*gorgonia.Node, error) {
		poles, gain, err := b.zeroOrderHold(name, s.MinStep, s.MaxStep, func(i int) float64 { return hippoFrequency(i, s.States) }, s.States)
		if err != nil {
			return nil, err
		}
		return b.coupled(name, u, poles, b.complexWeight(name+".B", u.Shape()[2], s.States).times(gain)), nil
	})
}

// S4D is the diagonal S4 of Gu et al. 2022. Each feature passes through a system of its
// own, which is as in S5 but has B = 1 and one Δ. A_imag starts at 0, π, 2π, ….
type S4D struct {
	States int // complex ones, for each feature; default 8
	// Δ starts log-uniformly between these, by default 0.001 and 0.1.
	MinStep, MaxStep float64
}

// Build implements Layer.
func (s S4D) Build(b *Builder, u *gorgonia.Node) (*gorgonia.Node, error) {
	s.States = cmp.Or(s.States, 8)
	s.MinStep = cmp.Or(s.MinStep, 0.001)
	s.MaxStep = cmp.Or(s.MaxStep, 0.1)
	return b.sequential("s4d", s, u, func(name string) (*gorgonia.Node, error) {
		rows, steps, width := u.Shape()[0], u.Shape()[1], u.Shape()[2]
		poles, in, err := b.zeroOrderHold(name, s.MinStep, s.MaxStep, func(i int) float64 { return math.Pi * float64(i/width) }, s.States, width)
		if err != nil {
			return nil, err
		}
		out := b.complexWeight(name+".C", s.States, width)
		direct := b.system(name, width, poles, in, out)
		drive := ops.Mul(ops.Broadcast(u, 2, 2*s.States), ops.Concat(0, in.re, in.im))
		x := ops.Recur(ops.Reshape(drive, rows, steps, 2, s.States*width), poles.stacked())
		y := ops.SumAxes(ops.Mul(ops.Reshape(x, drive.Shape()...), out.realPart()), 2, 3)
		return ops.Add(y, ops.Mul(u, direct)), nil
	})
}

// leastDecay is the least −ln|λ|. It is some fifty times the rounding of a float32 pole.
const leastDecay = 1e-5

// randomParam returns a parameter whose element i starts as a function of a draw from (0, 1).
func (b *Builder) randomParam(name string, start func(i int, uniform float64) float64, shape ...int) *gorgonia.Node {
	return b.trace().Param(network.Entry{Name: name, Shape: shape, Draw: func(i int, source *random.Source) float64 {
		return start(i, source.Float64())
	}}, shape...)
}

func (b *Builder) complexWeight(name string, in, out int) complexNode {
	return complexNode{b.Weight(name+"_re", in, out), b.Weight(name+"_im", in, out)}
}

// zeroOrderHold declares a diagonal system in continuous time, with one Δ for each place on the last
// axis. It returns the poles exp(ΔΛ), and the input's gain (exp(ΔΛ) − 1)/Λ.
func (b *Builder) zeroOrderHold(name string, minStep, maxStep float64, frequency func(i int) float64, shape ...int) (poles, gain complexNode, err error) {
	if !(0 < minStep && minStep <= maxStep && maxStep <= math.MaxFloat32) {
		return poles, gain, errors.New("the least and the greatest step must be positive, finite and in order")
	}
	damping := b.randomParam(name+".log_A_real", func(int, float64) float64 { return math.Log(0.5) }, shape...)
	turning := b.randomParam(name+".A_imag", func(i int, _ float64) float64 { return frequency(i) }, shape...)
	step := ops.Exp(b.randomParam(name+".log_dt", func(_ int, uniform float64) float64 {
		return (1-uniform)*math.Log(minStep) + uniform*math.Log(maxStep)
	}, shape[len(shape)-1]))
	decay := ops.Affine(ops.Mul(ops.Exp(damping), step), 1, leastDecay)
	phase := ops.Mul(turning, step)
	poles = polar(decay, phase)

	// 1 − Re λ = (1 − |λ|)·cos φ + 2·sin²(φ/2), in which nothing cancels near λ = 1.
	half := ops.Sin(ops.Scale(phase, 0.5))
	shortfall := complexNode{ops.Add(ops.Mul(oneMinusExp(decay), ops.Cos(phase)), ops.Scale(ops.Mul(half, half), 2)), ops.Scale(poles.im, -1)}
	squared := ops.Add(ops.Mul(decay, decay), ops.Mul(phase, phase))
	inverse := complexNode{ops.Div(decay, squared), ops.Div(phase, squared)} // of −ΔΛ
	return poles, shortfall.times(inverse).scaled(step), nil
}

// coupled runs a system in which every state reads all features, and feeds them all.
func (b *Builder) coupled(name string, u *gorgonia.Node, poles, in complexNode) *gorgonia.Node {
	rows := u.Shape()[0]
	steps := u.Shape()[1]
	width := u.Shape()[2]
	states := poles.re.Shape()[0]
	out := b.complexWeight(name+".C", states, width)
	direct := b.system(name, width, poles, in, out)
	drive := ops.Linear(u, ops.Concat(1, in.re, in.im), nil)
	x := ops.Recur(ops.Reshape(drive, rows, steps, 2, states), poles.stacked())
	return ops.Add(ops.Linear(ops.Reshape(x, drive.Shape()...), out.realPart(), nil), ops.Mul(u, direct))
}

// system declares D, and shows measures the discrete system that the layer runs.
func (b *Builder) system(name string, width int, poles, in, out complexNode) (direct *gorgonia.Node) {
	direct = b.randomParam(name+".D", func(_ int, uniform float64) float64 { return 2*uniform - 1 }, width)
	b.trace().Show(poles.re, poles.im, in.re, in.im, out.re, out.im, direct)
	return direct
}

// hippoFrequency returns the imaginary part ω of the i-th eigenvalue from the top, of HiPPO-N
// with 2n rows. That matrix is −½I plus a skew one with the entries ±½√((2j+1)(2k+1)),
// whose eigenvalues iω solve Σ atan((k + ½)/ω) = (i + ½)π.
func hippoFrequency(i, n int) float64 {
	low, high := 0.0, 4*float64(n)*float64(n)
	for high-low > 1e-9*high {
		middle, angle := (low+high)/2, 0.0
		for k := range 2 * n {
			angle += math.Atan((float64(k) + 0.5) / middle)
		}
		if angle > (float64(i)+0.5)*math.Pi {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
