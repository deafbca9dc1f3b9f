package norms

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/measures"
)

// AllLayerMargin is the mean over training rows of the least ‖δ‖₂ that makes the
// network wrong when each block computes hₗ = fₗ(hₗ₋₁) + δₗ‖hₗ₋₁‖₂ (Wei and Ma 2019).
// A block is a weight layer or a residual block, with all that follows up to the next.
// The search is local, so each row's value is an upper bound. Its parts are /p10
// and /median. Zero values mean defaults.
type AllLayerMargin struct {
	Rows   measures.Count `help:"how many training rows to use, or all (default 2000)"`
	Rivals int            `help:"how many of a row's highest wrong classes to search towards (default 3)"`
	Steps  int            `help:"steps of the search for each rival, at least 5 (default 20)"`
}

const (
	fewestSearchSteps = 5
	// A search aims this share of the starting gap beyond the boundary, so as to cross it.
	overshoot = 1e-4
	// chunkNumbers limits the size of the perturbations that are held at once.
	chunkNumbers = 1 << 22
)

// Name returns all_layer_margin.
func (AllLayerMargin) Name() string { return "all_layer_margin" }

// Plan checks the options, and declines regression, test views, and layers whose blocks are unknown.
func (a AllLayerMargin) Plan(s measures.Setup) (measures.Plan, error) {
	a.Rivals, a.Steps = cmp.Or(a.Rivals, 3), cmp.Or(a.Steps, 20)
	if a.Rivals < 1 || a.Steps < fewestSearchSteps {
		return measures.Plan{}, fault.Inputf("rivals must be at least 1 and steps at least %d, not %d and %d", fewestSearchSteps, a.Rivals, a.Steps)
	}
	err := cmp.Or(a.Rows.Fill(measures.DefaultRows), needClasses(s), needOneView(s), layers.Of(s).CheckFeedForward())
	if err == nil && len(blockEnds(s)) < 2 {
		err = measures.NotApplicable("the network has no dense or convolutional layer whose input has a length")
	}
	return planOf(a, "p10", "median"), err
}

func needOneView(s measures.Setup) error {
	if s.Views > 1 {
		return measures.NotApplicable("it perturbs the layers of one pass, and with test_views the output is a mean of several")
	}
	return nil
}

// Measure returns the values in the order of the plan's keys.
func (a AllLayerMargin) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	plan, err := a.Plan(v.Setup())
	if err != nil {
		return nil, err
	}
	a = plan.Options.(AllLayerMargin)
	rows, ends, width := v.Sample(a.Rows), blockEnds(v.Setup()), 0
	for _, end := range ends[1:] {
		width += end.Units()
	}
	s, size := sample{total: rows.From.Len()}, max(1, chunkNumbers/width)
	for first := 0; first < rows.Len(); first += size {
		measures.ReportProgress(ctx, first, rows.Len())
		chunk := measures.Rows{From: rows.From}
		for i := first; i < min(first+size, rows.Len()); i++ {
			chunk.Index = append(chunk.Index, rows.At(i))
		}
		margins, err := a.search(ctx, v, chunk, ends)
		if err != nil {
			return nil, err
		}
		s.values = append(s.values, margins...)
	}
	if slices.Contains(s.values, math.Inf(1)) {
		return nil, measures.Undefined("no perturbation was found that flips one of the rows, as happens when its activations are all 0")
	}
	return labelled(plan, s.mean(), s.quantile(0.1), s.quantile(0.5)), nil
}

// blockEnds returns the layer that gives h₀, and then the last layer of each block. No skip connection goes around one.
// h₀ is the input. Tokens have no length, so for them it is the output of the first block, which embeds them.
func blockEnds(s measures.Setup) (ends []layers.Layer) {
	if s.Data.Tokens() == 0 {
		ends = append(ends, layers.Layer{Layer: measures.Layer{Name: measures.Input}})
	}
	g := layers.Of(s)
	skipped := make([]bool, len(g))
	for i, l := range g {
		for j := slices.Min(l.From) + 1; j < i; j++ {
			skipped[j] = true
		}
	}
	open := false // a weight layer has come since the last end
	for i, l := range g {
		open = open || l.Weighted()
		if open && !skipped[i] && (i == len(g)-1 || skipped[i+1] || g[i+1].Weighted()) {
			ends = append(ends, l)
			open = false
		}
	}
	return ends
}

