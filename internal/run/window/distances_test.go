package window

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
)

type metric struct {
	name  string
	fast  func(context.Context, *Ring, int, int, int) (*mat.SymDense, error)
	plain func(a, b []float32) float64
}

var metrics = []metric{
	{"Euclidean", Euclidean, func(a, b []float32) float64 {
		return math.Sqrt(sumOver(a, b, func(d float64) float64 { return d * d }))
	}},
	{"MeanAbsolute", MeanAbsolute, func(a, b []float32) float64 { return sumOver(a, b, math.Abs) / float64(len(a)) }},
}

func sumOver(a, b []float32, term func(float64) float64) float64 {
	sum := 0.0
	for k := range a {
		sum += term(float64(a[k]) - float64(b[k]))
	}
	return sum
}

// A path is a trajectory under construction.
type path struct {
	rng    *rand.Rand
	points [][]float32
}

const usualStep = 1e-4

func newPath(seed uint64, width int, spread float64) *path {
	p := &path{rng: rand.New(rand.NewPCG(seed, 0)), points: [][]float32{make([]float32, width)}}
	p.points[0] = p.near(1, spread)
	return p
}

// near returns the point that lies back places from the end, moved at random.
func (p *path) near(back int, size float64) []float32 {
	next := slices.Clone(p.points[max(0, len(p.points)-back)])
	for k := range next {
		next[k] += float32(size * p.rng.NormFloat64())
	}
	return next
}

// add appends count points, each near the one back places before it.
func (p *path) add(count, back int, size float64) *path {
	for range count {
		p.points = append(p.points, p.near(back, size))
	}
	return p
}

func (p *path) walk(count int) *path { return p.add(count, 1, usualStep) }

// drift appends points whose first coordinate walks, while all others creep one
// way, by steps whose squares float32 loses beside the first's.
func (p *path) drift(count int) *path {
	for range count {
		next := p.near(1, 0)
		for k := range next {
			next[k] += 1e-4 * usualStep
		}
		next[0] += float32(usualStep * p.rng.NormFloat64())
		p.points = append(p.points, next)
	}
	return p
}

// bursts appends stretches of drift, each ended by a jump that hides it from any
// pair of points beyond it.
func (p *path) bursts(count, length int) *path {
	for range count {
		p.drift(length-1).add(1, 1, 10*usualStep)
	}
	return p
}

func (p *path) fill(t fataler, r *Ring) *Ring {
	for i, point := range p.points {
		must(t, r.Put(i, point))
	}
	return r
}

func (p *path) ring(t fataler) *Ring { return p.fill(t, NewRing(len(p.points[0]), len(p.points), 1)) }

// worstError returns the largest relative error, which is infinite for a 0 that was missed.
func (p *path) worstError(t fataler, m metric) float64 {
	got, err := m.fast(context.Background(), p.ring(t), 0, len(p.points)-1, 2)
	must(t, err)
	worst := 0.0
	for i, a := range p.points {
		for j, b := range p.points[:i+1] {
			if want := m.plain(a, b); got.At(i, j) != want {
				worst = max(worst, math.Abs(got.At(i, j)-want)/want)
			}
		}
	}
	return worst
}

func hardPaths(width, n int) map[string]*path {
	start := func() *path { return newPath(1, width, 0.05) }
	return map[string]*path{
		"walk":              start().walk(2 * n),
		"jump":              start().walk(n).add(1, 1, 1e6*usualStep).walk(n),
		"spike":             start().walk(n).add(1, 1, 1e6*usualStep).add(1, 2, usualStep).walk(n),
		"period 2":          start().walk(1).add(2*n, 2, 0),
		"period 2, drifts":  start().walk(1).add(2*n, 2, 1e-3*usualStep),
		"period 3, leaves":  start().walk(2).add(2*n, 3, 0).add(3, 1, 0.4*math.Sqrt(float64(2*n))*usualStep),
		"revisits":          start().walk(n).add(n/2, n, 0).walk(n / 2),
		"nested returns":    start().add(3, 1, 1e3).add(9, 4, 1).add(n, 9, 1e-3).add(n, 7, 0),
		"frozen":            start().add(n, 1, 0).walk(2).add(n, 1, 0),
		"huge":              newPath(1, width, 5e37).add(n, 1, 1e36).add(2, 9, 0),
		"squares overflow":  start().walk(n).add(n, 1, 1e19),
		"tiny":              newPath(1, width, 1e-22).add(n, 1, 1e-23).add(n, 1, 1e-28),
		"swamped drift":     newPath(1, width, 0).drift(2 * n),
		"drift, jump, walk": newPath(1, width, 0).drift(n).add(1, 1, 1e6*usualStep).walk(n),
		"one point":         start(),
	}
}

