// Package systems reads the dynamical systems in a network, for the measures of them.
//
// Each function takes a view's Setup and Weights. It fails with [measures.ErrNotApplicable]
// if the network is not of its form, and with [measures.ErrUndefined] if a number is not
// finite. With nil weights it checks the form and fills in only the names, as a Plan needs.
//
// Matrices that a layer derives from its parameters come from that layer's own graph, run
// in float32, so they are the numbers of the forward pass. All act on column vectors.
package systems

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

// A Diagonal is the discrete system of an nn.LRU, nn.S4D or nn.S5. From x[−1] = 0,
//
//	x[t] = A ⊙ x[t−1] + B·u[t],  y[t] = Re(C·x[t]) + D·u[t]
//
// so its real impulse response is h₀ = D + Re(CB) and h_k = Re(C·Aᵏ·B). No conjugate
// states are implied. In an S4D each state reads one input and feeds one output, so B and C
// are mostly exact zeros, and it pays to skip those.
type Diagonal struct {
	Name string       // of the layer: lru1, s4d2, s5_1
	A    []complex128 // the poles, one for each state
	B, C *mat.CDense  // [states, inputs] and [outputs, states]
	D    *mat.Dense   // [outputs, inputs]
}

func isDiagonal(l layers.Layer) bool { return is[nn.LRU](l) || is[nn.S4D](l) || is[nn.S5](l) }

func is[T nn.Layer](l layers.Layer) bool {
	_, ok := l.Options.(T)
	return ok
}

// Diagonals returns the system of each state-space layer, in any network that has one.
func Diagonals(s measures.Setup, weights []measures.Tensor) (all []Diagonal, err error) {
	for _, l := range layers.Of(s) {
		if isDiagonal(l) {
			d, err := diagonalOf(l, weights)
			if err != nil {
				return nil, err
			}
			all = append(all, d)
		}
	}
	if all == nil {
		return nil, measures.NotApplicable("the network has no state-space layer")
	}
	return all, nil
}

func diagonalOf(l layers.Layer, weights []measures.Tensor) (Diagonal, error) {
	d, width := Diagonal{Name: l.Name}, l.Shape[1]
	if weights == nil {
		return d, nil
	}
	parts, err := shown(l, width, weights)
	if err != nil {
		return d, err
	}
	at := func(part, i int) complex128 { return complex(parts[2*part][i], parts[2*part+1][i]) }
	states := len(parts[0])
	d.B = mat.NewCDense(states, width, nil)
	d.C = mat.NewCDense(width, states, nil)
	d.D = mat.NewDense(width, width, nil)
	for j := range states {
		d.A = append(d.A, at(0, j))
		if is[nn.S4D](l) {
			d.B.Set(j, j%width, at(1, j))
			d.C.Set(j%width, j, at(2, j))
			continue
		}
		for i := range width {
			d.B.Set(j, i, at(1, i*states+j))
			d.C.Set(i, j, at(2, j*width+i))
		}
	}
	for i, direct := range parts[6] {
		d.D.Set(i, i, direct)
	}
	return d, nil
}

// An Affine is x ↦ Weight·x + Bias.
type Affine struct {
	Name   string
	Weight *mat.Dense // [out, in]
	Bias   []float64  // nil if there is none
}

func affineOf(l layers.Layer, weights []measures.Tensor) (Affine, error) {
	if weights == nil {
		return Affine{Name: l.Name}, nil
	}
	weight, bias, err := layers.WeightAndBias(weights, l.Name, 0, 0)
	if err != nil {
		return Affine{}, err
	}
	return Affine{l.Name, mat.NewDense(weight.Shape[0], weight.Shape[1], weight.Data), bias}, nil
}

// FieldOf returns the field h′ = Weight·σ(h) + Bias of a network's one nn.ODE, which does not
// depend on time, and is followed from 0 to 1. The field is linear in these parameters, so they
// are the θ of Marion 2023. The layers around it, such as the two dense ones of a
// models.NeuralODE, are no part of that θ.
func FieldOf(s measures.Setup, weights []measures.Tensor) (Affine, error) {
	g := layers.Of(s)
	i := slices.IndexFunc(g, is[nn.ODE])
	if i < 0 {
		return Affine{}, measures.NotApplicable("the network has no neural ODE")
	}
	if slices.ContainsFunc(g[i+1:], is[nn.ODE]) {
		return Affine{}, measures.NotApplicable("the network has more than one neural ODE, so its field depends on time")
	}
	return affineOf(g[i], weights)
}

// An LPV is a linear parameter-varying system in continuous time. With p₀ = 1 and x(0) = 0,
//
//	x′ = Σ pᵢ·(A[i]·x + B[i]·u),  y = Σ pᵢ·C[i]·x
//
// There are len(A) − 1 scheduling signals, which the layer clips to [−1, 1]. nn.LPV is built so
// that the weighted Lyapunov operator is stable for λ up to that number plus 0.02, at least.
//
// The network's output is a solver's approximation of y at the end. Each step of a row is
// u and then p, both held for the time Step; so ‖u‖² in L2 is Step·Σ‖u[t]‖².
type LPV struct {
	Name    string
	A, B, C []*mat.Dense // [states, states], [states, inputs] and [outputs, states]
	Step    float64
}

// LPVOf returns the system of a network that is one nn.LPV on its input, and nothing else.
func LPVOf(s measures.Setup, weights []measures.Tensor) (LPV, error) {
	g := layers.Of(s)
	if len(g) != 2 || !is[nn.Unroll](g[0]) || !is[nn.LPV](g[1]) {
		return LPV{}, measures.NotApplicable("the network is not a linear parameter-varying system alone")
	}
	l := g[1]
	options := l.Options.(nn.LPV)
	system := LPV{Name: l.Name, Step: options.Step}
	if weights == nil {
		return system, nil
	}
	features := g[0].Shape[1]
	parts, err := shown(l, features, weights)
	if err != nil {
		return LPV{}, err
	}
	// The layer has the transposes, side by side.
	split := func(values []float64, in, out int) (matrices []*mat.Dense) {
		all := mat.NewDense(in, len(values)/in, values)
		for i := range options.Scheduling + 1 {
			matrices = append(matrices, mat.DenseCopyOf(all.Slice(0, in, i*out, (i+1)*out).T()))
		}
		return matrices
	}
	n := options.States
	system.A = split(parts[0], n, n)
	system.B = split(parts[1], features-options.Scheduling, n)
	system.C = split(parts[2], n, options.Out)
	return system, nil
}
