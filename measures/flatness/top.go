package flatness

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
)

// HessianTop returns hessian/top and its residual, for the mean loss over some rows. With batch normalisation that is
// the loss as trained, over the rows' [Batches].
//
// Under cross-entropy, a row that the network is sure of has almost no curvature. So HessianTop first runs Lanczos on
// the rows that the network is least sure of, if they are few. If one product with all the rows then shows that the
// others cannot change which eigenvalue is on top, Lanczos continues on all rows from the hard rows' eigenvector.
// Otherwise it is [TopEigenvalue].
func HessianTop(ctx context.Context, v measures.View, rows measures.Rows, tolerance float64) (top, residual float64, err error) {
	found, err := hessianTop(ctx, v, lossAsTrained(v, rows), tolerance)
	return found.top, found.residual, err
}

// A topSearch is what the search for the top eigenvalue leaves for further use.
type topSearch struct {
	top, residual float64
	iteration     *lanczos         // nil if the Hessian could not be had
	start         func() []float64 // makes the iteration's first vector again
}

func hessianTop(ctx context.Context, v measures.View, loss meanLoss, tolerance float64) (s topSearch, err error) {
	if !(tolerance >= 0) {
		return s, fault.Inputf("the tolerance cannot be %v", tolerance)
	}
	s.start = func() []float64 { return draw(v.Setup().Params, v.Random("hessian/top").NormFloat64) }
	var hard *hardPart
	if loss.batches == nil { // within a batch no row's curvature stands alone
		hard, err = hardPartOf(ctx, v, loss.rows, s.start(), tolerance)
	}
	if err != nil && !errors.Is(err, measures.ErrUndefined) {
		return s, err
	}
	h, err := loss.hessian(ctx, v)
	if err != nil {
		return s, err
	}
	s.iteration = newLanczos(h, s.start())
	fewest := fewestSteps
	if hard != nil {
		if err := s.iteration.step(ctx); err != nil {
			return s, err
		}
		if vector := hard.vector; hard.decides(s.iteration.product) {
			s.start = func() []float64 { return slices.Clone(vector) }
			s.iteration, fewest = newLanczos(h, s.start()), 1
		}
	}
	s.top, s.residual, err = s.iteration.top(ctx, tolerance, fewest, mostSteps)
	return s, err
}

// A hardPart is the part P of a Hessian H that comes from the rows that the network is least sure of.
type hardPart struct {
	vector []float64 // P's top eigenvector
	gap    float64   // between P's two highest eigenvalues
	first  []float64 // P times the random start, of norm 1
}

// caution is the factor by which the estimate of ‖H − P‖ must be below the gap between P's top two eigenvalues.
const caution = 50

// decides reports, given H times the same start, whether H's top eigenvalue is the one
// near P's. By Weyl's inequality it is, unless ‖H − P‖₂ is of the size of the gap. For a
// Gaussian g, ‖(H − P)g‖ is about ‖H − P‖_F, and below ‖H − P‖₂/caution with a
// probability of at most 0.8/caution.
func (p *hardPart) decides(whole []float32) bool {
	squares := 0.0
	for i, y := range whole {
		squares += (float64(y) - p.first[i]) * (float64(y) - p.first[i])
	}
	return caution*math.Sqrt(squares*float64(len(whole))) < p.gap // g's norm is about the root of its length
}

// mostHardSteps bounds the vectors that are kept to make the hard rows' eigenvector.
const mostHardSteps = 30

// hardBasisBytes returns the size of those vectors, or 0 if the hard rows are not searched first.
func hardBasisBytes(s measures.Setup) float64 {
	if bytes := s.Copies(mostHardSteps); s.Data.Classes() > 0 && bytes <= float64(s.Memory/2) {
		return bytes
	}
	return 0
}

// hardPartOf runs Lanczos on the hard rows alone. It returns nil if that would save nothing. It overwrites start.
func hardPartOf(ctx context.Context, v measures.View, rows measures.Rows, start []float64, tolerance float64) (*hardPart, error) {
	if hardBasisBytes(v.Setup()) == 0 {
		return nil, nil
	}
	doubts, err := doubtsOf(ctx, v, rows)
	if doubts == nil {
		return nil, err
	}
	hard := measures.Rows{From: rows.From}
	for _, i := range heaviest(doubts, tolerance) {
		hard.Index = append(hard.Index, rows.At(i))
	}
	if hard.Index == nil || 2*hard.Len() > rows.Len() {
		return nil, nil
	}
	h, err := v.Hessian(ctx, hard)
	if err != nil {
		return nil, err
	}
	p := &hardPart{vector: make([]float64, len(start))}
	fraction := float64(hard.Len()) / float64(rows.Len())
	var basis [][]float32
	l := newLanczos(func(ctx context.Context, dst, x []float32) error {
		basis = append(basis, slices.Clone(x))
		return h(ctx, dst, x)
	}, start)
	if err := l.step(ctx); err != nil || l.exhausted() {
		return nil, err
	}
	p.first, _ = kernel.Widen(nil, l.product)
	floats.Scale(fraction, p.first)
	if _, _, err := l.top(ctx, tolerance/2, fewestSteps, mostHardSteps); err != nil {
		return nil, err
	}
	values, vectors, err := l.eigen()
	if err != nil {
		return nil, err
	}
	last := len(values) - 1
	p.gap = fraction * (values[last] - values[last-1])
	for k, x := range basis {
		weight := vectors.At(k, last)
		for i := range x {
			p.vector[i] += weight * float64(x[i])
		}
	}
	return p, nil
}

// doubtsOf returns (1 − p)·(1 + ‖x‖²) for each row, p being its true class's probability;
// to a factor, that bounds the row's curvature in a linear model. It returns nil if the
// loss is not the cross-entropy.
func doubtsOf(ctx context.Context, v measures.View, rows measures.Rows) ([]float64, error) {
	response, err := v.Probe(ctx, measures.Probe{Rows: rows})
	if err != nil {
		return nil, err
	}
	set, outputs := v.Setup().Data, response.Outputs.Float32s()
	doubts := make([]float64, rows.Len())
	x := make([]float32, set.Features())
	logits := make([]float64, set.Classes())
	for i, loss := range response.Losses.Float32s() {
		for k := range logits {
			logits[k] = float64(outputs[i*len(logits)+k])
		}
		entropy := floats.LogSumExp(logits) - logits[rows.From.Label(rows.At(i))]
		if !(math.Abs(entropy-float64(loss)) <= 1e-4*(1+entropy)) {
			return nil, nil
		}
		rows.Input(i, x)
		doubts[i] = -math.Expm1(-float64(loss)) * (1 + kernel.SumSquares(x))
	}
	return doubts, nil
}

// heaviest returns the fewest indices whose weights make up all but a given fraction of the sum.
func heaviest(weights []float64, fraction float64) []int {
	order := make([]int, len(weights))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[a], weights[b]) })
	for spare := fraction * floats.Sum(weights); len(order) > 0 && weights[order[0]] <= spare; order = order[1:] {
		spare -= weights[order[0]]
	}
	return order
}
