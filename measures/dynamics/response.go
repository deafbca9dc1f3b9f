package dynamics

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// The response is computed a stretch of steps at a time, each as one matrix product: the powers of the poles, times
// each state's residues C·B·(the power reached so far). Stretches start short, as many states decay early.
const (
	firstStretch = 16
	longStretch  = 512
	productWidth = 256 // the columns wanted of a product; an output has one for each input
)

// A response follows a part's impulse response from step 1.
type response struct {
	part
	multiplier *kernel.Multiplier[float64]
	open       []*output
	steps      int          // taken so far
	live       int          // the first so many states are still followed
	reached    []complex128 // each pole to the power steps + 1
	gains      []float64    // ‖B_s‖₁/(1 − |pole|)
	// powers has the row (Re aᵏ, −Im aᵏ, …), over the poles a, for each k up to longStretch.
	powers            kernel.Matrix[float64]
	residues, stretch []float64
}

// An output holds the running sums for one row of the response.
type output struct {
	row     int
	sum     float64 // of absolute values
	dropped float64 // bounds that sum for the states that are no longer followed
	noise   float64 // an estimate of the sum's rounding error
}

func newResponse(p part, m *kernel.Multiplier[float64]) *response {
	n := len(p.poles)
	r := &response{part: p, multiplier: m, live: n, reached: slices.Clone(p.poles), gains: make([]float64, n)}
	r.powers = kernel.RowMajor(make([]float64, (longStretch+1)*2*n), longStretch+1, 2*n)
	for s, pole := range p.poles {
		for _, b := range p.b[s] {
			r.gains[s] += cmplx.Abs(b) / (1 - cmplx.Abs(pole))
		}
		// Powers too small to matter stay 0, as subnormal numbers are slow.
		for k, power := 0, 1+0i; k <= longStretch && math.Abs(real(power))+math.Abs(imag(power)) > 1e-150; k, power = k+1, power*pole {
			r.powers.Data[2*(k*n+s)], r.powers.Data[2*(k*n+s)+1] = real(power), -imag(power)
		}
	}
	for row := range p.outputs {
		o := &output{row: row}
		o.noise = 0x1p-52 * r.tail(o, 0, n)
		r.open = append(r.open, o)
	}
	return r
}

// tail bounds what the states from … to−1 have yet to add to an output's sum. By the triangle inequality and a
// geometric series, state s adds at most |C_s|·‖B_s‖₁·|a_s|ᵏ/(1 − |a_s|) from step k on.
func (r *response) tail(o *output, from, to int) (bound float64) {
	for s := from; s < to; s++ {
		bound += cmplx.Abs(r.c[s][o.row]*r.reached[s]) * r.gains[s]
	}
	return bound
}

// largestSum returns the largest of the outputs' sums and a norm known already. An output is
// followed only while it may be the largest.
func (r *response) largestSum(ctx context.Context, norm Interval) (Interval, error) {
	for len(r.open) > 0 {
		if err := ctx.Err(); err != nil {
			return Interval{}, err
		}
		for _, o := range r.open {
			norm.include(Interval{o.sum - o.dropped, o.sum - o.dropped})
		}
		r.open = slices.DeleteFunc(r.open, func(o *output) bool {
			high := o.sum + o.dropped + r.tail(o, 0, r.live)
			done := !(high > norm.Low+max(tailFraction*norm.Low, o.noise)) || r.steps >= longestResponse
			if done {
				norm.High = max(norm.High, high)
			}
			return done
		})
		r.dropStates(tailFraction * norm.Low / 4)
		r.advance(func(o *output, values []float64) { o.sum += floats.Norm(values, 1) })
	}
	if !kernel.Finite(norm.High) {
		return Interval{}, errOverflow
	}
	return norm, nil
}

// dropStates stops following the fastest states, while they can add no more than a budget in all.
func (r *response) dropStates(budget float64) {
	matters := func(o *output) bool { return r.tail(o, r.live-1, r.live) > budget/float64(len(r.poles)) }
	for r.live > 0 && !slices.ContainsFunc(r.open, matters) {
		for _, o := range r.open {
			o.dropped += r.tail(o, r.live-1, r.live)
		}
		r.live--
	}
}

// norm returns the root of the sum of the response's squares. A tail's ℓ1 norm bounds its ℓ2 norm.
func (r *response) norm(ctx context.Context) (norm float64, err error) {
	unfinished := func(o *output) bool { return r.tail(o, 0, r.live) > max(tailFraction*norm, o.noise) }
	if slices.ContainsFunc(r.open, func(o *output) bool { return !kernel.Finite(o.noise) }) {
		return 0, errOverflow
	}
	for slices.ContainsFunc(r.open, unfinished) && ctx.Err() == nil {
		if r.steps >= longestResponse {
			return 0, measures.Undefined("the states cancel each other too nearly for the closed form, and decay too slowly to be followed")
		}
		r.advance(func(_ *output, values []float64) { norm = math.Hypot(norm, floats.Norm(values, 2)) })
	}
	return norm, ctx.Err()
}

// advance computes the next stretch of the response, and calls visit for each step of it and each open output.
func (r *response) advance(visit func(o *output, values []float64)) {
	length := min(max(firstStretch, r.steps), longStretch)
	inputs := len(r.b[0])
	for batch := range slices.Chunk(r.open, max(1, productWidth/inputs)) {
		width := len(batch) * inputs
		r.residues, r.stretch = resized(r.residues, 2*r.live*width), resized(r.stretch, length*width)
		for s, b := range r.b[:r.live] {
			for k, o := range batch {
				re, im := r.residues[2*s*width+k*inputs:][:len(b)], r.residues[(2*s+1)*width+k*inputs:][:len(b)]
				c := r.c[s][o.row] * r.reached[s]
				for j, x := range b {
					re[j], im[j] = real(c*x), imag(c*x)
				}
			}
		}
		r.multiplier.Mul(kernel.RowMajor(r.stretch, length, width), r.powers.Slice(0, length, 0, 2*r.live), kernel.RowMajor(r.residues, 2*r.live, width))
		for step := range slices.Chunk(r.stretch, width) {
			for k, o := range batch {
				visit(o, step[k*inputs:][:inputs])
			}
		}
	}
	jump := r.powers.Data[length*r.powers.Cols:]
	for s := range r.live {
		r.reached[s] *= complex(jump[2*s], -jump[2*s+1])
	}
	r.steps += length
}

func resized(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }
