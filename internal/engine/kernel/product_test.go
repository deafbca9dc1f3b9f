package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

// randomMatrix has a gap after each row, and lies by rows, by columns or neither.
func randomMatrix[T Float](source *random.Source, rows, cols, layout int) Matrix[T] {
	m := Matrix[T]{Rows: rows, Cols: cols}
	strides := [][2]int{{cols + 3, 1}, {1, rows + 1}, {2*cols + 1, 2}}[layout]
	m.RowStride, m.ColStride = strides[0], strides[1]
	m.Data = normals[T](source, (rows-1)*m.RowStride+(cols-1)*m.ColStride+1)
	return m
}

func at[T Float](m Matrix[T], i, j int) float64 { return float64(m.Data[i*m.RowStride+j*m.ColStride]) }

// checkProduct compares a random product with the textbook sum, and checks that
// the gaps between C's rows are left alone.
func checkProduct[T Float](t *testing.T, source *random.Source, m, n, k int, epsilon float64) {
	t.Helper()
	a := randomMatrix[T](source, m, k, source.IntN(3))
	p := Product[T]{
		A: a.Gathered(), B: randomMatrix[T](source, k, n, source.IntN(3)), C: randomMatrix[T](source, m, n, 0),
		Accumulate: source.IntN(3) == 0, ReLU: source.IntN(2) == 0,
	}
	if !p.Accumulate && source.IntN(2) == 0 {
		p.Bias = normals[T](source, n)
	}
	want := widened(p.C.Data)
	for i := range m {
		for j := range n {
			sum := 0.0
			if add, stride := p.addend(); add != nil {
				sum = float64(add[i*stride+j])
			}
			for q := range k {
				sum += at(a, i, q) * at(p.B, q, j)
			}
			if p.ReLU {
				sum = max(sum, 0)
			}
			want[i*p.C.RowStride+j] = sum
		}
	}
	shared[T]().Run(&p)
	for i, got := range widened(p.C.Data) {
		if !near(got, want[i], 4*epsilon*float64(k+1)) {
			t.Fatalf("%d×%d×%d: element %d is %v, want %v", m, n, k, i, got, want[i])
		}
	}
}

var multipliers = struct {
	single Multiplier[float32]
	double Multiplier[float64]
}{}

// shared returns a multiplier that earlier products have left dirty.
func shared[T Float]() *Multiplier[T] {
	if m, ok := any(&multipliers.single).(*Multiplier[T]); ok {
		return m
	}
	return any(&multipliers.double).(*Multiplier[T])
}

func TestProductAtAwkwardSizes(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "test").At(0)
		check := func(m, n, k int) {
			checkProduct[float32](t, &source, m, n, k, 0x1p-23)
			checkProduct[float64](t, &source, m, n, k, 0x1p-52)
		}
		for m := 1; m <= 13; m++ { // every tile, with every ragged edge
			for n := 1; n <= 66; n += testutil.Size(1, 5) {
				check(m, n, 1+source.IntN(9))
			}
		}
		for _, size := range [][3]int{{7, 33, 256}, {5, 17, 257}, {9, 20, 800}, {340, 70, 5}, {201, 259, 3}, {3, 515, 260}} {
			for range testutil.Size(3, 1) {
				check(size[0], size[1], size[2])
			}
		}
	})
}

func TestProductBitsDoNotDependOnTheSplitOrTheVectorWidth(t *testing.T) {
	source := random.New(2, "test").At(0)
	const m, n, k = 37, 91, 300
	a, b := randomMatrix[float32](&source, m, k, 0), randomMatrix[float32](&source, k, n, 1)
	var vectorised []float32
	onEachISA(t, func(t *testing.T) {
		whole, split := make([]float32, m*n), make([]float32, m*n)
		shared[float32]().Mul(RowMajor(whole, m, n), a, b)
		p := Product[float32]{C: RowMajor(split, m, n), A: a.Gathered(), B: b}
		for _, part := range []Product[float32]{p.Slice(0, 11, 0, n), p.Slice(11, m, 0, 5), p.Slice(11, m, 5, n)} {
			shared[float32]().Run(&part)
		}
		if !slices.Equal(whole, split) {
			t.Error("the parts differ from the whole")
		}
		if Active() == AVX2 {
			vectorised = whole
		} else if Active() == AVX512 && !slices.Equal(whole, vectorised) {
			t.Error("AVX-512 differs from AVX2")
		}
	})
}

// Fused multiply-adds in one order are what makes all instruction sets agree.
func TestProductInAssemblyHasTheBitsOfFusedSums(t *testing.T) {
	source := random.New(3, "test").At(0)
	const m, n, k = 11, 23, 40
	a, b := randomMatrix[float64](&source, m, k, 0), randomMatrix[float64](&source, k, n, 0)
	want, got := make([]float64, m*n), make([]float64, m*n)
	for i := range want {
		for q := range k {
			want[i] = math.FMA(at(a, i/n, q), at(b, q, i%n), want[i])
		}
	}
	for _, isa := range Supported()[1:] {
		restore := Use(isa)
		shared[float64]().Mul(RowMajor(got, m, n), a, b)
		if restore(); !slices.Equal(got, want) {
			t.Errorf("%s rounds in another way", isa)
		}
	}
}

func TestReLULetsNaNThrough(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		c := []float32{0}
		a, b := RowMajor([]float32{float32(math.NaN())}, 1, 1), RowMajor([]float32{1}, 1, 1)
		shared[float32]().Run(&Product[float32]{C: RowMajor(c, 1, 1), A: a.Gathered(), B: b, ReLU: true})
		if !math.IsNaN(float64(c[0])) {
			t.Errorf("ReLU(NaN) = %v", c[0])
		}
	})
}

func BenchmarkProduct(b *testing.B) {
	for _, size := range [][3]int{{32, 200, 784}, {128, 200, 784}, {784, 200, 32}, {784, 200, 128}, {4096, 64, 288}, {512, 512, 512}} {
		m, n, k := size[0], size[1], size[2]
		b.Run(fmt.Sprintf("%dx%dx%d", m, n, k), func(b *testing.B) {
			p := Product[float32]{
				C: RowMajor(Aligned[float32](m*n), m, n),
				A: RowMajor(Aligned[float32](m*k), m, k).Gathered(),
				B: RowMajor(Aligned[float32](k*n), k, n),
			}
			source := random.New(1, "test").At(0)
			copy(p.A.Data, normals[float32](&source, m*k))
			copy(p.B.Data, normals[float32](&source, k*n))
			for b.Loop() {
				shared[float32]().Run(&p)
			}
			b.ReportMetric(float64(2*m*n*k*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

// BenchmarkPeak runs the widest tile within the first cache, which is as near as a core comes to its arithmetic peak.
func BenchmarkPeak(b *testing.B) {
	set := tilesFor[float32]()
	if set == nil {
		b.Skip("this processor has no tiles")
	}
	const m, k = 4 * tileRows, 96
	n := set.lanes * len(set.byVectors)
	source := random.New(1, "test").At(0)
	p := Product[float32]{C: RowMajor(Aligned[float32](m*n), m, n), A: RowMajor(normals[float32](&source, m*k), m, k).Gathered()}
	packed := panel[float32]{tileColumn: &set.byVectors[len(set.byVectors)-1], data: Aligned[float32](k * n), stride: n, last: set.lanes}
	packed.fill(RowMajor(normals[float32](&source, k*n), k, n))
	for b.Loop() {
		p.stacks(&packed, 0, m)
	}
	b.ReportMetric(float64(2*m*n*k*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}
