package linear

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/testutil"
)

func normals(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	return x
}

// anyConv covers strides beyond the filter, padding beyond it, and pixels that no patch reaches.
func anyConv(r *rand.Rand) Operator {
	var g ops.Geometry
	var sides [2]int
	for axis := range sides {
		g.Size[axis], g.Stride[axis], g.Dilation[axis] = 1+r.IntN(4), 1+r.IntN(3), 1+r.IntN(2)
		g.Before[axis], g.After[axis] = r.IntN(4), r.IntN(4)
		sides[axis] = max(1, g.Extent(axis)-g.Before[axis]-g.After[axis]) + r.IntN(5)
	}
	groups, channels, filters := max(1, r.IntN(4)), 1+r.IntN(2), 1+r.IntN(2)
	return Grouped(Image{groups * channels, sides[0], sides[1]}, groups*filters, groups, g, normals(r, groups*filters*channels*g.Taps()))
}

// explicit writes the matrix down from the definition of a convolution.
func explicit(o Operator) *mat.Dense {
	a := mat.NewDense(o.Out.Len(), o.In.Len(), nil)
	a.Apply(func(i, j int, _ float64) float64 {
		dy := j%o.In.Pixels()/o.In.Width + o.Before[0] - i%o.Out.Pixels()/o.Out.Width*o.Stride[0]
		dx := j%o.In.Width + o.Before[1] - i%o.Out.Width*o.Stride[1]
		out, in, channels := i/o.Out.Pixels(), j/o.In.Pixels(), o.GroupChannels()
		if min(dy, dx) < 0 || dy >= o.Extent(0) || dx >= o.Extent(1) || dy%o.Dilation[0]+dx%o.Dilation[1] > 0 ||
			in/channels != out*o.Groups/o.Out.Channels {
			return 0
		}
		return o.Weight[((out*channels+in%channels)*o.Size[0]+dy/o.Dilation[0])*o.Size[1]+dx/o.Dilation[1]]
	}, a)
	return a
}

func topSingularValue(a mat.Matrix) float64 {
	var svd mat.SVD
	svd.Factorize(a, mat.SVDNone)
	return svd.Values(nil)[0]
}

func rowNormSum(a mat.Matrix) (sum float64) {
	rows, _ := a.Dims()
	for i := range rows {
		sum += floats.Norm(mat.Row(nil, i, a), 2)
	}
	return sum
}

func TestOperatorsAgreeWithTheirMatrices(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for trial := range testutil.Size(300, 40) {
		o := anyConv(r)
		if rows, cols := 1+r.IntN(40), 1+r.IntN(40); trial%4 == 0 {
			o = Dense(rows, cols, normals(r, rows*cols))
		}
		a := explicit(o)
		x, y := normals(r, o.In.Len()), normals(r, o.Out.Len())
		var ax, ay mat.VecDense
		ax.MulVec(a, mat.NewVecDense(len(x), x))
		ay.MulVec(a.T(), mat.NewVecDense(len(y), y))
		got := slices.Concat(o.Matrix(), o.Apply(x), o.Transpose(y), []float64{o.Frobenius(), o.MaxRowSum(), o.RowNormSum(), o.ColumnNormSum()})
		want := slices.Concat(a.RawMatrix().Data, ax.RawVector().Data, ay.RawVector().Data,
			[]float64{a.Norm(2), a.Norm(math.Inf(1)), rowNormSum(a), rowNormSum(a.T())})
		if !floats.EqualApprox(got, want, 1e-12) {
			t.Fatalf("%+v differs from its matrix", o)
		}
		top := topSingularValue(a)
		norm, residual, _ := o.Spectral(t.Context())
		if !testutil.Near(norm, top, residual+1e-13*top) || !(residual <= 1e-6*top) {
			t.Errorf("%+v: the norm is %v ± %v, want %v", o, norm, residual, top)
		}
		bound, _ := o.SpectralBound(t.Context())
		circular, _ := o.circularBound(t.Context())
		if !(bound >= top && bound <= top*(1+1e-6)+1e-12 && circular*(1+1e-14) >= top) {
			t.Errorf("%+v: the bounds %v and %v, for a norm of %v", o, bound, circular, top)
		}
	}
}

// A filter of ones is a Kronecker square of the tridiagonal matrix of ones, whose top
// eigenvalues crowd together. On a torus its norm is 9.
func TestALargeConvolutionHasItsClosedForm(t *testing.T) {
	testutil.SkipIfShort(t)
	const side = 60
	o := Conv(Image{1, side, side}, 1, 3, 1, 1, ones(9))
	norm, _, _ := o.Spectral(t.Context())
	bound, _ := o.SpectralBound(t.Context())
	if want := square(1 + 2*math.Cos(math.Pi/(side+1))); !testutil.Near(norm, want, 1e-10) || !(bound >= 9 && bound <= 9.00001) {
		t.Errorf("the norm is %v and the bound %v, want %v and 9", norm, bound, want)
	}
}

func TestTheCircularBoundIsCloseOnLargeImages(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for stride := 1; stride <= 4; stride++ {
		o := Conv(Image{3, 32, 36}, 6, 3, stride, 1, normals(r, 6*3*9))
		norm, _, _ := o.Spectral(t.Context())
		if bound, _ := o.SpectralBound(t.Context()); !(bound >= norm && bound <= 1.02*norm) {
			t.Errorf("stride %d: the bound is %v for a norm of %v", stride, bound, norm)
		}
	}
}

// A matrix can be built to hide its top direction from any fixed start.
func TestTheBoundHoldsWhereLanczosIsFooled(t *testing.T) {
	var start []float64
	_, _, _ = topEigenvalue(t.Context(), 2, func(dst, x []float64) { start = slices.Clone(x); clear(dst) })
	c, s := start[0], start[1]
	o := Dense(2, 2, []float64{c*c + 5*s*s, -4 * c * s, -4 * c * s, s*s + 5*c*c})
	norm, _, _ := o.Spectral(t.Context())
	if bound, _ := o.SpectralBound(t.Context()); !(norm <= 1.001 && bound >= 5) {
		t.Errorf("the estimate is %v and the bound %v, want 1 and at least 5", norm, bound)
	}
}

func TestExtremeScales(t *testing.T) {
	for _, scale := range []float64{0, 1e-120, 1e120} {
		o := Dense(2, 2, []float64{3 * scale, 0, 0, -4 * scale})
		norm, _, _ := o.Spectral(t.Context())
		bound, _ := o.SpectralBound(t.Context())
		if !(testutil.Near(norm, 4*scale, 1e-12*scale) && bound >= 4*scale && bound <= 4.00001*scale) {
			t.Errorf("at %g the norm is %v and the bound %v", scale, norm, bound)
		}
	}
}

func TestMinusLeavesItsOperandsAlone(t *testing.T) {
	a, b := Dense(1, 2, []float64{5, 7}), Dense(1, 2, []float64{2, 3})
	b.Bias = []float64{1}
	if d := a.Minus(b); d.WeightNorm() != 5 || d.Bias[0] != -1 || a.Weight[0] != 5 || a.Bias != nil {
		t.Errorf("%+v less %+v is %+v", a, b, d)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	o := Dense(1, 1, ones(1))
	_, _, first := o.Spectral(ctx)
	if _, second := o.SpectralBound(ctx); !errors.Is(first, context.Canceled) || !errors.Is(second, context.Canceled) {
		t.Errorf("the errors are %v and %v", first, second)
	}
}
