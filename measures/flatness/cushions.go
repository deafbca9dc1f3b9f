package flatness

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/numeric/linear"
	"github.com/gengap/gengap/measures"
)

// With a the input of a layer, x = Aa + b its output, φ its activation, and
// J = ∂(the network's outputs)/∂x:
const (
	layerCushion = "cushion"     // ‖Aa‖/(‖A‖_F‖a‖)
	interlayer   = "interlayer"  // ‖Jx‖/(‖J‖_F‖x‖)
	contraction  = "contraction" // ‖x‖/‖φ(x)‖
)

// A ratio is one of those three at one site, with its value for each row so far.
type ratio struct {
	kind string
	site int
	rows []float64
}

func ratiosOf(sites []site) (ratios []ratio) {
	for _, kind := range []string{layerCushion, interlayer, contraction} {
		for i, at := range sites {
			if kind == layerCushion && at.linear || kind == interlayer && at.hidden || kind == contraction && at.activation != "" {
				ratios = append(ratios, ratio{kind: kind, site: i})
			}
		}
	}
	return ratios
}

// worst is the least cushion or the greatest contraction, as the paper defines them.
func (r ratio) worst() measures.Value {
	kept, v := defined(r.rows)
	if len(kept) == 0 {
		return v
	}
	v.Number = slices.Min(kept)
	if r.kind == contraction {
		v.Number = slices.Max(kept)
	}
	if !kernel.Finite(v.Number) {
		return measures.Value{Undefined: "the activation is 0 for a row whose layer's output is not"}
	}
	return v
}

// operatorsOf returns the map from each linear site's input to its output. A normalisation behind a pooling is no part of that.
func operatorsOf(v measures.View, sites []site) ([]linear.Operator, error) {
	g, weights, statistics := layers.Of(v.Setup()), v.Weights(), v.Statistics()
	folded, err1 := g.LoadFolded(weights, statistics)
	bare, err2 := g.Folded().Load(weights, statistics)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	operators := make([]linear.Operator, len(sites))
	for i, at := range sites {
		if operators[i] = bare[at.index].Operator; at.folded {
			operators[i] = folded[at.index].Operator
		}
	}
	return operators, nil
}

// cushions returns the values in the order of ratiosOf.
func cushions(ctx context.Context, v measures.View, rows measures.Rows, sites []site, progress *meter) ([]measures.Value, error) {
	operators, err := operatorsOf(v, sites)
	if err != nil {
		return nil, err
	}
	frobenius := make([]float64, len(operators))
	for i, o := range operators {
		if sites[i].linear {
			frobenius[i] = o.Frobenius()
		}
	}
	ratios := ratiosOf(sites)
	for _, chunk := range chunks(rows) {
		p, err := passThrough(ctx, v, chunk, sites, progress)
		if err != nil {
			return nil, err
		}
		for k := range ratios {
			r := &ratios[k]
			for i := range chunk.Len() {
				at := sites[r.site]
				row := func(layer string) []float32 { return rowOf(p.outputs[layer], i, chunk.Len()) }
				x, value := row(at.output), 0.0
				switch r.kind {
				case layerCushion:
					value = math.NaN()
					if frobenius[r.site]*norm(row(at.before)) > 0 {
						value = normWithout(x, operators[r.site].Bias) / frobenius[r.site] / norm(row(at.before))
					}
				case interlayer:
					value = math.Sqrt(p.along[r.site][i]/p.squares[r.site][i]) / norm(x)
				case contraction:
					value = norm(x) / norm(row(at.activation))
				}
				r.rows = append(r.rows, value)
			}
		}
	}
	values := make([]measures.Value, len(ratios))
	for i, r := range ratios {
		values[i] = r.worst()
	}
	return values, nil
}

// normWithout returns ‖x − b‖, for a bias with a number for each channel, or none.
func normWithout(x []float32, bias []float64) float64 {
	if bias == nil {
		return norm(x)
	}
	sum := 0.0
	for channel, b := range bias {
		for _, y := range rowOf(x, channel, len(bias)) {
			sum += (float64(y) - b) * (float64(y) - b)
		}
	}
	return math.Sqrt(sum)
}

// A pass is what the ratios need of some rows.
type pass struct {
	outputs        map[string][]float32 // by layer
	along, squares [][]float64          // ‖Jx‖² and ‖J‖_F², by hidden site and row
}

// passThrough takes each J a row at a time, by a backward pass for each output.
func passThrough(ctx context.Context, v measures.View, rows measures.Rows, sites []site, progress *meter) (pass, error) {
	p := pass{outputs: map[string][]float32{}}
	count := rows.Len()
	outputs := v.Setup().Data.Outputs()
	forward := measures.Probe{Rows: rows}
	backward := measures.Probe{Rows: rows, Mix: make([]float32, count*outputs)}
	for _, at := range sites {
		forward.Layers = append(forward.Layers, at.before, at.output)
		if at.activation != "" {
			forward.Layers = append(forward.Layers, at.activation)
		}
		if at.hidden {
			backward.Shifts = append(backward.Shifts, measures.Shift{Layer: at.output})
			p.along, p.squares = append(p.along, make([]float64, count)), append(p.squares, make([]float64, count))
		}
	}
	forward.Layers = slices.Compact(forward.Layers)
	r, err := v.Probe(ctx, forward)
	if err != nil {
		return p, err
	}
	for _, a := range r.Activations {
		p.outputs[a.Name] = a.Floats()
		if !kernel.Finite(norm(a.Floats())) {
			return p, errOverflow
		}
	}
	for output := range outputs {
		clear(backward.Mix)
		for i := range count {
			backward.Mix[i*outputs+output] = 1
		}
		if r, err = v.Probe(ctx, backward); err != nil {
			return p, err
		}
		for s, gradients := range r.Gradients {
			for i := range count {
				g, dot := rowOf(gradients.Floats(), i, count), 0.0
				for j, x := range rowOf(p.outputs[gradients.Name], i, count) {
					dot += float64(g[j]) * float64(x)
				}
				if !kernel.Finite(dot) {
					return p, errOverflow
				}
				p.along[s][i] += dot * dot
				p.squares[s][i] += kernel.SumSquares(g)
			}
		}
		progress.add(ctx, count)
	}
	return p, nil
}
