package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
)

func onEachSparseISA(t *testing.T, test func(t *testing.T, source *random.Source)) {
	onEachISA(t, func(t *testing.T) {
		if source := random.New(3, "test").At(0); HasSparse[float32]() {
			test(t, &source)
		} else if WorthSkipping[float32](200, 200) {
			t.Error("there are no kernels to skip with")
		}
	})
}

// mostly sets all but a share of the elements to one value, and the first always.
func mostly(source *random.Source, m Matrix[float32], value float32, share float64) Matrix[float32] {
	for i := range m.Data {
		if i == 0 || i%m.RowStride == 0 && m.ColStride == 1 || source.Float64() >= share {
			m.Data[i] = value
		}
	}
	return m
}

func TestSparseProductHasTheBitsOfTheDenseOne(t *testing.T) {
	onEachSparseISA(t, func(t *testing.T, source *random.Source) {
		sizes := [][3]int{{9, 200, 784}, {600, 50, 33}, {8, 300, 257}, {30, 97, 64}, {30, 113, 65}, {11, 8, 256}}
		for n := 1; n <= 113; n++ { // every panel, with every ragged edge
			sizes = append(sizes, [3]int{8 + n%5, n, 16 + n})
		}
		for _, size := range sizes {
			m, n, k := size[0], size[1], size[2]
			a := mostly(source, randomMatrix[float32](source, m, k, source.IntN(2)), 0, 0.15)
			dense := Product[float32]{
				A: a.Gathered(), B: randomMatrix[float32](source, k, n, source.IntN(3)), C: randomMatrix[float32](source, m, n, 0),
				Accumulate: source.IntN(3) == 0, ReLU: source.IntN(2) == 0,
			}
			if !dense.Accumulate && source.IntN(2) == 0 {
				dense.Bias = normals[float32](source, n)
			}
			sparse, skipping := dense, new(Multiplier[float32])
			sparse.C.Data = slices.Clone(dense.C.Data)
			shared[float32]().Run(&dense)
			if skipping.RunSkipping(&sparse, a, 0, nil); skipping.panel == nil || !slices.Equal(sparse.C.Data, dense.C.Data) {
				t.Fatalf("%d×%d×%d was not skipped through, or differs", m, n, k)
			}
		}
	})
}

func TestSparseProductPassesOverABackground(t *testing.T) {
	var first [2][]float32
	onEachSparseISA(t, func(t *testing.T, source *random.Source) {
		const m, n, k = 150, 70, 300
		for layout := range first {
			a := mostly(source, randomMatrix[float32](source, m, k, layout), -0.4242, 0.2)
			a.Data[5*a.RowStride] = 1 // by rows, one has no background
			b, whole, split := randomMatrix[float32](source, k, n, 0), make([]float32, m*n), make([]float32, m*n)
			p := Product[float32]{C: RowMajor(whole, m, n), A: a.Gathered(), B: b}
			if shared[float32]().RunSkipping(&p, a, 0, nil); shared[float32]().shifts[0] != -0.4242 {
				t.Fatal("the background was not found")
			}
			for i, got := range whole {
				want := 0.0
				for q := range k {
					want += at(a, i/n, q) * at(b, q, i%n)
				}
				if !testutil.Near(float64(got), want, 2e-5) {
					t.Fatalf("element %d is %v, want %v", i, got, want)
				}
			}
			p.C.Data = split
			for i := range m {
				for _, part := range []Product[float32]{p.Slice(i, i+1, 0, 9), p.Slice(i, i+1, 9, n)} {
					shared[float32]().RunSkipping(&part, a, i, nil)
				}
			}
			if first[layout] == nil {
				first[layout] = whole
			}
			if !slices.Equal(whole, split) || !slices.Equal(whole, first[layout]) {
				t.Error("the bits depend on the split or the instruction set")
			}
		}
	})
}

