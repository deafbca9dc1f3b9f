package layers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/network/layers"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// These tests check what the measures make of networks that branch, against the engine's own passes.

const side, classes = 3, 3

var graphs = map[string]nn.Layer{
	"resnet":             models.ResNet(1, 2),
	"zero-padded skips":  models.CIFARResNet(6, 1, 2),
	"airbench":           models.Airbench(2).With(models.Options{Activation: nn.LeakyReLU{}}),
	"a norm after a sum": nn.Sequential{nn.Residual{Body: nn.Conv{Out: 1, Pad: 1}}, nn.BatchNorm{}, nn.ReLU{}, nn.Dense{}},
	"a norm before its block": nn.Sequential{
		nn.Conv{Out: 2, Size: 2}, nn.Residual{Body: nn.Sequential{nn.BatchNorm{NoScale: true}, nn.ReLU{}, nn.Conv{Out: 2, Size: 1}}},
		nn.MaxPool{}, nn.BatchNorm{}, nn.Dense{},
	},
	"grouped, dilated and concatenated": nn.Sequential{
		nn.Concat{nn.Conv{Out: 1, Size: 2, Dilation: 2, Same: true}, nil}, nn.BatchNorm{}, nn.ReLU6{},
		nn.Residual{Body: nn.Sequential{nn.Conv{Out: 2, Groups: 2, Sizes: [2]int{1, 2}, Same: true}, nn.BatchNorm{}, nn.ReLU{}}}, nn.Dense{},
	},
	"concatenated rows": nn.Sequential{
		nn.Dense{Out: 2}, nn.Concat{nil, nn.Concat{nn.ReLU{}, nn.Dense{Out: 3}}, nil}, nn.ReLU{}, nn.Dense{},
	},
	"the input added to itself": nn.Sequential{nn.Residual{Body: nn.Dropout{P: 0.1}}, nn.Dense{Out: 4}, nn.ReLU{}, nn.Dense{}},
	"the input beside itself":   nn.Sequential{nn.Concat{nil, nil}, nn.Dense{Out: 4}, nn.ReLU{}, nn.Dense{}},
	"nested skips": nn.Sequential{
		nn.Dense{Out: 3}, nn.Residual{
			Body:     nn.Sequential{nn.ReLU{}, nn.Residual{Body: nn.Sequential{nn.Dense{Out: 3}, nn.LeakyReLU{}}}, nn.Dropout{P: 0.1}},
			Shortcut: nn.Scale{By: -0.5},
		}, nn.Residual{Body: nn.Sequential{}}, nn.ReLU{}, nn.Dense{},
	},
}

// points are inputs of a measure's own, end to end.
type points []float32

func (p points) Len() int                     { return len(p) / (side * side) }
func (p points) Input(row int, dst []float32) { copy(dst, p[row*side*side:]) }
func (p points) Target(int, []float32)        {}

func gaussians(random *rand.Rand, rows int, scale float64) points {
	p := make(points, rows*side*side)
	for i := range p {
		p[i] = float32(scale * random.NormFloat64())
	}
	return p
}

// inspectSmall shows visit a network that was briefly trained on tiny images of noise.
func inspectSmall(t *testing.T, model nn.Layer, views gengap.TestViews, visit func(measures.View)) {
	t.Helper()
	s := data.Slices{Shape: []int{1, side, side}, TrainX: gaussians(rand.New(rand.NewPCG(1, 1)), 12, 1)}
	for i := range 12 {
		s.TrainLabels = append(s.TrainLabels, i%classes)
	}
	s.TestX, s.TestLabels = s.TrainX[:side*side], []int{0}
	c := gengap.Config{
		Data: must(data.FromSlices(s, data.Options{Unscaled: true})), Model: model, TestViews: views, Optimizer: optim.Adam{LR: 0.1}, Steps: 6, Threads: 1,
	}
	if err := must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) error { visit(v); return nil }); err != nil {
		t.Fatal(err)
	}
}

func eachGraph(t *testing.T, visit func(*testing.T, measures.View)) {
	for name, model := range graphs {
		t.Run(name, func(t *testing.T) { inspectSmall(t, model, "", func(v measures.View) { visit(t, v) }) })
	}
}

