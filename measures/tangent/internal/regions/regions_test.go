package regions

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
	"github.com/gengap/gengap/internal/network/kind"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// mlp has a ReLU after each dense layer; the arrays are weight, bias, weight, ….
func mlp(features int, arrays ...[]float32) *Network {
	var layers []measures.Layer
	var weights []fakeview.Array
	for pair := range slices.Chunk(arrays, 2) {
		name, out := fmt.Sprint("fc", len(layers)), len(pair[1])
		layers = append(layers, measures.Layer{Name: name, Kind: measures.Dense}, measures.Layer{Kind: measures.ReLU})
		weights = append(weights, fakeview.Array{Name: name + ".weight", Shape: []int{out, len(pair[0]) / out}, Data: pair[0]},
			fakeview.Array{Name: name + ".bias", Shape: []int{out}, Data: pair[1]})
	}
	return must(New([]int{features}, layers, fakeview.Tensors(weights...), nil))
}

func gaussians(random *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	return x
}

// Each tent map 2x − 4·relu(x − ½) doubles the pieces on the unit interval.
func TestASawtoothHasTwoToTheDepthRegions(t *testing.T) {
	arrays := [][]float32{{1, 1}, {1, -0.5}} // the first neuron holds x + 1, and is always on
	for depth := 1; depth <= 12; depth++ {
		if got := must(mlp(1, arrays...).Crossed(t.Context(), []float32{0}, []float32{1})); got != 1<<depth {
			t.Errorf("depth %d gives %d regions", depth, got)
		}
		arrays = append(arrays, []float32{2, -4, 2, -4}, []float32{-1, -2.5})
	}
}

func TestArrangementsOfLines(t *testing.T) {
	var tangents, pencil, twins [2][]float32
	const n = 9
	for i := range n {
		sin, cos := math.Sincos(math.Pi * float64(i) / n)
		tangents[0], tangents[1] = append(tangents[0], float32(cos), float32(sin)), append(tangents[1], 0.01)
		pencil[0], pencil[1] = tangents[0], append(pencil[1], 0)
		twins[0], twins[1] = append(twins[0], 3*float32(i-4), 7*float32(i-4)), append(twins[1], float32(i-4))
	}
	for want, lines := range map[int][2][]float32{1 + n + n*(n-1)/2: tangents, 2 * n: pencil, 2: twins} {
		_, polygons, err := mlp(2, lines[:]...).Partition(t.Context(), []float32{-3, -2}, []float32{4, -1}, []float32{0, 5}, 100)
		if err != nil || len(polygons) != want {
			t.Errorf("got %d regions (%v), want %d", len(polygons), err, want)
		}
	}
	if got := must(mlp(2, twins[:]...).Crossed(t.Context(), []float32{-3.1, -2}, []float32{4, 1.7})); got != 2 {
		t.Errorf("boundaries that coincide give %d regions", got)
	}
}

// pattern returns the state of every activation and max-pooling at one input.
func (n *Network) pattern(x []float64) string {
	var states []byte
	in := kernel.RowMajor(x, 1, len(x))
	for _, l := range n.layers {
		for i := 0; l.IsActivation() && i < l.Units(); i++ {
			states = append(states, byte(l.Function.PieceOf(in.Data[i])))
		}
		for _, window := range l.windows {
			states = append(states, byte(slices.Index(window, layers.ArgMax(window, in.Data))))
		}
		out := kernel.RowMajor(make([]float64, l.Units()), 1, l.Units())
		l.Forward(&shared)(out, in)
		in = out
	}
	return string(states)
}

var shared kernel.Multiplier[float64]

// clip has three pieces, and needs no options in a list written by hand.
var clip = measures.LayerKind(kind.Define("threepieces", kind.Properties{Activation: func(kind.Settings) kind.Activation {
	return kind.PiecewiseLinear(nil, kind.Piece{Intercept: -1, End: -1}, kind.Piece{Slope: 1, End: 1}, kind.Piece{Intercept: 1, End: math.Inf(1)})
}}))

func randomCNN(random *rand.Rand, poolStride int, activation measures.LayerKind) *Network {
	described := []measures.Layer{
		{Name: "conv1", Kind: measures.Conv, Size: 2, Stride: 1, Pad: 1}, {Kind: activation},
		{Kind: measures.MaxPool, Size: 2, Stride: poolStride}, {Name: "fc1", Kind: measures.Dense}, {Kind: measures.LeakyReLU, Slope: 0.1},
	}
	pooled := (2/poolStride + 1) * (2/poolStride + 1)
	return must(New([]int{1, 3, 3}, described, fakeview.Tensors(
		fakeview.Array{Name: "conv1.weight", Shape: []int{1, 1, 2, 2}, Data: gaussians(random, 4)},
		fakeview.Array{Name: "conv1.bias", Shape: []int{1}, Data: gaussians(random, 1)},
		fakeview.Array{Name: "fc1.weight", Shape: []int{3, pooled}, Data: gaussians(random, 3*pooled)},
	), nil))
}

