package norms

import (
	"math"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

// The figures are those of WeightWatcher's analyze and get_summary, for layers with the weights tan(i²)/100.
func TestPowerLawIsWeightWatchers(t *testing.T) {
	weights := func(layer string, shape ...int) fakeview.Array {
		a := fakeview.Array{Name: layer + ".weight", Shape: shape}
		for i := range ops.Size(shape) {
			a.Data = append(a.Data, float32(math.Tan(float64(i*i))/100))
		}
		return a
	}
	x := make([]float32, 2*8*3*3)
	got := fakeview.Take(t, PowerLaw{}, fakeview.View{
		Data: must(data.FromSlices(data.Slices{
			Shape: []int{8, 3, 3}, TrainX: x, TestX: x, TrainLabels: []int{0, 1}, TestLabels: []int{0, 1},
		}, data.Options{})),
		Layers: []measures.Layer{
			{Name: "conv1", Kind: measures.Conv, Shape: []int{12, 1, 1}, Size: 3, Stride: 1},
			{Name: "conv2", Kind: measures.Conv, Shape: []int{16, 1, 1}, Size: 1, Stride: 1},
			{Name: "fc1", Kind: measures.Dense, Shape: []int{10}},
		},
		Trained: []fakeview.Array{weights("conv1", 12, 8, 3, 3), weights("conv2", 16, 12, 1, 1), weights("fc1", 10, 16)},
	})
	for key, want := range map[string]float64{
		"power_law": 1.335337, "power_law/weighted": 1.700381, "power_law/conv1": 1.336075, "power_law/conv2": 1.380057, "power_law/fc1": 1.289877,
	} {
		if !testutil.Near(got[key].Number, want, 1e-5) {
			t.Errorf("%s is %v, want %v", key, got[key].Number, want)
		}
	}
}