// foldedGraph returns the loaded graph whose linear layers have the normalisations in them.
func foldedGraph(v measures.View) layers.Graph {
	return must(layers.Of(v.Setup()).LoadFolded(v.Weights(), v.Statistics())).Without(layers.Layer.IsNormalisation)
}

// forward returns the values of each layer, and of the input, for one row.
func forward(g layers.Graph, x []float64) map[int][]float64 {
	values, m := map[int][]float64{layers.Input: x}, new(kernel.Multiplier[float64])
	for i, l := range g {
		var in []float64
		for _, from := range l.From {
			in = append(in, values[from]...)
		}
		values[i] = make([]float64, l.Units())
		l.Forward(m)(kernel.RowMajor(values[i], 1, l.Units()), kernel.RowMajor(in, 1, len(in)))
	}
	return values
}

func TestFoldingKeepsTheFunction(t *testing.T) {
	eachGraph(t, func(t *testing.T, v measures.View) {
		g := foldedGraph(v)
		x, want := outputOf(t, v, measures.Input), outputOf(t, v, g[len(g)-1].Name)
		for i := range x.Rows {
			got := forward(g, x.Data[i*x.Cols:][:x.Cols])[len(g)-1]
			if !floats.EqualApprox(got, want.Data[i*classes:][:classes], 1e-5) {
				t.Errorf("row %d gives %v, want %v", i, got, want.Data[i*classes:][:classes])
			}
		}
	})
}

// Fisher-Rao's ⟨θ, ∇ℓ⟩ is the derivative of the loss as all folded weights and biases grow in proportion.
func TestFisherRaoScalesTheFoldedLayers(t *testing.T) {
	eachGraph(t, func(t *testing.T, v measures.View) {
		x, rows := outputOf(t, v, measures.Input), v.Sample(measures.All)
		losses := func(factor float64) (losses []float64) {
			g := foldedGraph(v)
			for _, l := range g {
				if l.FixedScale() {
					floats.Scale(factor, l.Operator.Bias)
				} else if l.Trained() || l.Kind == measures.BatchNorm {
					l.Operator.MapInPlace(func(w float64) float64 { return factor * w })
				}
			}
			for i := range x.Rows {
				y := forward(g, x.Data[i*x.Cols:][:x.Cols])[len(g)-1]
				losses = append(losses, floats.LogSumExp(y)-y[rows.From.Label(rows.At(i))])
			}
			return losses
		}
		want := floats.Distance(losses(1+1e-7), losses(1-1e-7), 2) / 2e-7 / math.Sqrt(float64(x.Rows))
		testutil.WantNearRelative(t, "fisher_rao", valuesOf(t, v, "fisher_rao")["fisher_rao"].Number, want, 1e-4)
	})
}

// steepest searches for the largest ℓ2 and ℓ∞ norms of the network's Jacobian, by mutating the best inputs so far.
func steepest(t *testing.T, v measures.View) (l2, inf float64) {
	const rows, features = 64, side * side
	random, best := rand.New(rand.NewPCG(2, 2)), make(points, features)
	for round := range 12 {
		x := gaussians(random, rows, 8/math.Pow(1.5, float64(round)))
		for i := range x {
			x[i] += best[i%features]
		}
		var gradients [classes][]float32
		for k := range gradients {
			mix := make([]float32, rows*classes)
			for i := range rows {
				mix[i*classes+k] = 1
			}
			probe := measures.Probe{Rows: x, Shifts: []measures.Shift{{Layer: measures.Input}}, Mix: mix}
			gradients[k] = must(v.Probe(t.Context(), probe)).Gradients[0].Floats()
		}
		for i := range rows {
			var elements []float64
			for _, g := range gradients {
				elements, _ = kernel.Widen(elements, g[i*features:][:features])
			}
			jacobian := mat.NewDense(classes, features, elements)
			var svd mat.SVD
			svd.Factorize(jacobian, mat.SVDNone)
			if norm := svd.Values(nil)[0]; norm > l2 {
				l2, best = norm, x[i*features:][:features]
			}
			inf = max(inf, mat.Norm(jacobian, math.Inf(1)))
		}
	}
	return l2, inf
}

