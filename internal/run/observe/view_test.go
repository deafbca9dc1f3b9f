package observe

import (
	"errors"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

func imported(t *testing.T) View {
	set := data.Digits()
	n, err := network.New(network.Spec{
		Model: func(t *network.Trace, x *ops.Node) (*ops.Node, error) { return nn.Dense{}.Build((*nn.Builder)(t), x) },
		Loss: func(t *network.Trace, output, target *ops.Node) (*ops.Node, error) {
			return nn.CrossEntropy{}.Rows((*nn.Builder)(t), output, target)
		},
		Input: set.Shape(), Outputs: set.Outputs(), Classify: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	values, device := network.Values{Weights: make([]float32, n.Params.Size())}, cpu.New[float32](1)
	t.Cleanup(device.Close)
	s := NewSnapshot(&replay.Recorder{Data: set, Device: device, Threads: 1, Past: &replay.Past{
		Training: trainer.Options{Network: n, Source: set.Train(), Batch: 8, Optimizer: optim.SGD{}, Schedule: optim.Constant{}},
		Imported: true,
	}})
	s.Show(0, values)
	return s.For("")
}

func TestAnImportedRunHasNoPast(t *testing.T) {
	v, ctx := imported(t), t.Context()
	if s := v.Setup(); !s.Imported || s.StartSawData == "" || v.Initial().Weights() != nil {
		t.Errorf("the setup is %+v, and θ₀ has %d tensors", s, len(v.Initial().Weights()))
	}
	_, outputs := v.Initial().Outputs(ctx, v.Sample(2))
	_, retrain := v.Retrain(ctx, measures.Retraining{})
	for i, err := range []error{outputs, retrain, v.Updates(ctx, nil), v.Revisit(ctx, 1, nil)} {
		if !errors.Is(err, measures.ErrImported) || !errors.Is(err, measures.ErrUndefined) {
			t.Errorf("question %d gives %v", i+1, err)
		}
	}
	ntk := fakeview.Take(t, tangent.NTK{Rows: 5}, v)
	if ntk["ntk"].Undefined != "" || ntk["ntk/drift"].Undefined != measures.ErrNoStart.Error() || ntk["ntk/initial_margin"].Undefined == "" {
		t.Errorf("the kernel's values are %+v", ntk)
	}
}
