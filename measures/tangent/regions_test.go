package tangent

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

func TestPatternsAreThoseOfTheRectifiersInputs(t *testing.T) {
	for name, run := range map[string]*gengap.Result{
		"fc1":   trained(t, curve(60), models.MLP(5).With(models.Options{Activation: nn.LeakyReLU{Slope: 0.5}})),
		"conv1": trained(t, digits(9), models.CNN([]int{2})),
	} {
		saturated := name == "conv1" // its 128 neurons give each row a pattern of its own
		distinct, ever, on, all := map[string]bool{}, map[int]bool{}, 0.0, 0.0
		neurons := 0
		inspect(t, run, func(v measures.View) {
			inputs := must(v.Activations(t.Context(), v.Sample(measures.All), name))[0]
			neurons = ops.Size(inputs.Value.Shape()[1:])
			for row := range slices.Chunk(inputs.Floats(), neurons) {
				pattern := ""
				for i, z := range row {
					if all++; z > 0 {
						pattern, ever[i], on = fmt.Sprint(pattern, " ", i), true, on+1
					}
				}
				distinct[pattern] = true
			}
		})
		got := take(t, run, Regions{})
		if count := got["activation_regions"]; !saturated {
			testutil.WantNearRelative(t, name+" patterns", count.Number, float64(len(distinct)), 0)
		} else if !strings.Contains(count.Undefined, fmt.Sprintf("9 rows have %d patterns", len(distinct))) {
			t.Errorf("%s: a count of the rows is given as %+v", name, count)
		}
		testutil.WantNearRelative(t, name+" dead", got["activation_regions/dead"].Number, float64(neurons-len(ever))/float64(neurons), 0)
		testutil.WantNearRelative(t, name+" active", got["activation_regions/active"].Number, on/all, 1e-12)
	}
}

// Four neurons stay at −1, 0.5, 1.5 and 7.
func TestANeuronIsOnAboveItsLowestKink(t *testing.T) {
	for activation, on := range map[nn.Layer]float64{nn.ReLU{}: 3, nn.ReLU6{}: 3, nn.Clip{Min: 1, Max: 2}: 2} {
		inspect(t, trained(t, curve(10), nn.Sequential{nn.Dense{Out: 4}, activation, nn.Dense{}}), func(v measures.View) {
			weights := v.Weights()
			clear(weights[0].Floats())
			copy(weights[1].Floats(), []float32{-1, 0.5, 1.5, 7})
			p := must(patternsOf(t.Context(), must(v.With(measures.Flatten(weights))), v.Sample(measures.All)))
			if p.active[0] != on/4 || p.deadShare() != 1-on/4 {
				t.Errorf("%T: %v are on and %v dead, want %v of 4 on", activation, p.active[0], p.deadShare(), on)
			}
		})
	}
}

// With one hidden layer, a segment crosses the boundary of each neuron that is on at one end only.
func TestALineThroughOneHiddenLayer(t *testing.T) {
	run, want := trained(t, digits(40), models.MLP(50)), 1.0
	inspect(t, run, func(v measures.View) {
		a := must(v.Activations(t.Context(), v.Sample(2)))[0].Floats()
		for i := range 50 {
			if (a[i] > 0) != (a[50+i] > 0) {
				want++
			}
		}
	})
	testutil.WantNearRelative(t, "the count", take(t, run, Regions{Lines: 1})["activation_regions/line"].Number, want, 0)
}

func TestWhereLinesAreNotWalked(t *testing.T) {
	got := take(t, trained(t, digits(8), models.CNN([]int{128, 128})), Regions{})
	if !strings.Contains(got["activation_regions/line"].Undefined, "multiplications") || !(got["activation_regions/active"].Number > 0) {
		t.Errorf("got %+v", got)
	}
	for _, c := range []struct {
		model nn.Layer
		given Regions
		want  error
	}{
		{models.MLP(3), Regions{Lines: 5}, fault.ErrInput},
		{models.MLP(3), Regions{Lines: -1}, fault.ErrInput},
		{models.Linear(), Regions{}, measures.ErrNotApplicable},
		{models.MLP(3).With(models.Options{Activation: nn.GELU{}}), Regions{}, measures.ErrNotApplicable},
	} {
		if _, err := c.given.Plan(setupOf(t, digits(8), c.model)); !errors.Is(err, c.want) {
			t.Errorf("%+v of %v gives %v", c.given, c.model, err)
		}
	}
}

// The engine's own float32 pass, at close points on a segment, shows the same
// changes of rectifiers and of max-pooling's winners.
func TestALineThroughACNNAgreesWithDenseSampling(t *testing.T) {
	testutil.SkipIfShort(t)
	const points, side = 50_000, 4
	s := data.Slices{Shape: []int{1, side, side}, TrainY: []float32{0, 1}, TestY: make([]float32, points)}
	for j := range 2 * side * side {
		s.TrainX = append(s.TrainX, float32(math.Sin(float64(j*j))))
	}
	for i := range points {
		for j, a := range s.TrainX[:side*side] {
			s.TestX = append(s.TestX, a+float32(i)/(points-1)*(s.TrainX[side*side+j]-a))
		}
	}
	set := must(data.FromSlices(s, data.Options{Unscaled: true}))
	run, changes := trained(t, set, nn.Sequential{
		nn.Conv{Out: 2, Pad: 1}, nn.BatchNorm{}, nn.ReLU{}, nn.MaxPool{}, nn.Conv{Out: 3, Size: 2, Stride: 1, Pad: 1}, nn.LeakyReLU{},
		nn.Conv{Out: 3, Stride: 2, Pad: 2}, nn.AvgPool{Stride: 1}, nn.ReLU{}, nn.GlobalAvgPool{}, nn.Dense{Out: 5}, nn.ReLU{}, nn.Dense{},
	}), make([]bool, points)
	inspect(t, run, func(v measures.View) {
		for k, layer := range must(v.Activations(t.Context(), measures.Rows{From: set.Test()})) {
			rows := slices.Collect(slices.Chunk(layer.Floats(), ops.Size(layer.Value.Shape()[1:])))
			for i := 1; i < points; i++ {
				sameSigns := slices.EqualFunc(rows[i-1], rows[i], func(a, b float32) bool { return (a > 0) == (b > 0) })
				changes[i] = changes[i] || !sameSigns || k == 0 && !slices.Equal(winners(rows[i-1], side), winners(rows[i], side))
			}
		}
	})
	want := 1 + len(slices.DeleteFunc(changes, func(changed bool) bool { return !changed }))
	testutil.WantNearRelative(t, "the count", take(t, run, Regions{})["activation_regions/line"].Number, float64(want), 0)
}

// winners returns the place of the largest in each 2×2 window of square images.
func winners(images []float32, side int) (places []int) {
	for i := range images {
		if i%2 == 0 && i/side%2 == 0 {
			window := []float32{images[i], images[i+1], images[i+side], images[i+side+1]}
			places = append(places, slices.Index(window, slices.Max(window)))
		}
	}
	return places
}
