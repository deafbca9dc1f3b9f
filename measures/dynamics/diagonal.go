package dynamics

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// A DiagonalSystem is the recurrence of an LRU, S4D or S5 layer, with complex states and real signals:
//
//	x[t] = A ⊙ x[t−1] + B·u[t],  y[t] = Re(C·x[t]) + D·u[t]
//
// Its impulse response is h₀ = D + Re(CB) and h_k = Re(CAᵏB). No conjugate states are implied. A nil D is 0.
type DiagonalSystem struct {
	A    []complex128
	B, C *mat.CDense
	D    *mat.Dense
}

// SpectralRadius returns the largest modulus in A.
func (s DiagonalSystem) SpectralRadius() (radius float64, err error) {
	if err := checkSizes([2]int{len(s.A), len(s.A)}, sizeOf(s.B), sizeOf(s.C), sizeOf(s.D)); err != nil {
		return 0, err
	}
	for _, pole := range s.A {
		radius = max(radius, cmplx.Abs(pole))
	}
	if !kernel.Finite(radius) {
		return 0, errNotFinite
	}
	return radius, nil
}

// H2 returns √(Σ‖h_k‖_F²), in closed form. No output at any time exceeds this norm times the ℓ2
// norm of the whole input.
func (s DiagonalSystem) H2(ctx context.Context) (float64, error) {
	first, parts, err := s.split()
	if err != nil {
		return 0, err
	}
	norm := first.Norm(2)
	for _, p := range parts {
		later, err := p.h2(ctx)
		if err != nil {
			return 0, err
		}
		norm = math.Hypot(norm, later)
	}
	return checkRange(norm)
}

// L1 returns the largest, over outputs i, of Σ‖row i of h_k‖₁: the gain from ℓ∞ to ℓ∞. The interval is
// at most 10⁻⁷ of the norm wide, unless the response outlasts four million steps.
func (s DiagonalSystem) L1(ctx context.Context) (Interval, error) {
	first, parts, err := s.split()
	if err != nil {
		return Interval{}, err
	}
	var m kernel.Multiplier[float64]
	norm := Interval{infNorm(first), infNorm(first)}
	for _, p := range parts {
		r := newResponse(p, &m)
		for _, o := range r.open {
			o.sum = floats.Norm(first.RawRowView(p.outputs[o.row]), 1)
		}
		if norm, err = r.largestSum(ctx, norm); err != nil {
			return Interval{}, err
		}
	}
	return norm, nil
}

// A part is a connected component of a system: some outputs, every state that feeds them, slowest first, and every
// input that those states read. An S4D has a small part for each feature.
type part struct {
	outputs []int
	poles   []complex128
	b, c    [][]complex128 // by state: its row of B, and its column of C
}

// split returns h₀, and parts that share no output and no state.
func (s DiagonalSystem) split() (first *mat.Dense, parts []part, err error) {
	radius, err := s.SpectralRadius()
	if err = cmp.Or(err, checkFinite(s.D), checkFiniteComplex(s.B), checkFiniteComplex(s.C), checkStable(radius)); err != nil {
		return nil, nil, err
	}
	outputs, inputs := sizeOf(s.C)[0], sizeOf(s.B)[1]
	first = directOf(s.D, outputs, inputs)
	outputSeen, stateSeen := make([]bool, outputs), make([]bool, len(s.A))
	for start := range outputs {
		if outputSeen[start] {
			continue
		}
		var states []int
		fed := []int{start}
		outputSeen[start] = true
		for k := 0; k < len(fed); k++ {
			for _, state := range markNew(stateSeen, func(state int) bool { return s.C.At(fed[k], state) != 0 }) {
				states = append(states, state)
				fed = append(fed, markNew(outputSeen, func(i int) bool { return s.C.At(i, state) != 0 })...)
			}
		}
		read := markNew(make([]bool, inputs), func(j int) bool {
			return slices.ContainsFunc(states, func(state int) bool { return s.B.At(state, j) != 0 })
		})
		if len(read) == 0 {
			continue
		}
		p := s.partOf(fed, states, read)
		for state, b := range p.b {
			for i, c := range p.c[state] {
				row := first.RawRowView(fed[i])
				for j, input := range read {
					row[input] += real(c * b[j])
				}
			}
		}
		parts = append(parts, p)
	}
	if checkFinite(first) != nil {
		return nil, nil, errOverflow
	}
	return first, parts, nil
}

// markNew marks as seen, and returns, the indices that are wanted and were not yet seen.
func markNew(seen []bool, wanted func(int) bool) (places []int) {
	for i := range seen {
		if !seen[i] && wanted(i) {
			seen[i], places = true, append(places, i)
		}
	}
	return places
}

func (s DiagonalSystem) partOf(outputs, states, inputs []int) part {
	slices.SortStableFunc(states, func(i, j int) int { return cmp.Compare(cmplx.Abs(s.A[j]), cmplx.Abs(s.A[i])) })
	p := part{outputs: outputs}
	for _, state := range states {
		b, c := make([]complex128, len(inputs)), make([]complex128, len(outputs))
		for k, j := range inputs {
			b[k] = s.B.At(state, j)
		}
		for k, i := range outputs {
			c[k] = s.C.At(i, state)
		}
		p.poles, p.b, p.c = append(p.poles, s.A[state]), append(p.b, b), append(p.c, c)
	}
	return p
}

func checkFiniteComplex(m *mat.CDense) error {
	size := sizeOf(m)
	for i := range size[0] {
		for j := range size[1] {
			if z := m.At(i, j); !kernel.Finite(real(z)) || !kernel.Finite(imag(z)) {
				return errNotFinite
			}
		}
	}
	return nil
}

// h2 returns √(Σ‖h_k‖_F²) over k ≥ 1. As (Re z)² = Re(z·z̄ + z·z)/2, each pair of states gives two geometric series.
func (p part) h2(ctx context.Context) (float64, error) {
	series := func(ratio complex128) complex128 { return ratio / (1 - ratio) }
	var sum, gross float64
	for s, pole := range p.poles {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for t, other := range p.poles[:s+1] {
			bConjugate, bPlain := products(p.b[s], p.b[t])
			cConjugate, cPlain := products(p.c[s], p.c[t])
			conjugate := real(bConjugate * cConjugate * series(pole*cmplx.Conj(other)))
			plain := real(bPlain * cPlain * series(pole*other))
			if s == t {
				conjugate, plain = conjugate/2, plain/2
			}
			sum, gross = sum+conjugate+plain, gross+math.Abs(conjugate)+math.Abs(plain)
		}
	}
	// Where states cancel each other, the closed form loses twice as many digits as the response itself. If it has
	// lost five, sum the response instead.
	if sum > 1e-5*gross && gross > 1e-280 {
		return math.Sqrt(sum), nil
	}
	return newResponse(p, new(kernel.Multiplier[float64])).norm(ctx)
}

// products returns Σ x·ȳ and Σ x·y.
func products(x, y []complex128) (conjugate, plain complex128) {
	var rr, ii, ri, ir float64
	for k, a := range x {
		b := y[k]
		rr, ii, ri, ir = rr+real(a)*real(b), ii+imag(a)*imag(b), ri+real(a)*imag(b), ir+imag(a)*real(b)
	}
	return complex(rr+ii, ir-ri), complex(rr-ii, ir+ri)
}
