package nn_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/nn"
)

func graphWeights(t *testing.T, model nn.Layer) (theta []float32, err error) {
	res, err := gengap.Train(t.Context(), gengap.Config{Data: data.Digits(), Model: model, Steps: 3, Threads: 1})
	if err != nil {
		return nil, err
	}
	err = res.Inspect(func(v measures.View) error {
		theta = measures.Flatten(v.Weights())
		return nil
	})
	return theta, err
}

func TestAGraphTrainsAsItsNestedLayersDo(t *testing.T) {
	wide := nn.Dense{Out: 4}
	nested := nn.Sequential{wide, nn.Residual{Body: wide}, nn.Product{Gate: nn.Sigmoid{}}, nn.Concat{nil, nn.Tanh{}}, nn.Dense{}}
	graph := nn.Graph{
		{Name: "stem", Inputs: []string{nn.Input}, Layer: wide},
		{Name: "body", Inputs: []string{"stem"}, Layer: wide},
		{Name: "sum", Inputs: []string{"body", "stem"}, Join: nn.JoinSum},
		{Name: "gate", Inputs: []string{"sum"}, Layer: nn.Sigmoid{}},
		{Name: "gated", Inputs: []string{"sum", "gate"}, Join: nn.JoinProduct},
		{Name: "tanh", Inputs: []string{"gated"}, Layer: nn.Tanh{}},
		{Name: "both", Inputs: []string{"gated", "tanh"}, Join: nn.JoinConcat},
		{Name: "head", Inputs: []string{"both"}, Layer: nn.Dense{}},
	}
	want, err1 := graphWeights(t, nested)
	got, err2 := graphWeights(t, graph)
	if err1 != nil || err2 != nil || !slices.Equal(got, want) {
		t.Errorf("the weights differ (%v, %v)", err1, err2)
	}
}

func TestAGraphsWiringIsChecked(t *testing.T) {
	first := nn.Node{Name: "a", Inputs: []string{nn.Input}, Layer: nn.Dense{}}
	for said, second := range map[string]nn.Node{
		"no earlier node": {Name: "b", Inputs: []string{"b"}, Layer: nn.ReLU{}},
		"is taken":        {Name: "a", Inputs: []string{"a"}, Layer: nn.ReLU{}},
		"no node reads":   {Name: "b", Inputs: []string{nn.Input}, Layer: nn.Dense{}},
		"needs either":    {Name: "b", Inputs: []string{"a"}, Join: nn.JoinSum},
	} {
		if _, err := graphWeights(t, nn.Graph{first, second}); err == nil || !strings.Contains(err.Error(), said) {
			t.Errorf("got %v, want an error with %q", err, said)
		}
	}
}
