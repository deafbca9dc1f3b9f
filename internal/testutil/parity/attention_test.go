package parity

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/nn/op"
	"github.com/gengap/gengap/optim"
)

// gated is a user's layer for sequences, made of package op. It mixes the features, and ends in RMSNorm.
type gated struct{}

func (gated) Build(b *nn.Builder, x *op.Node) (*op.Node, error) {
	name, width := b.Name("gated"), x.Shape()[2]
	y := op.Tanh(op.Linear(x, b.Weight(name+".weight", width, width), nil))
	y = op.MatMul(x, op.Softmax(op.MatMul(op.Permute(y, 0, 2, 1), y)))
	factor := op.Rsqrt(op.Affine(op.Mean(op.Mul(y, y), 2), 1, 0.1))
	return op.Mul(op.Mul(y, op.Broadcast(factor, 2, width)), b.Param(name+".gain", 1, width)), nil
}

// attentionRuns are those of testdata/attention.py.
var attentionRuns = map[string]struct {
	data  string
	model nn.Layer
}{
	"vit":         {"images", models.ViT{Patch: 3, Width: 8, Blocks: 2, Heads: 2, Hidden: 12, Options: models.Options{Activation: nn.GELU{}}}},
	"transformer": {"tokens", models.Transformer{Width: 8, Heads: 2, Hidden: 12}},
	"causal":      {"tokens", layers{nn.Embedding{Out: 8}, nn.Attention{Heads: 4, Causal: true, NoBias: true}, nn.Dense{}}},
	"own-ops":     {"tokens", layers{nn.Embedding{Out: 8}, gated{}, nn.StepMean{}, nn.Dense{}}},
	"group-norm": {"images", layers{
		nn.Conv{Out: 6}, nn.GroupNorm{Groups: 3}, nn.Tanh{}, nn.Dense{Out: 10}, nn.GroupNorm{Groups: 2, Epsilon: 0.1},
		nn.Dense{Out: 9}, nn.LayerNorm{Epsilon: 0.01}, nn.Dense{},
	}},
}

// addHessianProduct multiplies the Hessian of the training loss by a direction, and records both.
func (r record) addHessianProduct(ctx context.Context, v measures.View, direction record) error {
	var x []float32
	for _, w := range v.Weights() {
		x = append(x, direction[w.Name].values...)
	}
	hessian, err := v.Hessian(ctx, v.Sample(measures.All))
	if err != nil {
		return err
	}
	product := make([]float32, len(x))
	err = hessian(ctx, product, x)
	for _, w := range v.Weights() {
		part := direction[w.Name]
		r["direction/"+w.Name], r["product/"+w.Name] = part, array{part.shape, product[:len(part.values)]}
		product = product[len(part.values):]
	}
	return err
}

func TestTransformersAgreeWithPyTorchInTwentyStepsAndAHessianProduct(t *testing.T) {
	fixture := readFixture(t, "attention")
	for _, isa := range testutil.Sample(3, kernel.Supported()) {
		for name, r := range attentionRuns {
			t.Run(name+"/"+string(isa), func(t *testing.T) {
				defer kernel.Use(isa)()
				want, seen := fixture.under(name+"/"), record{}
				set, err := dataOf(t, fixture.under("data/"+r.data+"/")).With(data.Options{Unscaled: true, Tokens: map[string]int{"tokens": 7}[r.data]})
				plantest.Must(t, err)
				c := config{
					Data: set, Model: r.model, Optimizer: optim.SGD{LR: 0.05}, Batch: 6, LastBatch: gengap.KeepLastBatch,
					Steps: steps, Seed: seed, Threads: 1, Init: gengap.Init{File: filepath.Join("testdata", "start", name+".safetensors")},
				}
				res, err := gengap.Train(t.Context(), c, hooks.Func(hooks.EverySteps(1), func(ctx context.Context, e hooks.Event) error {
					switch e.Step() {
					case 1:
						seen.add("gradient/", e.Batch().Gradients())
					case steps:
						seen.add("final/", slices.Clone(e.Weights()))
						return seen.addHessianProduct(ctx, e, want.under("direction/"))
					}
					return nil
				}))
				plantest.Must(t, err)
				seen["batch_loss"] = array{[]int{res.Steps}, res.BatchLosses()}
				for _, key := range []string{"train_loss", "test_loss"} {
					seen[key] = array{[]int{1}, []float32{float32(res.Value(key).Number)}}
				}
				t.Logf("the largest difference is %.1e", compare(t, seen, want))
			})
		}
	}
}
