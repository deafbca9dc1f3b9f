package export

import (
	"errors"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// For f = Σ V·tanh(Wx + b), ∂²f/∂V[o,i]∂x[j] is (1 − tanh²)ᵢ·W[i,j].
func TestADenseTangentFollowsFromTheWeights(t *testing.T) {
	run := train(t, gengap.Config{Model: models.MLP(6).With(models.Options{Activation: nn.Tanh{}})})
	weights, tangent := tensors(t, run, Request{What: "weights"}), tensors(t, run, Request{What: "tangent", Rows: 3})
	hidden := tensors(t, run, Request{What: "activations", Rows: 3})["tanh1"]
	want := mat.NewDense(3, 10*6*64, nil)
	want.Apply(func(row, at int, _ float64) float64 {
		return (1 - math.Pow(hidden.At(row, at/64%6), 2)) * weights["fc1.weight"].At(at/64%6, at%64)
	}, want)
	if !mat.EqualApprox(tangent["fc2.weight"], want, 1e-6) || tangent["fc2.bias"].Norm(2) != 0 || tangent["fc1.bias"].Norm(2) == 0 {
		t.Error("the tensor differs from the closed form")
	}
}

func TestADenseTangentKeepsToTheMemoryBudget(t *testing.T) {
	run := train(t, gengap.Config{Data: must(data.Digits().With(data.Options{TrainRows: 8})), Model: models.CNN([]int{1})})
	const row = 8 * 64 * (10 + 170) // bytes, for the features and the parameters
	run.Config.Memory = 3 * row
	if rows, cols := tensors(t, run, Request{What: "tangent"})["conv1.weight"].Dims(); rows != 3 || cols != 9*64 {
		t.Errorf("conv1.weight has %d rows of %d", rows, cols)
	}
	if _, err := Write(t.Context(), run, Request{What: "tangent", Path: "t.safetensors", Rows: 4}); !errors.Is(err, gengap.ErrInput) {
		t.Errorf("too many rows gave %v", err)
	}
}

func TestPickedRows(t *testing.T) {
	run := train(t, gengap.Config{Data: must(data.Digits().With(data.Options{TrainRows: 8})), Model: models.MLP(5)})
	all := tensors(t, run, Request{What: "tangent", Rows: 8})["fc2.jacobian"]
	picked := tensors(t, run, Request{What: "tangent", Pick: []int{6, 1}})["fc2.jacobian"]
	if !mat.Equal(picked.RowView(0), all.RowView(6)) || !mat.Equal(picked.RowView(1), all.RowView(1)) {
		t.Error("the rows are not those picked")
	}
	path := filepath.Join(t.TempDir(), "t.safetensors")
	if _, err := Write(t.Context(), run, Request{What: "tangent", Path: path, Pick: []int{8}}); !errors.Is(err, gengap.ErrInput) {
		t.Errorf("a row beyond the last gave %v", err)
	}
}