// cross is twice the signed area of a triangle.
func cross(o, p, q Point) float64 { return (p[0]-o[0])*(q[1]-o[1]) - (p[1]-o[1])*(q[0]-o[0]) }

// The polygons are convex and fill the rectangle, each has one pattern, and no two
// have the same. The segment from the first row to the second meets as many as Crossed counts.
func TestPolygonsAreTheRegions(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		n := mlp(9, gaussians(random, 45), gaussians(random, 5), gaussians(random, 20), gaussians(random, 4))
		if stride := rapid.IntRange(0, 2).Draw(rt, "pooling stride"); stride > 0 {
			n = randomCNN(random, stride, rapid.SampledFrom([]measures.LayerKind{measures.ReLU, clip}).Draw(rt, "activation"))
		}
		a, b, c := gaussians(random, 9), gaussians(random, 9), gaussians(random, 9)
		rows, polygons, err := n.Partition(t.Context(), a, b, c, 1e4)
		if err != nil {
			rt.Fatal(err)
		}
		patternAt := func(p Point) string {
			x, v := make([]float64, len(a)), p[1]/rows[2][1]
			for j := range x {
				x[j] = float64(a[j])*(1-v) + v*float64(c[j]) + (p[0]-v*rows[2][0])/rows[1][0]*(float64(b[j])-float64(a[j]))
			}
			return n.pattern(x)
		}
		area, met, seen := 0.0, 0, map[string]bool{}
		for _, polygon := range polygons {
			centre := centreOf(polygon)
			pattern := patternAt(centre)
			for i, p := range polygon {
				q, r := polygon[(i+1)%len(polygon)], polygon[(i+2)%len(polygon)]
				area += cross(centre, p, q) / 2
				if !(cross(p, q, r) >= -1e-9) || seen[pattern] || patternAt(Point{0.99*p[0] + 0.01*centre[0], 0.99*p[1] + 0.01*centre[1]}) != pattern {
					rt.Fatalf("%v is not convex, or not a region of its own", polygon)
				}
			}
			if seen[pattern] = true; meetsAxis(polygon, rows[1][0]) {
				met++
			}
		}
		width, height := max(rows[1][0], rows[2][0])-min(0, rows[2][0]), rows[2][1]
		space := max(width, height) / 2
		if crossed := must(n.Crossed(t.Context(), a, b)); met != crossed || !testutil.Near(area/(width+space)/(height+space), 1, 1e-9) {
			rt.Errorf("the area is %v; the segment meets %d polygons, and crosses %d regions", area, met, crossed)
		}
	})
}

func centreOf(polygon []Point) (centre Point) {
	for _, p := range polygon {
		centre = Point{centre[0] + p[0]/float64(len(polygon)), centre[1] + p[1]/float64(len(polygon))}
	}
	return centre
}

// meetsAxis reports whether a convex polygon meets the first axis between 0 and end.
func meetsAxis(polygon []Point, end float64) bool {
	var places []float64
	for i, p := range polygon {
		if q := polygon[(i+1)%len(polygon)]; (p[1] > 0) != (q[1] > 0) {
			places = append(places, p[0]+p[1]/(p[1]-q[1])*(q[0]-p[0]))
		}
	}
	return places != nil && slices.Min(places) < end && slices.Max(places) > 0
}

func TestBadInput(t *testing.T) {
	n, a, b, c := mlp(2, []float32{1, 0}, []float32{0}), []float32{-1, 0}, []float32{1, 0}, []float32{0, 1}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, short := n.Crossed(t.Context(), a, []float32{1})
	_, _, flat := n.Partition(t.Context(), a, b, b, 9)
	_, _, repeated := n.Partition(t.Context(), a, a, c, 9)
	_, _, many := n.Partition(t.Context(), a, b, c, 1)
	_, window := New([]int{1, 2, 2}, []measures.Layer{{Kind: measures.MaxPool, Size: 3, Stride: 1}}, nil, nil)
	for i, err := range []error{short, flat, repeated, many, window} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("case %d gives %v", i, err)
		}
	}
	if _, err := n.Crossed(cancelled, a, b); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