func wantNoSteeper(t *testing.T, v measures.View, keys ...string) {
	t.Helper()
	l2, inf := steepest(t, v)
	got := valuesOf(t, v, "spectral_norm", "inf_norm", "margin_bound")
	for _, key := range keys {
		slope := l2
		if key == "inf_norm" {
			slope = inf
		}
		if !(slope > 0 && got[key].Number >= slope*(1-1e-5)) {
			t.Errorf("%s is %+v, and a slope of %g was found", key, got[key], slope)
		}
	}
}

// With small weights the skips carry the signal, and a plain product over all layers would be too low.
func TestNoSlopeIsAboveALipschitzConstant(t *testing.T) {
	eachGraph(t, func(t *testing.T, v measures.View) {
		for _, scale := range []float32{0.1, 1, 4} {
			weights := v.Weights()
			for _, w := range weights {
				for i := range w.Floats() {
					if strings.HasSuffix(w.Name, ".weight") {
						w.Floats()[i] *= scale
					}
				}
			}
			wantNoSteeper(t, must(v.With(measures.Flatten(weights))), "spectral_norm", "inf_norm", "margin_bound/lipschitz")
		}
	})
	steep := nn.Sequential{nn.Residual{Body: nn.LeakyReLU{Slope: 3}}, nn.GELU{}, nn.MaxPool{Stride: 1}, nn.Dense{}}
	for _, views := range []gengap.TestViews{"", gengap.MirrorViews, gengap.SixViews} {
		inspectSmall(t, steep, views, func(v measures.View) { wantNoSteeper(t, v, "margin_bound/lipschitz") })
	}
}

// The network is 3·(x + 2·relu(x)) for x = 5·(the first pixel), with a start of zero, so each term can be written down.
func TestTheGainsOfABlockHaveTheirClosedForm(t *testing.T) {
	one := nn.Dense{Out: 1, NoBias: true}
	model := nn.Sequential{one, nn.Residual{Body: nn.Sequential{nn.ReLU{}, one}}, nn.Dense{NoBias: true}}
	inspectSmall(t, model, "", func(trained measures.View) {
		theta := []float32{5, 0, 0, 0, 0, 0, 0, 0, 0, 2, 3, 0, 0}
		v := zeroStart{must(trained.With(theta))}
		got := valuesOf(t, v, "spectral_norm", "inf_norm", "frobenius_norm", "margin_bound", "rademacher")
		l2, _ := steepest(t, v)
		x, columns := outputOf(t, v, measures.Input), make([]float64, side*side)
		for i, value := range x.Data {
			columns[i%x.Cols] += value * value
		}
		ofInputs := math.Sqrt(2*slices.Max(columns)*math.Log(2*side*side+1)) / float64(x.Rows)
		for key, want := range map[string]float64{
			"spectral_norm": 45, "inf_norm": 45, "frobenius_norm": 45, "margin_bound/lipschitz": l2,
			"margin_bound/complexity": math.Pow(2*math.Pow(45, 2.0/3)+math.Pow(30, 2.0/3), 1.5),
			"rademacher/inf_norm":     2 * 3 * (1 + 2*2) * 5 * ofInputs,
		} {
			testutil.WantNearRelative(t, key, got[key].Number, want, 1e-5)
		}
	})
}

// Two copies of x stretch it by √2 in the Euclidean norm, and not at all in the largest element.
func TestTheGainsOfAConcatenationHaveTheirClosedForm(t *testing.T) {
	inspectSmall(t, nn.Sequential{nn.Dense{Out: 1, NoBias: true}, nn.Concat{nil, nil}, nn.Dense{NoBias: true}}, "", func(trained measures.View) {
		v := must(trained.With([]float32{5, 0, 0, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0}))
		got := valuesOf(t, v, "spectral_norm", "inf_norm")
		l2, inf := steepest(t, v)
		testutil.WantNearRelative(t, "spectral_norm", got["spectral_norm"].Number, l2, 1e-6)
		testutil.WantNearRelative(t, "inf_norm", got["inf_norm"].Number, inf, 1e-6)
	})
}

