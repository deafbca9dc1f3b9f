package main

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestRegionsGrowWithTheNeuronsAndTheKernelMovesInTraining(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	parted := meanAngle(t) / math.Pi
	for i, neurons := range []float64{16, 64} {
		if steps := r[i][margin].X; !slices.Equal(steps, []float64{0, 100, 200}) || len(r[i]["ntk"].Last()) != 3 {
			t.Fatalf("measured at steps %v, with %d final values", steps, len(r[i]["ntk"].Last()))
		}
		// A random hyperplane through the origin parts two rows with probability angle/π, and
		// under He's scheme a layer keeps the length of the arc between them, on average.
		if share := (r[i][regions].Means()[0] - 1) / neurons; !testutil.Near(share/parted, 1, 0.2) {
			t.Errorf("%g neurons switch %g times each on a segment, want %g", neurons, share, parted)
		}
		// With 10 outputs, every layer has E‖δ‖² = 10. E‖J‖² is 64 for the input, and then the width.
		if got, want := r[i][sensitivity].Means()[0], math.Sqrt(10*(64+neurons)); !testutil.Near(got/want, 1, 0.3) {
			t.Errorf("%g neurons: the sensitivity starts at %g, want %g", neurons, got, want)
		}
		if drift := r[i]["ntk/drift"].Means(); !(drift[0] < 1e-6 && drift[2] > 0.1) {
			t.Errorf("%g neurons: the kernel drifts by %v", neurons, drift)
		}
		if now, start := r[i]["ntk/margin"].First(), r[i]["ntk/initial_margin"].Last(); !slices.Equal(now, start) {
			t.Errorf("%g neurons: the margins were %v at step 0, and are recalled as %v", neurons, now, start)
		}
	}
}

// meanAngle is that between two rows of the digits.
func meanAngle(t *testing.T) (mean float64) {
	set, err := data.Load(t.Context(), "digits", data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const pairs = 500
	a, b := make([]float32, set.Features()), make([]float32, set.Features())
	for i := range pairs {
		set.Train().Input(i, a)
		set.Train().Input(i+pairs, b)
		var ab, aa, bb float64
		for k := range a {
			ab, aa, bb = ab+float64(a[k]*b[k]), aa+float64(a[k]*a[k]), bb+float64(b[k]*b[k])
		}
		mean += math.Acos(ab/math.Sqrt(aa*bb)) / pairs
	}
	return mean
}
