package kernel

import (
	"testing"

	"github.com/gengap/gengap/internal/random"
)

func TestWinogradMatricesCorrelate(t *testing.T) {
	// Σₚ Aᵀ[i, p]·G[p, k]·Bᵀ[p, j] must be 1 if output i takes tap k from input j, and else 0.
	aT, g, bT := transformMatrices[ToOutput], transformMatrices[FromFilter], transformMatrices[FromInput]
	for n := range 4 * 3 * 6 {
		i, k, j, sum := n/18, n/6%3, n%6, 0.0
		for p := range 6 {
			sum += aT[i][p] * g[p][k] * bT[p][j]
		}
		if want := float64(oneIf(j == i+k)); !near(sum, want, 1e-14) {
			t.Errorf("output %d, tap %d, input %d: got %v, want %v", i, k, j, sum, want)
		}
	}
}

func TestPassesAgreeWithTheirTwin(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "passes").At(0)
		for transform := range transformCount {
			p := Pass{Transform: transform}
			for range 5 {
				p.Add(source.IntN(80), source.IntN(80))
			}
			var src, got, want Lines
			for i := range src {
				src[i], got[i], want[i] = normals[float32](&source, 96), make([]float32, 96), make([]float32, 96)
			}
			p.Run(&got, &src)
			p.plain(&want, &src)
			for i := range got {
				for j, x := range got[i] {
					if !near(float64(x), float64(want[i][j]), 4e-6) {
						t.Fatalf("transform %d, line %d, element %d: got %v, want %v", transform, i, j, x, want[i][j])
					}
				}
			}
		}
	})
}

func TestBatchesAgreeWithTheirTwin(t *testing.T) {
	onEachISA(t, func(t *testing.T) {
		source := random.New(1, "batches").At(0)
		for trial := range 60 {
			rows, cols, depth, transposed := 1+source.IntN(40), 1+source.IntN(100), 1+source.IntN(40), trial%2 == 1
			c, a, b := NewBlocked(3, rows, cols), NewBlocked(3, rows, depth), NewBlocked(3, depth, cols)
			if transposed {
				a = NewBlocked(3, depth, rows)
			}
			p, terms, accumulate := NewBatch(c, a, b, transposed), 1+source.IntN(depth), trial%3 == 0
			left, right, got := normals[float32](&source, a.Len()), normals[float32](&source, b.Len()), normals[float32](&source, c.Len())
			want := append([]float32(nil), got...)
			p.Run(got, left, right, terms, accumulate, [2][]float32{left})
			p.plain(want, left, right, terms, accumulate)
			for n := range 3 * rows * cols {
				if i := c.Index(n/(rows*cols), n/cols%rows, n%cols); !near(float64(got[i]), float64(want[i]), 2e-5) {
					t.Fatalf("%d×%d of %d terms, transposed %t: got %v, want %v", rows, cols, terms, transposed, got[i], want[i])
				}
			}
		}
	})
}
