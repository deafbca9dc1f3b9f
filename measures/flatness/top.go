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
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/measures"
)

// HessianTop returns hessian/top and its residual, for the mean loss over some rows. With batch normalisation that is
// the loss as trained, over the rows' [Batches].
//
// Under cross-entropy, a row that the network is sure of has almost no curvature. So HessianTop first runs Lanczos on
// the rows that the network is least sure of, if they are few. If one product with the other rows then shows that
// those cannot change which eigenvalue is on top, Lanczos continues on all rows from the hard rows' eigenvector.
// Otherwise it is [TopEigenvalue].
func HessianTop(ctx context.Context, v measures.View, rows measures.Rows, tolerance float64) (top, residual float64, err error) {
	found, err := hessianTop(ctx, v, lossAsTrained(v, rows), tolerance)
	return found.top, found.residual, err
}

// A topSearch is what the search for the top eigenvalue leaves for further use.
type topSearch struct {
	top, residual float64
	iteration     *lanczos  // nil if the Hessian could not be had
	start         []float64 // the iteration's first vector
}

func hessianTop(ctx context.Context, v measures.View, loss meanLoss, tolerance float64) (s topSearch, err error) {
	if !(tolerance >= 0) {
		return s, fault.Inputf("the tolerance cannot be %v", tolerance)
	}
	start := normals(v.Setup().Params, v.Random("hessian/top").Uint64())
	var hard *hardPart
	if loss.batches == nil { // within a batch no row's curvature stands alone
		hard, err = hardPartOf(ctx, v, loss.rows, start, tolerance)
	}
	if err != nil && !errors.Is(err, measures.ErrUndefined) {
		return s, err
	}
	if hard != nil {
		loss = meanLoss{rows: hard.others}
	}
	h, err := loss.hessian(ctx, v)
	if err != nil {
		return s, err
	}
	fewest := fewestSteps
	if hard != nil {
		decides, err := hard.decides(ctx, h)
		if err != nil {
			return s, err
		}
		if h = hard.plus(h); decides {
			start, fewest = hard.vector, 1
		}
	}
	s.start, s.iteration = start, newLanczos(h, slices.Clone(start))
	s.top, s.residual, err = s.iteration.top(ctx, tolerance, fewest, mostSteps)
	return s, err
}

// normals returns draws from the standard normal distribution. The kernels make them ten times as fast as a rand.Rand.
func normals(size int, seed uint64) []float64 {
	x, words := make([]float32, size), make([]uint32, 2*size)
	kernel.Words(words, random.New(seed, "normals"), 0, 0)
	kernel.AddGaussian(x, words[:size], words[size:], 1)
	wide, _ := kernel.Widen(nil, x)
	return wide
}

// A hardPart is the part P of a Hessian H that comes from the rows that the network is least sure of.
type hardPart struct {
	hessian  measures.Operator // of the hard rows' mean loss
	fraction float64           // of the rows that are hard, so that P is fraction·hessian
	others   measures.Rows
	first    []float32 // the random start, of norm 1
	vector   []float64 // P's top eigenvector
	gap      float64   // between P's two highest eigenvalues
}

// caution is the factor by which the estimate of ‖H − P‖ must be below the gap between P's top two eigenvalues.
const caution = 50

// decides reports, given the Hessian of the other rows, whether H's top eigenvalue is the one
// near P's. By Weyl's inequality it is, unless ‖H − P‖₂ is of the size of the gap. For a
// Gaussian g, ‖(H − P)g‖ is about ‖H − P‖_F, and below ‖H − P‖₂/caution with a
// probability of at most 0.8/caution.
func (p *hardPart) decides(ctx context.Context, others measures.Operator) (bool, error) {
	product := make([]float32, len(p.first))
	err := others(ctx, product, p.first)
	norm := (1 - p.fraction) * math.Sqrt(kernel.SumSquares(product)*float64(len(product))) // g's norm is about the root of its length
	return caution*norm < p.gap, err
}

// plus returns H, given the Hessian of the other rows.
func (p *hardPart) plus(others measures.Operator) measures.Operator {
	hard, fraction, rest := p.hessian, p.fraction, make([]float32, len(p.first))
	return func(ctx context.Context, dst, x []float32) error {
		if err := cmp.Or(hard(ctx, dst, x), others(ctx, rest, x)); err != nil {
			return err
		}
		for i, y := range rest {
			dst[i] = float32(fraction*float64(dst[i]) + (1-fraction)*float64(y))
		}
		return nil
	}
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

// hardPartOf runs Lanczos on the hard rows alone. It returns nil if that would save nothing.
func hardPartOf(ctx context.Context, v measures.View, rows measures.Rows, start []float64, tolerance float64) (*hardPart, error) {
	if hardBasisBytes(v.Setup()) == 0 {
		return nil, nil
	}
	doubts, err := doubtsOf(ctx, v, rows)
	if doubts == nil {
		return nil, err
	}
	easy, hard := splitByWeight(doubts, tolerance)
	if len(hard) == 0 || len(hard) > len(easy) {
		return nil, nil
	}
	p := &hardPart{fraction: float64(len(hard)) / float64(rows.Len()), others: pick(rows, easy), vector: make([]float64, len(start))}
	if p.hessian, err = v.Hessian(ctx, pick(rows, hard)); err != nil {
		return nil, err
	}
	var basis [][]float32
	l := newLanczos(func(ctx context.Context, dst, x []float32) error {
		basis = append(basis, slices.Clone(x))
		return p.hessian(ctx, dst, x)
	}, slices.Clone(start))
	if err := l.step(ctx); err != nil || l.exhausted() {
		return nil, err
	}
	p.first = basis[0]
	if _, _, err := l.top(ctx, tolerance/2, fewestSteps, mostHardSteps); err != nil {
		return nil, err
	}
	values, vectors, err := l.eigen()
	if err != nil {
		return nil, err
	}
	last := len(values) - 1
	p.gap = p.fraction * (values[last] - values[last-1])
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

// splitByWeight returns the fewest indices whose weights make up all but a given fraction of the sum, and the others.
func splitByWeight(weights []float64, fraction float64) (light, heavy []int) {
	order := make([]int, len(weights))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[a], weights[b]) })
	n := 0
	for spare := fraction * floats.Sum(weights); n < len(order) && weights[order[n]] <= spare; n++ {
		spare -= weights[order[n]]
	}
	return order[:n], order[n:]
}

// pick returns the rows at some places.
func pick(rows measures.Rows, places []int) measures.Rows {
	picked := measures.Rows{From: rows.From}
	for _, i := range places {
		picked.Index = append(picked.Index, rows.At(i))
	}
	return picked
}
