package sensitivity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

// An mlp has a rectifier after each layer but the last, and some rows.
type mlp struct {
	fakeview.View
	slope float64
	rows  [][]float32
}

func newMLP(seed uint64, slope float64, rows int, widths ...int) *mlp {
	rng := rand.New(rand.NewPCG(seed, 0))
	normal := func(n int, deviation float64) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(deviation * rng.NormFloat64())
		}
		return values
	}
	m := &mlp{slope: slope}
	for l, out := range widths[1:] {
		name, in := fmt.Sprint("fc", l+1), widths[l]
		m.Layers = append(m.Layers, measures.Layer{Name: name, Kind: measures.Dense}, measures.Layer{Kind: measures.LeakyReLU, Slope: slope})
		m.Trained = append(m.Trained,
			fakeview.Array{Name: name + ".weight", Shape: []int{out, in}, Data: normal(out*in, math.Sqrt(2/float64(in)))},
			fakeview.Array{Name: name + ".bias", Shape: []int{out}, Data: normal(out, 0.1)})
	}
	m.Layers = m.Layers[:len(m.Layers)-1]
	for range rows {
		m.rows = append(m.rows, normal(widths[0], 1))
	}
	return m
}

func (m *mlp) norms(ctx context.Context, threads int) ([]float64, error) {
	e, err := NewEvaluator(m.Layers, m.Weights(), nil)
	if err != nil {
		return nil, err
	}
	summed, perOutput, err := e.Norms(ctx, len(m.rows), func(i int, _ []float32) []float32 { return m.rows[i] }, threads)
	return append(summed, perOutput...), err
}

// f is the sum of the outputs, with nudge added to weight k of layer at.
func (m *mlp) f(x []float64, at, k int, nudge float64) float64 {
	sum := 0.0
	for l := range len(m.Trained) / 2 {
		w, bias := m.Trained[2*l].Data, m.Trained[2*l+1].Data
		next := make([]float64, len(bias))
		sum = 0
		for o := range next {
			z := float64(bias[o])
			for i, v := range x {
				z += float64(w[o*len(x)+i]) * v
			}
			if l == at && o == k/len(x) {
				z += nudge * x[k%len(x)]
			}
			sum += z
			next[o] = max(z, m.slope*z)
		}
		x = next
	}
	return sum
}

func TestFactorsAgreeWithFiniteDifferences(t *testing.T) {
	const h = 1e-4
	m := newMLP(1, 0.25, 1, 3, 5, 4, 2)
	factors, err := Factors(m.Layers, m.Weights(), nil, m.rows[0])
	if err != nil || len(factors) != 3 {
		t.Fatal(factors, err)
	}
	for l, factor := range factors {
		in := factor.Jacobian.Shape()[0]
		for k := range m.Trained[2*l].Data {
			for j := range 3 {
				x := []float64{float64(m.rows[0][0]), float64(m.rows[0][1]), float64(m.rows[0][2])}
				before := m.f(x, l, k, h) - m.f(x, l, k, 0)
				x[j] += h
				want := (m.f(x, l, k, h) - m.f(x, l, k, 0) - before) / (h * h)
				if got := factor.Delta.Float32s()[k/in] * factor.Jacobian.Float32s()[k%in*3+j]; !testutil.Near(float64(got), want, 1e-5) {
					t.Errorf("%s, weight %d, input %d: got %g, want %g", factor.Layer, k, j, got, want)
				}
			}
		}
	}
}

func TestNormsAgreeWithFactors(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		widths := rapid.SliceOfN(rapid.IntRange(1, 90), 2, 5).Draw(t, "widths")
		m := newMLP(rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "slope"), 3, widths...)
		// Rows of W₁ that are 0, tiny, or repeats of the first make its Gram matrix singular.
		first := slices.Collect(slices.Chunk(m.Trained[0].Data, widths[0]))
		for o, factor := range rapid.SliceOfN(rapid.SampledFrom([]float32{0, 1e-12, 1, -2}), 0, len(first)).Draw(t, "repeats") {
			for i := range first[0] {
				first[len(first)-1-o][i] = factor * first[0][i]
			}
		}
		norms, err := m.norms(t.Context(), 1)
		if err != nil {
			t.Fatal(err)
		}
		for row, x := range m.rows {
			factors, err := Factors(m.Layers, m.Weights(), nil, x)
			square := 0.0
			for _, f := range factors {
				square += kernel.SumSquares(f.Delta.Float32s()) * kernel.SumSquares(f.Jacobian.Float32s())
			}
			if want := math.Sqrt(square); err != nil || !testutil.NearRelative(norms[row], want, 1e-6) {
				t.Fatalf("row %d: got %g, want %g, %v", row, norms[row], want, err)
			}
		}
	})
}

func TestBitsDependNeitherOnThreadsNorOnOtherRows(t *testing.T) {
	m := newMLP(2, 0, 3*batchRows+5, 40, 30, 20, 4)
	want, err := m.norms(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	slices.Reverse(m.rows)
	slices.Reverse(want[:len(m.rows)])
	slices.Reverse(want[len(m.rows):])
	if got, err := m.norms(t.Context(), 3); err != nil || !slices.Equal(got, want) {
		t.Errorf("the norms differ; %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(m *mlp)
		want  error
	}{
		"a short row":        {func(m *mlp) { m.rows[0] = m.rows[0][1:] }, fault.ErrInput},
		"NaN in a row":       {func(m *mlp) { m.rows[0][1] = float32(math.NaN()) }, fault.ErrInput},
		"a missing weight":   {func(m *mlp) { m.Trained = m.Trained[1:] }, fault.ErrInput},
		"a wrong shape":      {func(m *mlp) { slices.Reverse(m.Trained[2].Shape) }, fault.ErrInput},
		"an infinite weight": {func(m *mlp) { m.Trained[2].Data[0] = float32(math.Inf(1)) }, measures.ErrUndefined},
		"a stray parameter":  {func(m *mlp) { m.Trained[1].Name = "fc1.gain" }, measures.ErrNotApplicable},
		"a smooth layer":     {func(m *mlp) { m.Layers[1].Kind = measures.Tanh }, measures.ErrNotApplicable},
	} {
		m := newMLP(3, 0, 1, 3, 4, 2)
		c.spoil(m)
		_, normsErr := m.norms(t.Context(), 1)
		_, factorsErr := Factors(m.Layers, m.Weights(), nil, m.rows[0])
		if !errors.Is(normsErr, c.want) || !errors.Is(factorsErr, c.want) {
			t.Errorf("%s gives %v and %v", name, normsErr, factorsErr)
		}
	}
	m := newMLP(3, 0, 1, 3, 4, 2)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.norms(cancelled, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	m.Layers[1].Kind = measures.BatchNorm
	if _, err := Factors(m.Layers, m.Weights(), nil, m.rows[0]); !errors.Is(err, measures.ErrNotApplicable) {
		t.Errorf("batch normalisation gives %v", err)
	}
}

// BenchmarkFCN5 includes the work that the rows share. Half the neurons are active.
func BenchmarkFCN5(b *testing.B) {
	m := newMLP(1, 0, 1000, 784, 200, 200, 200, 200, 10)
	for b.Loop() {
		if _, err := m.norms(b.Context(), 1); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N*len(m.rows)), "ms/row")
}
