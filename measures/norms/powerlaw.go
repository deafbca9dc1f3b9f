package norms

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// PowerLaw is the mean over layers of the exponent α of a power law fitted to the
// largest eigenvalues of WᵀW, by WeightWatcher's rules (Martin and Mahoney 2021).
// The part /weighted is the mean of α·log₁₀(the largest eigenvalue), /layers the
// number of layers in those means, and power_law/fc1 one layer's α. As there, batch
// normalisation is not folded in.
type PowerLaw struct {
	Fewest int `help:"how many eigenvalues a layer needs to be fitted, at least 3 (default 10)"`
}

// WeightWatcher ignores eigenvalues up to this one.
const eigenvalueFloor = 1e-5

// Name returns power_law.
func (PowerLaw) Name() string { return "power_law" }

// Plan checks the options, and names a key for each weight layer.
func (p PowerLaw) Plan(s measures.Setup) (measures.Plan, error) {
	if p.Fewest = cmp.Or(p.Fewest, 10); p.Fewest < 3 {
		return measures.Plan{}, fault.Inputf("fewest must be at least 3, not %d", p.Fewest)
	}
	names, err := withoutConstants(s).OperatorNames()
	plan := planOf(p, append([]string{"weighted", "layers"}, names...)...)
	plan.Memory = s.Copies(8)
	return plan, err
}

// withoutConstants returns the network without its normalisations, gates and fixed linear layers.
func withoutConstants(s measures.Setup) layers.Graph {
	return layers.Of(s).Without(func(l layers.Layer) bool { return l.IsNormalisation() || l.Modulates() || l.IsLinear() && !l.Trained() })
}

// Measure returns the values in the order of the plan's keys.
func (p PowerLaw) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := p.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	p = plan.Options.(PowerLaw)
	operators, err := withoutConstants(v.Setup()).Operators(v.Weights(), nil)
	if err != nil {
		return nil, err
	}
	exponents, logTops := make([]measures.Value, len(operators)), make([]float64, len(operators))
	err = parallel.For(ctx, v.Threads(), len(operators), func(_, i int) {
		if eigenvalues := spectrum(operators[i]); len(eigenvalues) < p.Fewest {
			exponents[i].Undefined = fmt.Sprintf("a fit needs %d eigenvalues above %g, and %s has %d",
				p.Fewest, eigenvalueFloor, operators[i].Name, len(eigenvalues))
		} else {
			exponents[i], logTops[i] = fitTail(eigenvalues), math.Log10(slices.Max(eigenvalues))
		}
	})
	if err != nil {
		return nil, err
	}
	mean, fitted := meanFit(exponents, slices.Repeat([]float64{1}, len(operators)))
	weighted, _ := meanFit(exponents, logTops)
	return labelled(plan, append([]measures.Value{mean, weighted, exact(float64(fitted))}, exponents...)...), nil
}

// meanFit returns the mean of weight·α over the layers that have an α, and their number.
func meanFit(exponents []measures.Value, weights []float64) (mean measures.Value, fitted int) {
	for i, alpha := range exponents {
		if alpha.Undefined == "" {
			mean.Number, mean.StdErr = mean.Number+weights[i]*alpha.Number, math.Hypot(mean.StdErr, weights[i]*alpha.StdErr)
			fitted++
		}
	}
	if fitted == 0 {
		return measures.Value{Undefined: "no layer has a fit: " + exponents[0].Undefined}, 0
	}
	if fitted < len(exponents) {
		mean.Note = fmt.Sprintf("over the %d of %d layers that have a fit", fitted, len(exponents))
	}
	mean.Number, mean.StdErr = mean.Number/float64(fitted), mean.StdErr/float64(fitted)
	return mean, fitted
}

// spectrum returns a layer's eigenvalues above the floor and above rounding, in rising
// order. A convolution pools those of its matrix for each tap, and halves them as WeightWatcher does.
func spectrum(o linear.Operator) (eigenvalues []float64) {
	taps, scale := o.Taps(), 1.0
	if o.IsConv {
		scale = 0.5
	}
	var multiplier kernel.Multiplier[float64]
	for tap := range taps {
		w := kernel.Matrix[float64]{Data: o.Weight[tap:], Rows: o.Out.Channels, Cols: o.GroupChannels(), RowStride: o.GroupChannels() * taps, ColStride: taps}
		if w.Rows > w.Cols {
			w = w.T()
		}
		gram := make([]float64, w.Rows*w.Rows)
		multiplier.Mul(kernel.RowMajor(gram, w.Rows, w.Rows), w, w.T())
		var eigen mat.EigenSym
		if !eigen.Factorize(mat.NewSymDense(w.Rows, gram), false) {
			return nil
		}
		values := eigen.Values(nil)
		floats.Scale(scale, values)
		floor := max(eigenvalueFloor, float64(w.Cols)*0x1p-52*slices.Max(values))
		eigenvalues = append(eigenvalues, slices.DeleteFunc(values, func(x float64) bool { return x <= floor })...)
	}
	slices.Sort(eigenvalues)
	return eigenvalues
}

// fitTail fits a density ∝ x^−α by maximum likelihood to each tail of the rising values,
// and keeps the fit whose Kolmogorov-Smirnov distance is least (Clauset 2009).
func fitTail(sorted []float64) measures.Value {
	best, least := measures.Value{Undefined: "the eigenvalues are all equal, to the precision of the weights"}, math.Inf(1)
	if sorted[len(sorted)-1] < sorted[0]*(1+1e-5) {
		return best
	}
	logs := make([]float64, len(sorted))
	for i, x := range sorted {
		logs[i] = math.Log(x)
	}
	start := 0
	for first := range len(logs) - 1 {
		tail, spread := logs[first:], 0.0
		for _, log := range tail {
			spread += log - tail[0]
		}
		if spread == 0 {
			break
		}
		n, distance := float64(len(tail)), 0.0
		for i := 0; i < len(tail) && distance < least; i++ {
			distance = max(distance, math.Abs(-math.Expm1(-n/spread*(tail[i]-tail[0]))-float64(i)/n))
		}
		if distance < least {
			least, start, best = distance, first, measures.Value{Number: 1 + n/spread, StdErr: math.Sqrt(n) / spread}
			best.Note = fmt.Sprintf("fitted to the largest %d of %d eigenvalues, at a distance of %.2g", len(tail), len(logs), distance)
		}
	}
	if best.Undefined == "" {
		d := detail.List(detail.Eigenvalues, "eigenvalue", sorted)
		d.Facts["tail_from"], d.Facts["tail_count"] = sorted[start], float64(len(sorted)-start)
		best.Details = []measures.Detail{d}
	}
	return best
}
