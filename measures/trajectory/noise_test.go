package trajectory

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
)

func tailsOf(t *testing.T, samples, width int, coordinate func(k int) float64) (tails, error) {
	return fitTails(t.Context(), samples, width, func(dst []float32) error {
		for k := range dst {
			dst[k] = float32(coordinate(k))
		}
		return nil
	})
}

func TestTailIndexOfStableNoise(t *testing.T) {
	rng := seeded()
	for _, alpha := range []float64{0.8, 1.2, 1.5, 1.8, 2} {
		found, err := tailsOf(t, 1024, 300, func(int) float64 { return stable(rng, alpha) })
		for _, got := range []measures.Value{found.within.index("within", ""), found.pooled.index("pooled", "")} {
			if err != nil || !testutil.Near(got.Number, alpha, 4*got.StdErr) || !(got.StdErr <= 0.03*alpha) {
				t.Errorf("α = %g: got %+v, %v", alpha, got, err)
			}
		}
	}
}

func TestOnlyPoolingReadsUnequalScalesAsHeavyTails(t *testing.T) {
	rng := seeded()
	found, err := tailsOf(t, 1024, 400, func(k int) float64 {
		if k%4 == 0 || (k%4 == 1 && rng.IntN(2) == 0) { // always 0, and often 0
			return 0
		}
		return math.Exp(float64(k%11)) * rng.NormFloat64()
	})
	within, pooled := found.within.index("", ""), found.pooled.index("", "")
	if err != nil || !testutil.Near(within.Number, 2, 0.06) || !(pooled.Number <= 1.2) || found.dropped != 100 {
		t.Errorf("within %+v, pooled %+v, %d dropped, %v", within, pooled, found.dropped, err)
	}
}

func TestTailErrorAllowsForDependentCoordinates(t *testing.T) {
	rng := seeded()
	var estimates, stdErrs []float64
	for range 200 {
		shared := 0.0
		found, err := tailsOf(t, 1024, 8, func(k int) float64 {
			if k == 0 {
				shared = stable(rng, 1.5)
			}
			return shared
		})
		if err != nil {
			t.Fatal(err)
		}
		got := found.within.index("", "")
		estimates, stdErrs = append(estimates, got.Number), append(stdErrs, got.StdErr)
	}
	if got, want := stat.Mean(stdErrs, nil), stat.StdDev(estimates, nil); !testutil.NearRelative(got, want, 0.2) {
		t.Errorf("the standard error is %g, but estimates vary by %g", got, want)
	}
}

func TestTailsNeedFiniteNoise(t *testing.T) {
	for _, x := range []float64{0, math.NaN(), math.Inf(1)} {
		if _, err := tailsOf(t, 16, 3, func(int) float64 { return x }); !errors.Is(err, measures.ErrUndefined) {
			t.Errorf("noise of %g: %v", x, err)
		}
	}
}

func TestNoiseEstimatesAreUnbiasedAndKnowTheirError(t *testing.T) {
	const total, some = 400, 200
	rng, gradients := seeded(), make([]float64, total)
	for i := range gradients {
		gradients[i] = 0.7 + rng.NormFloat64()
	}
	var traces, scales, traceErrs, scaleErrs, signals []float64
	for range 2000 {
		rng.Shuffle(total, func(i, j int) { gradients[i], gradients[j] = gradients[j], gradients[i] })
		mean := stat.Mean(gradients[:some], nil)
		s := spread{total: total, meanSquare: mean * mean}
		for _, g := range gradients[:some] {
			s.squares, s.products = append(s.squares, (g-mean)*(g-mean)), append(s.products, (g-mean)*mean)
		}
		scale, trace := s.estimates()
		traces, scales, signals = append(traces, trace.Number), append(scales, scale.Number), append(signals, trace.Number/scale.Number-s.meanSquare)
		traceErrs, scaleErrs = append(traceErrs, trace.StdErr), append(scaleErrs, scale.StdErr)
	}
	_, variance := stat.PopMeanVariance(gradients, nil)
	for name, c := range map[string]struct{ got, want, within float64 }{
		"the trace":         {stat.Mean(traces, nil), variance, 0.005},
		"the correction":    {-floats.Sum(signals) / 2000, variance * (total - some) / (total - 1) / some, 0.005},
		"the trace's error": {stat.Mean(traceErrs, nil), stat.StdDev(traces, nil), 0.1},
		"the scale's error": {stat.Mean(scaleErrs, nil), stat.StdDev(scales, nil), 0.1},
	} {
		if !testutil.NearRelative(c.got, c.want, c.within) {
			t.Errorf("%s: got %g, want %g", name, c.got, c.want)
		}
	}
}