func TestKeptListsStandForTheirFactor(t *testing.T) {
	onEachSparseISA(t, func(t *testing.T, source *random.Source) {
		const m, n, k = 300, 130, 300
		for _, background := range []float32{0, -0.5} {
			a, kept := mostly(source, randomMatrix[float32](source, m, k, 0), background, 0.2), new(ListCache[float32])
			gone := RowMajor(make([]float32, m*k), m, k)
			for _, factor := range []Matrix[float32]{a, gone} { // the second time, only the lists have it
				want, got := make([]float32, m*n), make([]float32, m*n)
				p := Product[float32]{C: RowMajor(want, m, n), A: a.Gathered(), B: randomMatrix[float32](source, k, n, 0)}
				shared[float32]().RunSkipping(&p, a, 0, nil)
				p.C.Data = got
				if shared[float32]().RunSkipping(&p, factor, 0, kept); !slices.Equal(got, want) {
					t.Fatalf("with a background of %v, the bits differ", background)
				}
			}
		}
	})
}

func TestSparseProductHidesNoNaN(t *testing.T) {
	onEachSparseISA(t, func(t *testing.T, source *random.Source) {
		const m, n, k = 10, 50, 100
		a, b, c := RowMajor(make([]float32, m*k), m, k), randomMatrix[float32](source, k, n, 0), make([]float32, m*n)
		a.Data[3*k+99], b.Data[70*b.RowStride+7] = float32(math.NaN()), float32(math.Inf(-1))
		shared[float32]().RunSkipping(&Product[float32]{C: RowMajor(c, m, n), A: a.Gathered(), B: b, ReLU: true}, a, 0, nil)
		for i, x := range c {
			if math.IsNaN(float64(x)) != (i/n == 3 || i%n == 7) {
				t.Fatalf("element %d, %d is %v", i/n, i%n, x)
			}
		}
	})
}

func TestSparseProductAddsToOverlappingRows(t *testing.T) {
	onEachSparseISA(t, func(t *testing.T, source *random.Source) {
		var list Sparse[float32]
		for _, size := range [][4]int{{20, 96, 64, 32}, {7, 201, maxSparseCols, 67}, {1, 5, 1, 5}, {9, 48, 13, 16}} {
			m, n, k := size[0], size[1], size[2]
			a, b := mostly(source, randomMatrix[float32](source, m, k, source.IntN(2)), 0, source.Float64()), randomMatrix[float32](source, k, n, 0)
			b.Data = append(b.Data, slices.Repeat([]float32{float32(math.NaN())}, SparseSlack)...)
			c := Matrix[float32]{Data: normals[float32](source, m*size[3]+n), Rows: m, Cols: n, RowStride: size[3], ColStride: 1}
			want := widened(c.Data)
			for i := range m * n * k {
				want[i/k/n*c.RowStride+i/k%n] += at(a, i/k/n, i%k) * at(b, i%k, i/k%n)
			}
			list.Set(a)
			list.AddProduct(c, b)
			for i, got := range c.Data {
				if !testutil.Near(float64(got), want[i], 5e-5) {
					t.Fatalf("%v: element %d is %v, want %v", size, i, got, want[i])
				}
			}
		}
	})
}

// BenchmarkSkipping gives the rate of a dense product that would take as long.
func BenchmarkSkipping(b *testing.B) {
	defer func(former float64) { active.maxDensity = former }(active.maxDensity)
	active.maxDensity = 1
	for _, size := range [][4]int{{128, 200, 784, 0}, {784, 200, 128, 1}, {128, 200, 200, 0}, {200, 200, 128, 1}, {32, 200, 200, 0}} {
		for _, share := range []float64{0.2, 0.5, 0.7} {
			m, n, k := size[0], size[1], size[2]
			b.Run(fmt.Sprintf("%dx%dx%d/%v", m, n, k, share), func(b *testing.B) {
				source := random.New(1, "test").At(0)
				var all [16]Matrix[float32] // too many for the branches to be learnt
				for i := range all {
					all[i] = mostly(&source, randomMatrix[float32](&source, m, k, size[3]), 0, share)
				}
				p := Product[float32]{C: RowMajor(Aligned[float32](m*n), m, n), A: all[0].Gathered(), B: RowMajor(normals[float32](&source, k*n), k, n)}
				for i := 0; b.Loop(); i++ {
					shared[float32]().RunSkipping(&p, all[i%len(all)], 0, nil)
				}
				b.ReportMetric(float64(2*m*n*k*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		}
	}
}