// A pursuit is the search for the perturbations of some rows.
type pursuit struct {
	measures.Probe // its shifts are δ
	labels         []int
	classes        int
	least          []float64 // the norm of the smallest δ that has flipped each row
}

// search returns each row's margin, or +∞ if nothing flipped it.
func (a AllLayerMargin) search(ctx context.Context, v measures.View, rows measures.Rows, ends []layers.Layer) ([]float64, error) {
	p := pursuit{classes: v.Setup().Data.Classes(), least: slices.Repeat([]float64{math.Inf(1)}, rows.Len())}
	p.Rows, p.Mix = rows, make([]float32, rows.Len()*p.classes)
	before := ends[0].Name
	for _, end := range ends[1:] {
		by := make([]float32, rows.Len()*end.Units())
		p.Shifts, before = append(p.Shifts, measures.Shift{Layer: end.Name, RelativeTo: before, By: by}), end.Name
	}
	raw, err := v.Outputs(ctx, rows)
	if err != nil {
		return nil, err
	}
	start, finite := kernel.Widen(nil, raw.Float32s())
	if !finite {
		return nil, errOutputs
	}
	rivals := make([][]int, rows.Len())
	for i := range rivals {
		p.labels = append(p.labels, rows.From.Label(rows.At(i)))
		rivals[i] = ranked(start[i*p.classes:][:p.classes], p.labels[i])
	}
	for rank := range min(a.Rivals, p.classes-1) {
		clear(p.Mix)
		for i, label := range p.labels {
			p.Mix[i*p.classes+label], p.Mix[i*p.classes+rivals[i][rank]] = 1, -1
		}
		if err := p.pursue(ctx, v, start, a.Steps); err != nil {
			return nil, err
		}
	}
	return p.least, nil
}

// ranked returns the wrong classes, that with the highest output first.
func ranked(outputs []float64, label int) (classes []int) {
	for k := range outputs {
		if k != label {
			classes = append(classes, k)
		}
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(outputs[b], outputs[a]) })
	return classes
}

// pursue searches from δ = 0 for the boundary where the mix of outputs is 0. Each step
// shrinks δ, then projects it on the linearised boundary. The shrinking fades out, so that
// δ settles in spite of kinks.
func (p *pursuit) pursue(ctx context.Context, v measures.View, start []float64, steps int) error {
	for _, shift := range p.Shifts {
		clear(shift.By)
	}
	for step := range steps {
		response, err := v.Probe(ctx, p.Probe)
		if err != nil {
			return err
		}
		keep := 1 - square(max(0, 1-float64(step)/float64(steps-3)))
		all, _ := kernel.Widen(nil, response.Outputs.Float32s())
		for row, label := range p.labels {
			var delta, gradient [][]float32
			for i, shift := range p.Shifts {
				width := len(shift.By) / len(p.labels)
				delta, gradient = append(delta, shift.By[row*width:][:width]), append(gradient, response.Gradients[i].Floats()[row*width:][:width])
			}
			outputs, beyond := all[row*p.classes:][:p.classes], 0.0
			if marginOf(outputs, label) <= 0 {
				p.least[row] = min(p.least[row], math.Sqrt(squaredNorm(delta)))
			}
			for k, mix := range p.Mix[row*p.classes:][:p.classes] {
				at := start[row*p.classes+k]
				beyond += float64(mix)*(outputs[k]+overshoot*at) + 0x1p-21*math.Abs(float64(mix)*at) // and beyond rounding
			}
			project(delta, gradient, keep, beyond)
		}
	}
	return nil
}

// project moves δ to the point nearest keep·δ at which a function, with the given value
// and gradient at δ, is 0 to first order.
func project(delta, gradient [][]float32, keep, value float64) {
	for i := range delta {
		for j, d := range delta[i] {
			value += (keep - 1) * float64(d) * float64(gradient[i][j])
		}
	}
	length := value / squaredNorm(gradient)
	if !kernel.Finite(length) {
		return
	}
	for i := range delta {
		for j, d := range delta[i] {
			delta[i][j] = float32(keep*float64(d) - length*float64(gradient[i][j]))
		}
	}
}

func squaredNorm(parts [][]float32) (sum float64) {
	for _, part := range parts {
		sum += kernel.SumSquares(part)
	}
	return sum
}
