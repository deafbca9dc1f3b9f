package kernel

import (
	"math"
	"testing"

	"github.com/gengap/gengap/internal/random"
)

func words(purpose string, n int) []uint32 {
	w := make([]uint32, n)
	Words(w, random.New(7, purpose), 0, 0)
	return w
}

func TestWordsAreThoseOfTheStream(t *testing.T) {
	stream, step := random.New(0xfedcba9876543210, "test"), uint64(1)<<32+5
	source := stream.At(step)
	want := make([]uint32, 200)
	for i := range want {
		want[i] = source.Uint32()
	}
	onEachISA(t, func(t *testing.T) {
		for first := range 9 {
			for _, n := range []int{0, 1, 31, 32, 33, 64, 101} {
				got := make([]uint32, n)
				Words(got, stream, step, first)
				for i, word := range got {
					if word != want[first+i] {
						t.Fatalf("%d words from %d: word %d differs", n, first, i)
					}
				}
			}
		}
	})
}

func TestNoiseAgreesWithItsTwin(t *testing.T) {
	a, b := words("a", 2003), words("b", 2003)
	for i, extreme := range []uint32{0, 1, 1<<31 - 1, 1 << 31, 1<<32 - 1} {
		a[i], b[10+i] = extreme, extreme
	}
	compare := func(t *testing.T, name string, got []float32, want []float64) {
		for i := range got {
			if !near(float64(got[i]), want[i], 1e-6+2e-5*math.Abs(want[i])) {
				t.Fatalf("%s of words %#x, %#x is %v, want %v", name, a[i], b[i], got[i], want[i])
			}
		}
	}
	onEachISA(t, func(t *testing.T) {
		got, want := make([]float32, len(a)), make([]float64, len(a))
		AddGaussian(got, a, b, 0.5)
		AddGaussian(want, a, b, 0.5)
		compare(t, "Gaussian noise", got, want)
		for _, alpha := range []float32{0.5, 1, 1.3, 1.99, 2} {
			clear(got)
			clear(want)
			AddStable(got, a, b, -0.5, alpha)
			AddStable(want, a, b, -0.5, float64(alpha))
			compare(t, "stable noise", got, want)
		}
		for _, logScale := range []float32{-200, float32(math.Inf(-1))} { // ξ itself overflows here
			clear(got)
			clear(want)
			AddStable(got, a, b, logScale, 0.1)
			AddStable(want, a, b, float64(logScale), float64(float32(0.1)))
			compare(t, "noise of a tiny scale", got, want)
		}
		DropMask(got, a, 0.3)
		DropMask(want, a, 0.3)
		compare(t, "the mask", got, want)
	})
}

func TestDropMaskHasMeanOne(t *testing.T) {
	const n, p = 100000, 0.3
	mask, mean := make([]float32, n), 0.0
	DropMask(mask, words("a", n), p)
	for _, x := range mask {
		mean += float64(x) / n
	}
	if !near(mean, 1, 4*math.Sqrt(p/(1-p)/n)) {
		t.Errorf("the mean is %v", mean)
	}
}

func BenchmarkNoise(b *testing.B) {
	x, u, v := make([]float32, 1024), words("a", 1024), words("b", 1024)
	for name, run := range map[string]func(){
		"words":    func() { Words(u, random.Stream{}, 0, 0) },
		"gaussian": func() { AddGaussian(x, u, v, 1e-9) },
		"stable":   func() { AddStable(x, u, v, -20, 1.7) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x)), "ns/element")
		})
	}
}
