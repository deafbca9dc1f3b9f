//go:build !windows

package gpu_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/gpu"
	"github.com/gengap/gengap/internal/random"
	windows "github.com/gengap/gengap/internal/run/window"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// The path has what defeats a Gram matrix: tiny steps, a huge jump, an oscillation and repeats.
func TestDistancesOnTheGPUAgreeWithDirectSums(t *testing.T) {
	useGPU(t)
	gpu.SmallScratch(t, 3000)
	const width, size, first = 301, 40, 7
	ring, source := must(windows.NewDeviceRing(open(t), width, size)), random.New(0, "path").At(0)
	var path [][]float64
	point := make([]float32, width)
	for step := range first + size { // the ring wraps round
		for i := range point {
			switch {
			case step > 30 && step < 38:
				point[i] = float32(path[step-2][i])
			case step == 20:
				point[i] += float32(1e3 * source.Normal())
			default:
				point[i] += float32(1e-3 * source.Normal())
			}
		}
		path = append(path, make([]float64, width))
		for i, x := range point {
			path[step][i] = float64(x)
		}
		if err := ring.Put(step, point); err != nil {
			t.Fatal(err)
		}
	}
	euclidean := must(windows.Euclidean(t.Context(), ring, first, first+size-1, 1))
	absolute := must(windows.MeanAbsolute(t.Context(), ring, first, first+size-1, 1))
	for i, a := range path[first:] {
		for j, b := range path[first:] {
			got, want := []float64{euclidean.At(i, j), absolute.At(i, j)}, []float64{floats.Distance(a, b, 2), floats.Distance(a, b, 1) / width}
			if !slices.EqualFunc(got, want, func(x, y float64) bool { return testutil.NearRelative(x, y, 1e-7) }) {
				t.Fatalf("points %d and %d are %v apart, want %v", i, j, got, want)
			}
		}
	}

	point[5] = float32(math.NaN())
	if err := ring.Put(first+size, point); err != nil {
		t.Fatal(err)
	}
	_, err := windows.Euclidean(t.Context(), ring, first+1, first+size, 1)
	says(t, err, "not finite")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = windows.MeanAbsolute(cancelled, ring, first+1, first+size, 1)
	says(t, err, "canceled")
}

func TestTheClosedFormOnTheGPUAgreesWithFloat64(t *testing.T) {
	useGPU(t)
	leaky := nn.Sequential{nn.Dense{Out: 20, NoBias: true}, nn.LeakyReLU{Slope: 0.2}, nn.BatchNorm{}, nn.Dense{Out: 7}, nn.BatchNorm{}, nn.ReLU{}, nn.Dense{}}
	for name, c := range map[string]struct {
		model nn.Layer
		scale float64
	}{
		"narrow": {models.MLP(30, 20, 9), 1}, "wide": {models.MLP(70, 9), 1}, "linear": {nn.Dense{}, 1}, "leaky": {leaky, 1},
		"often dead": {models.MLP(2, 2), 1}, "tiny": {models.MLP(9, 9, 9), 1e-9}, "huge": {models.MLP(9, 9, 9), 1e8},
	} {
		t.Run(name, func(t *testing.T) {
			run := config(c.model)
			run.Init.Scale, run.Frozen = c.scale, c.scale != 1
			res := must(gengap.Train(t.Context(), run, hooks.Measure(hooks.AtEnd(), tangent.Sensitivity{})))
			got, want := sights{}, sights{}
			res.Config = onGPU(res.Config)
			before := res.Values()
			for _, v := range must(res.Measure(t.Context(), tangent.Sensitivity{})) {
				got[v.Key] = []float64{v.Number}
				want[v.Key] = []float64{before[slices.IndexFunc(before, func(r gengap.Record) bool { return r.Key == v.Key })].Number}
			}
			if agree(t, got, want, 1e-5); !(want["tangent_sensitivity"][0] > 0) {
				t.Errorf("the sensitivity is %v", want)
			}
		})
	}
}

// The 70 rows make batches of 16, 16, 16, 11 and 11, so the batch statistics need graphs of two sizes.
func TestTheLossAsTrainedIsThatOfTheCPU(t *testing.T) {
	useGPU(t)
	res := must(gengap.Train(t.Context(), busy(models.CNN([]int{3}, 6))))
	figures := func() sights {
		seen := sights{}
		for _, v := range must(res.Measure(t.Context(), flatness.Hessian{Draws: 4}, flatness.Sharpness{Steps: 1})) {
			seen[v.Key] = []float64{v.Number}
		}
		return seen
	}
	want := figures()
	res.Config = onGPU(res.Config)
	if agree(t, figures(), want, 1e-3); len(want["hessian/top/frozen"]) == 0 {
		t.Errorf("the network has one loss only: %v", want)
	}
}
