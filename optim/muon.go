package optim

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/settings/defaults"
)

// Muon is momentum, orthogonalised by Newton–Schulz iteration (Jordan et al. 2024). It sees each parameter of two or more
// axes as a matrix W, with a row for each unit or filter. With g its gradient, an update is
//
//	m = Momentum·m + g;  X = g + Momentum·m;  X /= ‖X‖ + 10⁻⁷
//	Steps times:  A = X·Xᵀ;  X = 3.4445·X + (−4.7750·A + 2.0315·A²)·X
//	W = (1 − LR·WeightDecay)·W − LR·√max(1, rows/columns)·X.
//
// All other parameters, such as biases, take [Muon.Vectors].
type Muon struct {
	LR          float64 // default 0.02
	Momentum    float64 // default 0.95
	WeightDecay float64
	Steps       int  `help:"the number of Newton–Schulz iterations (default 5)"`
	Rescale     bool `help:"scale each matrix to the norm √rows before its update"`
}

// mostIterations keeps a mistyped number from compiling an endless step.
const mostIterations = 100

// Check implements Optimizer.
func (o Muon) Check() error {
	if o.Steps < 0 || o.Steps > mostIterations {
		return fmt.Errorf("the number of Newton–Schulz steps must be from 1 to %d, not %d", mostIterations, o.Steps)
	}
	return cmp.Or(notNegative("rate", o.LR), belowOne("momentum", o.Momentum), notNegative("weight decay", o.WeightDecay))
}

// Vectors returns the optimiser of the parameters that are not matrices. It is Adam without decay, at a twentieth of
// the rate, so that both are at their defaults together.
func (o Muon) Vectors() Adam { return Adam{LR: o.LR / 20} }

// Update implements Optimizer. It is the plain twin, in float64, of what a run compiles.
func (o Muon) Update(s *Step) error {
	if s.Saved == nil {
		s.Saved = map[string][]float32{} // so that the copy shares it
	}
	vectors := *s
	vectors.Params = nil
	for _, p := range s.Params {
		if len(p.Shape) < 2 {
			vectors.Params = append(vectors.Params, p)
		} else {
			o.updateMatrix(p, s.StateOf(p, "optim.m"), o.LR*s.Factor)
		}
	}
	return o.Vectors().Update(&vectors)
}

func (o Muon) updateMatrix(p Param, m []float32, rate float64) {
	rows, cols := p.Shape[0], len(p.Weights)/p.Shape[0]
	momentum := float32(cmp.Or(o.Momentum, defaults.MuonMomentum))
	direction, squares := make([]float64, len(m)), 0.0
	for i, g := range p.Gradient {
		m[i] = momentum*m[i] + g
		direction[i] = float64(g + momentum*m[i])
		squares += float64(p.Weights[i]) * float64(p.Weights[i])
	}
	x := mat.NewDense(rows, cols, direction)
	x.Scale(1/(mat.Norm(x, 2)+defaults.MuonEpsilon), x)
	for range cmp.Or(o.Steps, defaults.MuonSteps) {
		var a, b, product mat.Dense
		a.Mul(x, x.T())
		b.Mul(&a, &a)
		b.Apply(func(i, j int, square float64) float64 { return defaults.MuonB*a.At(i, j) + defaults.MuonC*square }, &b)
		product.Mul(&b, x)
		x.Scale(defaults.MuonA, x)
		x.Add(x, &product)
	}
	keep, move := 1-rate*o.WeightDecay, rate*math.Sqrt(max(1, float64(rows)/float64(cols)))
	if o.Rescale && squares > 0 {
		keep *= math.Sqrt(float64(rows) / squares)
	}
	for i, w := range p.Weights {
		p.Weights[i] = float32(keep*float64(w) - move*direction[i])
	}
}