// zeroStart is a view whose θ₀ is zero.
type zeroStart struct{ measures.View }

func (z zeroStart) Initial() measures.View { return zeros(z) }

type zeros struct{ measures.View }

func (z zeros) Weights() []measures.Tensor {
	weights := z.View.Weights()
	for _, w := range weights {
		clear(w.Floats())
	}
	return weights
}

// Each path is walked on its own, from an output back to an input or a bias.
func TestThePathNormSumsOverEveryPath(t *testing.T) {
	eachGraph(t, func(t *testing.T, v measures.View) {
		g := foldedGraph(v)
		matrices := map[int][]float64{}
		for _, l := range g {
			if l.IsLinear() {
				matrices[l.Index] = l.Operator.Matrix()
			}
		}
		var sum float64
		var walk func(layer, unit int, product float64)
		walk = func(layer, unit int, product float64) {
			if layer == layers.Input || product == 0 {
				sum += product
				return
			}
			switch l := &g[layer]; {
			case l.IsLinear():
				o := l.Operator
				for j, w := range matrices[layer][unit*o.In.Len():][:o.In.Len()] {
					walk(l.From[0], j, product*w*w)
				}
				if o.Bias != nil {
					sum += product * math.Pow(o.Bias[unit/o.Out.Pixels()], 2)
				}
			case l.Pool != nil:
				window := l.Pooled()[unit]
				if !l.Pool.Max {
					product /= float64(len(window))
				}
				for _, j := range window {
					walk(l.From[0], j, product)
				}
			case l.Concat:
				for _, from := range l.From {
					size := side * side
					if from != layers.Input {
						size = g[from].Units()
					}
					if 0 <= unit && unit < size {
						walk(from, unit, product)
					}
					unit -= size
				}
			default:
				for _, from := range l.From {
					walk(from, unit, product)
				}
			}
		}
		for output := range classes {
			walk(len(g)-1, output, 1)
		}
		testutil.WantNearRelative(t, "path_norm", valuesOf(t, v, "path_norm")["path_norm"].Number, math.Sqrt(sum), 1e-10)
	})
}

// patternsAt returns, for each point, the piece of each activation and the winner of each max-pooling in the engine's own pass.
func patternsAt(t *testing.T, v measures.View, x points) []string {
	g := layers.Of(v.Setup())
	patterns := make([][]byte, x.Len())
	for _, l := range g {
		if !l.IsActivation() && !l.IsMaxPool() {
			continue
		}
		all, _ := kernel.Widen(nil, must(v.Probe(t.Context(), measures.Probe{Rows: x, Layers: []string{g.InputName(l)}})).Activations[0].Floats())
		var windows [][]int
		if l.IsMaxPool() {
			windows = l.Pooled()
		}
		for i, in := range slices.Collect(slices.Chunk(all, len(all)/x.Len())) {
			for _, window := range windows {
				patterns[i] = append(patterns[i], byte(layers.ArgMax(window, in)))
			}
			for j := 0; l.IsActivation() && j < len(in); j++ {
				patterns[i] = append(patterns[i], byte(l.Function.PieceOf(in[j])))
			}
		}
	}
	var texts []string
	for _, pattern := range patterns {
		texts = append(texts, string(pattern))
	}
	return texts
}

