package tangent

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
)

type example struct {
	fakeview.View
	Inputs            [][]float32
	Summed, PerOutput []float64
}

// A still view is of step 0, and has no saved state.
type still struct{ fakeview.View }

func (still) Step() int           { return 0 }
func (still) LoadState(any) error { return nil }
func (still) SaveState(any) error { return nil }

func (v still) TangentNorms(ctx context.Context, rows measures.Rows) (summed, perOutput []float64, err error) {
	inputs := make([][]float32, rows.Len())
	for i := range inputs {
		inputs[i] = make([]float32, v.Data.Features())
		rows.From.Input(rows.At(i), inputs[i])
	}
	return Norms(ctx, v.Layers, v.Weights(), v.Statistics(), inputs, v.Threads())
}

var to12Digits = cmpopts.EquateApprox(1e-12, 0)

// examples returns the fixture's networks, each with its inputs as the training rows.
func examples(t *testing.T) map[string]*example {
	all := fakeview.Load[map[string]*example](t, "testdata/autodiff.json")
	for _, e := range all {
		x, y := slices.Concat(e.Inputs...), make([]float32, len(e.Inputs))
		var err error
		if e.Data, err = data.FromSlices(data.Slices{Shape: []int{len(e.Inputs[0])}, TrainX: x, TrainY: y, TestX: x, TestY: y}, data.Options{Unscaled: true}); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestNormsAgreeWithDoubleAutodiff(t *testing.T) {
	for name, e := range examples(t) {
		summed, perOutput, err := Norms(t.Context(), e.Layers, e.Weights(), e.Statistics(), e.Inputs, 1)
		if diff := cmp.Diff([][]float64{e.Summed, e.PerOutput}, [][]float64{summed, perOutput}, to12Digits); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestSensitivitySummarisesItsRows(t *testing.T) {
	e := examples(t)["batch norm"]
	all := fakeview.Take(t, Sensitivity{}, still{e.View})
	delete(all, "tangent_sensitivity/run_max")
	want := map[string]measures.Value{}
	for key, number := range map[string]float64{
		"tangent_sensitivity":            stat.Mean(e.Summed, nil),
		"tangent_sensitivity/max":        slices.Max(e.Summed),
		"tangent_sensitivity/per_output": stat.Mean(e.PerOutput, nil),
	} {
		want[key] = measures.Value{Key: key, Number: number}
	}
	if diff := cmp.Diff(want, all, to12Digits); diff != "" {
		t.Error(diff)
	}
	// Two rows of four: s² = (a − b)²/2, and the variance of the mean is s²·(1/2 − 1/4).
	a, b := e.Summed[2], e.Summed[3]
	half := measures.Value{Key: "tangent_sensitivity", Number: (a + b) / 2, StdErr: math.Abs(a-b) / math.Sqrt(8)}
	if diff := cmp.Diff(half, fakeview.Take(t, Sensitivity{Rows: 2}, still{e.View})[half.Key], to12Digits); diff != "" {
		t.Error(diff)
	}
	if one := fakeview.Take(t, Sensitivity{Rows: 1}, still{e.View})[half.Key]; one.StdErr != 0 || one.Note == "" {
		t.Errorf("one row gives %+v", one)
	}
}

func TestDegenerateNetworks(t *testing.T) {
	e := examples(t)["wide input"]
	secondBias := e.Trained[3].Data
	for i := range secondBias {
		secondBias[i] = -1e3
	}
	if dead := fakeview.Take(t, Sensitivity{}, still{e.View})["tangent_sensitivity"]; dead.Number != 0 || !strings.Contains(dead.Note, "active path") {
		t.Errorf("a dead layer gives %+v", dead)
	}
	secondBias[0] = float32(math.NaN())
	if _, err := (Sensitivity{}).Measure(t.Context(), still{e.View}); !errors.Is(err, measures.ErrUndefined) || !strings.Contains(err.Error(), "fc2.bias") {
		t.Errorf("NaN gives %v", err)
	}
}
