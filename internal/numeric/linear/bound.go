package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/gengap/gengap/internal/engine/kernel"
)

const (
	// epsilon is twice the unit roundoff, which leaves each allowance a factor of two to spare.
	epsilon = 0x1p-52
	// A convolution whose matrix has no more elements than this is bounded through that matrix.
	smallMatrix = 1 << 20
)

// SpectralBound returns a number that is proven to be at least the largest singular
// value of A, rounding included. For a dense layer or a small convolution it is
// within about 10⁻⁶ of it. A large convolution gets the norm of a circular one that
// contains it, which is higher by a fraction that falls as the image grows.
// The only error is the context's.
func (o Operator) SpectralBound(ctx context.Context) (bound float64, err error) {
	o, exponent := o.balanced()
	rows, cols := o.Out.Len(), o.In.Len()
	if rows*cols <= max(smallMatrix, len(o.Weight)) {
		bound, err = raise(ctx, 0, kernel.RowMajor(o.Matrix(), rows, cols))
	} else {
		bound, err = o.circularBound(ctx)
	}
	// Folding and the Fourier sums err, in each element, by a few roundings for each tap.
	// The norm of the absolute weights is at most √taps·WeightNorm.
	slack := float64(o.Taps()+32) * epsilon * math.Sqrt(float64(o.Taps())) * o.WeightNorm()
	return math.Ldexp(bound+slack, exponent), err
}

// circularBound bounds the same filters on a torus with room for the padding, of whose
// matrix A is a part. Splitting pixels by their remainder under the stride makes that a
// convolution of stride 1, which the Fourier transform cuts into a block for each frequency.
// A grouped convolution has the norm of its largest group.
func (o Operator) circularBound(ctx context.Context) (bound float64, err error) {
	for i := 0; i < o.Groups && err == nil; i++ {
		bound, err = o.group(i).raiseByCircular(ctx, bound)
	}
	return bound, err
}

// raiseByCircular is circularBound for one group, and gives no less than the bound so far.
func (o Operator) raiseByCircular(ctx context.Context, bound float64) (_ float64, err error) {
	period := func(axis, in, out int) int {
		return max(out, (in+max(o.Before[axis], o.After[axis])+o.Stride[axis]-1)/o.Stride[axis])
	}
	height := period(0, o.In.Height, o.Out.Height)
	width := period(1, o.In.Width, o.Out.Width)
	down, across, taps := min(o.Stride[0], o.Extent(0)), min(o.Stride[1], o.Extent(1)), o.Taps() // the first two count remainders
	rows, cols := o.Out.Channels, o.In.Channels*down*across
	// The complex block B is held as [Re B, −Im B; Im B, Re B], which has its singular values.
	block := kernel.RowMajor(make([]float64, 4*rows*cols), 2*rows, 2*cols)
	for u := range height {
		for v := range width/2 + 1 { // the other frequencies give conjugates
			clear(block.Data)
			for tap := range taps {
				y, x := tap/o.Size[1]*o.Dilation[0], tap%o.Size[1]*o.Dilation[1]
				turns := (u*(y/o.Stride[0])*width + v*(x/o.Stride[1])*height) % (height * width)
				sin, cos := math.Sincos(2 * math.Pi * float64(turns) / float64(height*width))
				for pair := range rows * o.In.Channels {
					w := o.Weight[pair*taps+tap]
					upper := pair/o.In.Channels*block.Cols + (pair%o.In.Channels*down+y%o.Stride[0])*across + x%o.Stride[1]
					lower := upper + rows*block.Cols
					block.Data[upper] += w * cos
					block.Data[upper+cols] -= w * sin
					block.Data[lower] += w * sin
					block.Data[lower+cols] += w * cos
				}
			}
			if rows == 1 { // The norm of one complex row is its length.
				bound = max(bound, math.Sqrt(kernel.SumSquares(block.Data[:block.Cols])*(1+float64(block.Cols+4)*epsilon)))
			} else if bound, err = raise(ctx, bound, block); err != nil {
				return 0, err
			}
		}
	}
	return bound, ctx.Err()
}

// raise returns a proven bound on the norm of a, no lower than the given one. If the
// Cholesky factorisation of t·I − aaᵀ runs to its end, then ‖a‖² ≤ t but for rounding:
// at most cols·u·‖a‖_F² in the product, and (rows + 2)·u·trace in the factors.
func raise(ctx context.Context, bound float64, a kernel.Matrix[float64]) (float64, error) {
	if a.Rows > a.Cols {
		a = a.T()
	}
	n, squares := a.Rows, kernel.SumSquares(a.Data)
	if squares == 0 {
		return bound, ctx.Err()
	}
	gram := make([]float64, n*n)
	new(kernel.Multiplier[float64]).Mul(kernel.RowMajor(gram, n, n), a, a.T())
	top, residual, err := topEigenvalue(ctx, n, Dense(n, n, gram).products().apply)
	shifted := make([]float64, n*n)
	for margin := tolerance*squares/float64(n) + residual; err == nil; margin, err = 4*margin, ctx.Err() {
		t := top + margin
		if !(t < squares) { // the Frobenius norm is a bound too
			return max(bound, math.Sqrt(squares*(1+float64(len(a.Data)+4)*epsilon))), nil
		}
		floats.ScaleTo(shifted, -1, gram)
		for i := range n {
			shifted[i*n+i] += t
		}
		if (gonum.Implementation{}).Dpotrf(blas.Upper, n, shifted, n) {
			return max(bound, math.Sqrt(t+epsilon*(float64(a.Cols)*squares+float64((n+4)*n)*t))), nil
		}
	}
	return 0, err
}