func TestDistancesAgreeWithFloat64(t *testing.T) {
	for _, size := range []struct{ width, n int }{{1, 40}, {37, testutil.Size(300, 70)}, {2*chunkWidth + 13, 36}} {
		for name, p := range hardPaths(size.width, size.n) {
			for _, m := range metrics {
				if worst := p.worstError(t, m); !(worst <= 1e-5) {
					t.Errorf("%s, %s, width %d: relative error %g", m.name, name, size.width, worst)
				}
			}
		}
	}
}

func TestAuditForeseesWhereStepsCancel(t *testing.T) {
	start := func() *path { return newPath(1, 200, 0.05) }
	for name, c := range map[string]struct {
		path *path
		want float64
	}{
		"walk":             {start().walk(64), 0},
		"period 2":         {start().walk(1).add(63, 2, 0), 1},
		"one step retaken": {start().walk(30).add(1, 2, 0).walk(33), 2.0 / 64},
	} {
		s, err := newScan(c.path.ring(t), 0, 64, 1)
		must(t, err)
		check := newAudit(s)
		must(t, check.add(t.Context(), c.path.points))
		if got := check.cancellingFraction(); got != c.want {
			t.Errorf("%s: steps cancel in %g of the window, not %g", name, got, c.want)
		}
	}
}

func TestDriftBetweenJumpsIsNotLost(t *testing.T) {
	for _, length := range []int{2, 3, 4, 5, 6, 7, 8, 11, 20, 37} {
		if worst := newPath(1, 256, 0).bursts(20, length).worstError(t, metrics[0]); !(worst <= 1e-5) {
			t.Errorf("a jump every %d steps: relative error %g", length, worst)
		}
	}
}

func TestDistancesOnAnyPath(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := newPath(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 300).Draw(t, "width"), 1)
		for range rapid.IntRange(1, 6).Draw(t, "stretches") {
			size := rapid.SampledFrom([]float64{0, 1e-7, 1e-4, 3e-4, 1e-2, 1, 1e6, 1e30}).Draw(t, "size")
			p.add(rapid.IntRange(1, 30).Draw(t, "count"), rapid.IntRange(1, 5).Draw(t, "back"), size)
		}
		for _, m := range metrics {
			if worst := p.worstError(t, m); !(worst <= 1e-5) {
				t.Fatalf("%s: relative error %g", m.name, worst)
			}
		}
	})
}

func TestOppositeExtremesDoNotOverflow(t *testing.T) {
	p := &path{points: [][]float32{slices.Repeat([]float32{math.MaxFloat32}, 64), slices.Repeat([]float32{-math.MaxFloat32}, 64)}}
	for _, m := range metrics {
		if worst := p.worstError(t, m); !(worst <= 1e-5) {
			t.Errorf("%s: relative error %g", m.name, worst)
		}
	}
}

func TestBitsDependOnTheVectorsAlone(t *testing.T) {
	const width, size = chunkWidth + 100, 3*stripWidth + 5
	p := newPath(2, width, 0.05).walk(200).add(1, 1, 100).add(30, 2, usualStep).walk(30)
	last := len(p.points) - 1
	for _, m := range metrics {
		want, err := m.fast(t.Context(), (&path{points: p.points[last+1-size:]}).ring(t), 0, size-1, 1)
		must(t, err)
		for threads, r := range bothRings(t, width, size+7) { // both have wrapped around
			got, err := m.fast(t.Context(), p.fill(t, r), last+1-size, last, threads+2)
			must(t, err)
			if !mat.Equal(got, want) {
				t.Errorf("%s differs on %d threads", m.name, threads+2)
			}
		}
	}
}

func TestDistancesReportFailures(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, m := range metrics {
		p := newPath(3, 20, 1).walk(4)
		if _, err := m.fast(cancelled, p.ring(t), 0, 4, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", m.name, err)
		}
		if _, err := m.fast(t.Context(), p.ring(t), 0, 5, 1); err == nil {
			t.Errorf("%s read a step that is not there", m.name)
		}
		cut := p.fill(t, bothRings(t, 20, 5)[1])
		must(t, cut.file.Truncate(100))
		if _, err := m.fast(t.Context(), cut, 0, 4, 1); !errors.Is(err, io.EOF) {
			t.Errorf("%s, file cut short: %v", m.name, err)
		}
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			p.points[2][3] = float32(bad)
			if _, err := m.fast(t.Context(), p.ring(t), 0, 4, 1); !errors.Is(err, ErrNotFinite) {
				t.Errorf("%s with %g: %v", m.name, bad, err)
			}
		}
	}
}

func BenchmarkDistances(b *testing.B) {
	const width = 28_000
	paths := map[string]*path{
		"walk":        newPath(1, width, 0.05).walk(999),
		"oscillation": newPath(1, width, 0.05).walk(1).add(998, 2, 0.1*usualStep),
	}
	for name, p := range paths {
		r := p.ring(b)
		for _, m := range metrics {
			b.Run(m.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					_, err := m.fast(b.Context(), r, 0, 999, 1)
					must(b, err)
				}
			})
		}
	}
}