// Each point of a fine grid has the pattern of the polygon that it lies in, and no two polygons that are not slivers have the same.
func TestRegionsAgreeWithAFineGrid(t *testing.T) {
	eachGraph(t, func(t *testing.T, v measures.View) {
		const features, steps, reach = side * side, 60, 0.6
		origin := gaussians(rand.New(rand.NewPCG(3, 3)), 1, 1)
		at := func(p [2]float64) points {
			x := slices.Clone(origin)
			x[4] += float32(p[0])
			x[1] += float32(p[1])
			return x
		}
		plane := must(tangent.PlaneRegions(t.Context(), v.Setup().Layers, v.Weights(), v.Statistics(), []int{1, side, side},
			[3][]float32{origin, at([2]float64{4 * reach, 0}), at([2]float64{0, 4 * reach})}))
		var grid points
		var owners []int
		for i := range steps * steps {
			p := [2]float64{reach * (6*(float64(i/steps)+0.5)/steps - 1), reach * (6*(float64(i%steps)+0.5)/steps - 1)}
			owner := slices.IndexFunc(plane.Regions, func(polygon [][2]float64) bool { return depth(polygon, p) >= 0 })
			if owner < 0 {
				t.Fatalf("%v is in no polygon", p)
			}
			if depth(plane.Regions[owner], p) > 1e-4 { // float32 may put a point on the edge on either side
				grid, owners = append(grid, at(p)...), append(owners, owner)
			}
		}
		patternOf, ownerOf := map[int]string{}, map[string]int{}
		for i, pattern := range patternsAt(t, v, grid) {
			if _, met := patternOf[owners[i]]; !met {
				if other, taken := ownerOf[pattern]; taken {
					t.Fatalf("polygons %d and %d are one region", other, owners[i])
				}
				patternOf[owners[i]], ownerOf[pattern] = pattern, owners[i]
			}
			if patternOf[owners[i]] != pattern {
				t.Fatalf("polygon %d holds two regions", owners[i])
			}
		}
		if len(patternOf) < 2 || len(grid) < features*steps*steps*9/10 {
			t.Errorf("%d points met %d regions", grid.Len(), len(patternOf))
		}
	})
}

// depth is how far inside a convex polygon a point lies. It is negative outside.
func depth(polygon [][2]float64, p [2]float64) float64 {
	least := math.Inf(1)
	for i, a := range polygon {
		b := polygon[(i+1)%len(polygon)]
		least = min(least, ((b[0]-a[0])*(p[1]-a[1])-(b[1]-a[1])*(p[0]-a[0]))/math.Hypot(b[0]-a[0], b[1]-a[1]))
	}
	return least
}

func TestALineCrossesTheRegionsOfAFineGrid(t *testing.T) {
	eachGraph(t, func(t *testing.T, v measures.View) {
		const steps = 20000
		a, b := make(points, side*side), make(points, side*side)
		v.Sample(2).Input(0, a)
		v.Sample(2).Input(1, b)
		var line points
		for i := range steps + 1 {
			for j := range a {
				line = append(line, a[j]+(b[j]-a[j])*float32(i)/steps)
			}
		}
		got := must(tangent.Regions{Lines: 1}.Measure(t.Context(), earlier{v}))[1]
		testutil.WantNear(t, fmt.Sprint(got), got.Number, float64(len(slices.Compact(patternsAt(t, v, line)))), 0)
	})
}

// earlier is a view that is not of the last step, at which a plane would be cut up too.
type earlier struct{ measures.View }

func (earlier) Step() int { return 1 }

func TestNormsWithTestViewsAreThoseOfOneView(t *testing.T) {
	names := []string{"spectral_norm", "frobenius_norm", "inf_norm", "path_norm", "rademacher", "margin_bound", "vc_bound"}
	model := nn.Sequential{nn.Residual{Body: nn.Conv{Out: 1, Pad: 1}}, nn.ReLU{}, nn.Dense{}}
	var plain map[string]measures.Value
	inspectSmall(t, model, "", func(v measures.View) { plain = valuesOf(t, v, names...) })
	for views, stretch := range map[gengap.TestViews]float64{gengap.MirrorViews: 1, gengap.SixViews: math.Sqrt(2.5)} {
		inspectSmall(t, model, views, func(v measures.View) {
			got := valuesOf(t, v, names...)
			for _, key := range names[:4] {
				if got[key].Number != plain[key].Number || !strings.Contains(got[key].Note, "one view") {
					t.Errorf("%+v, and without views %+v", got[key], plain[key])
				}
			}
			testutil.WantNearRelative(t, "the constant", got["margin_bound/lipschitz"].Number, stretch*plain["margin_bound/lipschitz"].Number, 1e-12)
			if !(got["vc_bound/dimension"].Number > plain["vc_bound/dimension"].Number) {
				t.Errorf("the views' activations are not counted in %+v", got["vc_bound/dimension"])
			}
		})
	}
}
