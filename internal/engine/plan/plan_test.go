package plan_test

import (
	"math"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/testutil"
)

// run builds outputs on float32 inputs of the given shapes, and computes them as a plan.
func run(t *testing.T, all shapes, values [][]float64, build func(x nodes) nodes) [][]float64 {
	inputs := inputsOf(tensor.Float32, all)
	var outputs nodes
	plantest.Must(t, ops.Build(func() error {
		outputs = build(inputs)
		return nil
	}))
	return plantest.Compile[float32](t, 1, inputs, outputs)(values)
}

func TestLogSoftmaxAtExtremes(t *testing.T) {
	got := run(t, shapes{{2, 3}}, [][]float64{{200, 0, 0, 30, 0, 0}}, func(x nodes) nodes { return nodes{ops.LogSoftmax(x[0])} })
	plantest.Agree(t, "log softmax", got, [][]float64{{0, -200, -200, 0, -30, -30}}, 1e-7)
	if ratio := got[0][3] / (-2 * math.Exp(-30)); !testutil.Near(ratio, 1, 1e-6) {
		t.Errorf("a tiny loss is off by the factor %v", ratio)
	}
}

func TestKinksAndTiesFollowPyTorch(t *testing.T) {
	got := run(t, shapes{{1, 2, 2, 1}}, [][]float64{{0, 3, 3, -1}}, func(x nodes) nodes {
		return nodes{ops.Grad(ops.ReLU(x[0], 0), x[0])[0], ops.Grad(ops.MaxPool(x[0], 2, 2, 2), x[0])[0]}
	})
	plantest.Agree(t, "gradients", got, [][]float64{{0, 1, 1, 0}, {0, 1, 0, 0}}, 0)
}

func TestAnyNodeCanBeAnOutput(t *testing.T) {
	got := run(t, shapes{{1, 2}, {2, 2}}, [][]float64{{1, 2}, {1, -1, 1, -1}}, func(x nodes) nodes {
		before := ops.MatMul(x[0], x[1], nil)
		after := ops.ReLU(before, 0)
		return nodes{x[0], before, after, ops.Reshape(after, 2), ops.Scale(after, 2), ops.Grad(after, before)[0], ops.Grad(x[0], x[1])[0]}
	})
	plantest.Agree(t, "outputs", got, [][]float64{{1, 2}, {3, -3}, {3, 0}, {3, 0}, {6, 0}, {1, 0}, {0, 0, 0, 0}}, 0)
}

func TestGorgoniasGradWorksOnOurOps(t *testing.T) {
	c := smallCases["shared weights"]
	y, inputs, values := c.graph(t, tensor.Float64)
	var ours, theirs nodes
	plantest.Must(t, ops.Build(func() (err error) {
		ours = ops.Grad(y, inputs...)
		theirs, err = gorgonia.Grad(gorgonia.Must(gorgonia.Sum(y)), inputs...)
		return err
	}))
	got := plantest.Compile[float64](t, 1, inputs, ours)(values)
	plantest.Agree(t, "gradients", got, plantest.OnTape[float64](t, inputs, theirs, values), 1e-12)
}

func TestStockOpsRunInAPlan(t *testing.T) {
	got := run(t, shapes{{2, 2}, {2, 2}}, [][]float64{{1, 2, 3, 4}, {1, 0, 2, -1}}, func(x nodes) nodes {
		must := gorgonia.Must
		y := must(gorgonia.Mul(must(gorgonia.Square(must(gorgonia.Mul(x[0], x[1])))), gorgonia.NewConstant(float32(0.5))))
		total := must(gorgonia.Sum(y))
		return append(nodes{y, total}, ops.Grad(total, x...)...)
	})
	// With p = x0·x1 = (5, −2; 11, −4), the gradients are p·x1ᵀ and x0ᵀ·p.
	plantest.Agree(t, "stock ops", got, [][]float64{{12.5, 2, 60.5, 8}, {83}, {5, 12, 11, 26}, {38, -14, 54, -20}}, 1e-7)
}

// These two names give gorgonia inputs with one hash, so like ops on them have
// one hash too.
func TestNodesWithOneHashAreNotMerged(t *testing.T) {
	g := gorgonia.NewGraph()
	input := func(name string) *ops.Node {
		return gorgonia.NewVector(g, tensor.Float32, gorgonia.WithShape(1), gorgonia.WithName(name))
	}
	a, b := input("wqvxcy"), input("bmkjya")
	if a == b || a.Hashcode() != b.Hashcode() {
		t.Fatal("the inputs no longer collide")
	}
	var outputs nodes
	plantest.Must(t, ops.Build(func() error {
		outputs = nodes{ops.Scale(a, 2), ops.Scale(b, 2)}
		return nil
	}))
	got := plantest.Compile[float32](t, 1, nodes{a, b}, outputs)([][]float64{{1}, {10}})
	plantest.Agree(t, "outputs", got, [][]float64{{2}, {20}}, 0)
}

func TestABadShapeIsAnError(t *testing.T) {
	x := inputsOf(tensor.Float32, shapes{{2, 3}, {2, 3}})
	err := ops.Build(func() error {
		ops.MatMul(x[0], x[1], nil)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "cannot be multiplied") {
		t.Errorf("got %v", err)
	}
}
