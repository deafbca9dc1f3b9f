package layers_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// eachTransformer shows visit a ViT and a transformer of tokens. Both are smooth, for the sake of finite differences.
func eachTransformer(t *testing.T, visit func(*testing.T, measures.View)) {
	smooth := models.Options{Activation: nn.Tanh{}}
	t.Run("vit", func(t *testing.T) {
		inspectSmall(t, models.ViT{Patch: 2, Width: 6, Blocks: 1, Heads: 2, Hidden: 5, Options: smooth}, "", func(v measures.View) { visit(t, v) })
	})
	t.Run("transformer", func(t *testing.T) {
		s := data.Slices{TestX: []float32{3, 3}, TestLabels: []int{0}}
		for i := range 12 {
			s.TrainX, s.TrainLabels = append(s.TrainX, float32(i/4), float32(i%4)), append(s.TrainLabels, (i/4+i%4)%classes)
		}
		c := gengap.Config{
			Data: must(data.FromSlices(s, data.Options{Tokens: 4})), Optimizer: optim.Adam{LR: 0.02}, Steps: 20, Threads: 1,
			Model: models.Transformer{Width: 6, Blocks: 1, Heads: 2, Hidden: 5, Options: smooth},
		}
		if err := must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) error { visit(t, v); return nil }); err != nil {
			t.Fatal(err)
		}
	})
}

// slope is the derivative of f at 0, by differences of the fourth order.
func slope(f func(step float32) float64) float64 {
	const h = 1.0 / 256
	return (8*(f(h)-f(-h)) - f(2*h) + f(-2*h)) / (12 * h)
}

func moved(x, direction []float32, step float32) []float32 {
	x = slices.Clone(x)
	for i := range x {
		x[i] += step * direction[i]
	}
	return x
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func noise(random *rand.Rand, n int) []float32 { return gaussians(random, n, 0.3)[:n] }

// The measures take these derivatives of single rows, which training never does.
func TestATransformersDerivativesAgreeWithDifferences(t *testing.T) {
	eachTransformer(t, func(t *testing.T, v measures.View) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(4, 4))
		theta, row, mix := measures.Flatten(v.Weights()), v.Sample(1), []float32{1, -2, 0.5}
		direction, gradient := noise(random, len(theta)), make([]float32, len(theta))
		along := func(step float32) measures.View { return must(v.With(moved(theta, direction, step))) }
		near := func(what string, got, want float64) { testutil.WantNear(t, what, got, want, 2e-3*(0.1+math.Abs(want))) }

		if err := v.OutputGradient(ctx, row.From, row.At(0), mix, gradient); err != nil {
			t.Fatal(err)
		}
		near("an output's gradient", dot(gradient, direction), slope(func(step float32) float64 {
			return dot(must(along(step).Outputs(ctx, row)).Float32s(), mix)
		}))

		for _, l := range v.Setup().Layers {
			clean := must(v.Probe(ctx, measures.Probe{Rows: row, Layers: []string{l.Name}, Shifts: []measures.Shift{{Layer: l.Name}}, Mix: mix}))
			by := noise(random, len(clean.Gradients[0].Floats()))
			shifted := func(step float32) measures.Response {
				shift := measures.Shift{Layer: l.Name, By: moved(make([]float32, len(by)), by, step)}
				return must(v.Probe(ctx, measures.Probe{Rows: row, Layers: []string{l.Name}, Shifts: []measures.Shift{shift}}))
			}
			near("the shift of "+l.Name, dot(shifted(1).Activations[0].Floats(), by), dot(moved(clean.Activations[0].Floats(), by, 1), by))
			near("the gradient at "+l.Name, dot(clean.Gradients[0].Floats(), by), slope(func(step float32) float64 {
				return dot(shifted(step).Outputs.Float32s(), mix)
			}))
		}

		squares, rows := 0.0, v.Sample(measures.All)
		for i := range rows.Len() {
			squares += math.Pow(slope(func(step float32) float64 {
				return float64(must(must(v.With(moved(theta, theta, step))).Losses(ctx, rows)).Float32s()[i])
			}), 2)
		}
		near("fisher_rao", valuesOf(t, v, "fisher_rao")["fisher_rao"].Number, math.Sqrt(squares/float64(rows.Len())))

		if v.Setup().Data.Tokens() > 0 {
			return
		}
		pixels := noise(random, side*side)
		if err := v.TangentProduct(ctx, row.From, row.At(0), mix, pixels, gradient); err != nil {
			t.Fatal(err)
		}
		near("the tangent sensitivity", dot(gradient, direction), slope(func(step float32) float64 {
			probe := measures.Probe{Rows: row, Shifts: []measures.Shift{{Layer: measures.Input}}, Mix: mix}
			return dot(must(along(step).Probe(ctx, probe)).Gradients[0].Floats(), pixels)
		}))
	})
}

func TestMeasuresThatPerturbLayersTakeTransformers(t *testing.T) {
	eachTransformer(t, func(t *testing.T, v measures.View) {
		got := valuesOf(t, v, "all_layer_margin", "noise_stability")
		for _, key := range []string{
			"all_layer_margin", "noise_stability", "noise_stability/attn1", "noise_stability/stepfc2", "noise_stability/interlayer/attn1",
			"noise_stability/contraction/stepfc1", "noise_stability/cushion/fc1",
		} {
			if !(got[key].Number > 0) {
				t.Errorf("%s is %+v", key, got[key])
			}
		}
		_, noisyInput := got["noise_stability/input"]
		if tokens := v.Setup().Data.Tokens() > 0; noisyInput == tokens {
			t.Errorf("the inputs are tokens: %v; they get noise: %v", tokens, noisyInput)
		} else if tokens {
			for _, name := range []string{"tangent_sensitivity", "mixup", "augmentation"} {
				entry, _ := catalog.Find(name)
				wantDeclined(t, entry.Measure, v.Setup(), "tokens")
			}
		}
	})
}
