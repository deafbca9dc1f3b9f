package network_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// build makes a classifier of ten classes.
func build(t *testing.T, input []int, layers ...nn.Layer) *network.Network {
	n, err := network.New(network.Spec{
		Model: func(t *network.Trace, x *ops.Node) (*ops.Node, error) {
			return nn.Sequential(layers).Build((*nn.Builder)(t), x)
		},
		Loss: func(t *network.Trace, output, target *ops.Node) (*ops.Node, error) {
			return nn.CrossEntropy{}.Rows((*nn.Builder)(t), output, target)
		},
		Input: input, Outputs: 10, Classify: true,
	})
	plantest.Must(t, err)
	return n
}

// unlisted changes its input without recording a layer.
type unlisted struct{}

func (unlisted) Build(_ *nn.Builder, x *ops.Node) (*ops.Node, error) { return ops.Exp(x), nil }

func TestLayersTellTheWholeNetwork(t *testing.T) {
	n := build(t, []int{3, 7, 6}, nn.Conv{Out: 9}, nn.ReLU{}, unlisted{}, nn.MaxPool{}, nn.Dense{}, unlisted{})
	var got []string
	for _, l := range n.Layers {
		got = append(got, fmt.Sprint(l.Name, l.Shape))
	}
	want := []string{"conv1[9 5 4]", "relu1[9 5 4]", "other1[9 5 4]", "maxpool1[9 2 2]", "fc1[10]", "other2[10]"}
	if diff := cmp.Diff(want, got); diff != "" || n.Widest != 9*5*4 {
		t.Errorf("the widest has %d numbers; %s", n.Widest, diff)
	}
}

// Dropout returns its input, and gorgonia merges the two ReLUs, yet each layer is told apart.
func TestLayersNameTheirInputs(t *testing.T) {
	n := build(t, []int{4},
		nn.Residual{Body: nn.Sequential{nn.Dropout{P: 0.5}, nn.Dense{Out: 4}}},
		nn.Dropout{P: 0.5},
		nn.Residual{Body: nn.Sequential{nn.ReLU{}, unlisted{}}, Shortcut: nn.ReLU{}},
		nn.Dense{})
	var got []string
	for _, l := range n.Layers {
		got = append(got, fmt.Sprint(l.Name, l.Inputs))
	}
	want := []string{
		"dropout1[input]", "fc1[dropout1]", "add1[fc1 input]", "dropout2[add1]",
		"relu1[dropout2]", "relu2[dropout2]", "other1[relu1]", "add2[other1 relu2]", "fc2[add2]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func evaluator(t *testing.T, model nn.Layer, scheme string, threads int) *network.Evaluator {
	device := cpu.New[float32](threads)
	t.Cleanup(device.Close)
	n := build(t, data.Digits().Shape(), model)
	e, err := n.NewEvaluator(device)
	plantest.Must(t, err)
	weights, err := n.Params.Initial(scheme, 1, 0)
	plantest.Must(t, err)
	e.Write(network.Values{Weights: weights, Statistics: slices.Repeat([]float32{0.5}, n.Statistics.Size())})
	return e
}

// The 359 rows make one whole batch and a part of another.
func TestARowsOutputDoesNotDependOnItsBatch(t *testing.T) {
	rows, source := data.Digits().Test(), random.New(0, "order").At(0)
	shuffled := source.Perm(rows.Len())
	for name, model := range map[string]models.Model{
		"mlp":    models.MLP(37, 18).With(models.Options{BatchNorm: true, Activation: nn.GELU{}, Dropout: 0.5}),
		"cnn":    models.CNN([]int{5, 7}, 9).With(models.Options{Activation: nn.Tanh{}}),
		"resnet": models.ResNet(3, 5),
	} {
		for _, isa := range kernel.Supported() {
			t.Run(name+"/"+string(isa), func(t *testing.T) {
				defer kernel.Use(isa)()
				first, second := evaluator(t, model, "he", 1), evaluator(t, model, "he", 3)
				all, err := first.Run(t.Context(), rows, nil, first.Graph().Output, first.Graph().Losses)
				plantest.Must(t, err)
				for _, index := range [][]int{shuffled, {358}, {7, 7, 0}} {
					some, err := second.Run(t.Context(), rows, index, second.Graph().Output, second.Graph().Losses)
					plantest.Must(t, err)
					for i, row := range index {
						if got, want := some[0][10*i:][:10], all[0][10*row:][:10]; !slices.Equal(got, want) || some[1][i] != all[1][row] {
							t.Fatalf("row %d in place %d gives %v, and among all rows %v", row, i, got, want)
						}
					}
				}
			})
		}
	}
}

// blots has rows that are mostly zeros, so that their lists are worth keeping.
type blots struct{ *data.Rows }

func (b blots) Input(row int, dst []float32) {
	clear(dst)
	dst[row%len(dst)], dst[0] = 1, float32(row)
}

func TestRowsThatAreMetAgainGiveTheSameBits(t *testing.T) {
	rows, model := blots{data.Digits().Test()}, models.MLP(64)
	source, used := random.New(0, "order").At(0), evaluator(t, model, "he", 2)
	for range 3 {
		index, fresh := source.Perm(rows.Len())[:100], evaluator(t, model, "he", 2)
		want, _, err := fresh.Score(t.Context(), rows, index)
		plantest.Must(t, err)
		for turn := range 3 {
			if got, _, err := used.Score(t.Context(), rows, index); err != nil || !slices.Equal(got, want) {
				t.Fatalf("turn %d gives %v, %v; want %v", turn, got, err, want)
			}
		}
	}
}

func TestATieGoesToTheFirstClass(t *testing.T) {
	rows, index := data.Digits().Test(), make([]int, 100)
	want := make([]float32, len(index))
	for i := range index {
		index[i] = 3 * i
		want[i] = float32(min(rows.Label(3*i), 1))
	}
	_, wrong, err := evaluator(t, models.Linear(), "zeros", 1).Score(t.Context(), rows, index)
	plantest.Must(t, err)
	if diff := cmp.Diff(want, wrong); diff != "" || !slices.Contains(want, 0) {
		t.Errorf("the zeros alone, and at least one, should be right: %s", diff)
	}
}
