package flatness_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// batchedPeer is what testdata/batched.py writes.
type batchedPeer struct {
	Values            map[string]float64 // with all 60 rows as one batch
	Loss              float64            // this and the rest: with batches of 24, 18 and 18 rows
	Gradient, Product []float64
}

// withBatches shows the peer's CNN in a run whose dropout, flips and decay the measures must ignore.
func withBatches(t *testing.T, batch int, look func(v measures.View, batched batchedPeer, frozen peerNetwork)) {
	fixture := fakeview.Load[struct {
		Inputs   []float32
		Labels   []int
		Networks map[string]peerNetwork
	}](t, "testdata/peer.json")
	set := must(data.FromSlices(data.Slices{
		Shape: []int{2, 5, 4}, TrainX: fixture.Inputs, TrainLabels: fixture.Labels, TestX: fixture.Inputs, TestLabels: fixture.Labels,
	}, data.Options{Unscaled: true}))
	atStart(t, gengap.Config{
		Data: set, Model: slices.Insert(slices.Clone(peerModels["cnn"]), 3, nn.Layer(nn.Dropout{P: 0.5})), Batch: batch,
		Init: gengap.Init{File: "testdata/cnn.safetensors"}, Augment: data.Augment{Flip: true}, Optimizer: optim.SGD{LR: 0.1, WeightDecay: 0.5},
	}, func(v measures.View) {
		look(v, fakeview.Load[batchedPeer](t, "testdata/batched.json"), fixture.Networks["cnn"])
	})
}

// imported shows a network as if it had been trained elsewhere.
type imported struct{ measures.View }

func (v imported) Setup() measures.Setup {
	s := v.View.Setup()
	s.Imported = true
	return s
}

func TestBatchNormIsMeasuredAsItIsTrained(t *testing.T) {
	withBatches(t, 60, func(v measures.View, batched batchedPeer, frozen peerNetwork) {
		hessian, sharpness := flatness.Hessian{Draws: 400}, flatness.Sharpness{Epsilon: 0.003}
		got := agrees(t, hessian, v, peerNetwork{Values: batched.Values}, 1e-5)
		near(t, "the top eigenvalue", got["hessian/top"], batched.Values["hessian/top"], 2e-5*batched.Values["hessian/top"])
		sharp := agrees(t, sharpness, v, peerNetwork{Values: batched.Values}, 0.005)
		got["sharpness/frozen"] = sharp["sharpness/frozen"]

		ofImport := agrees(t, hessian, imported{v}, frozen, 1e-5)
		ofImport["sharpness"] = agrees(t, sharpness, imported{v}, frozen, 0.005)["sharpness"]
		for _, key := range []string{"hessian/top", "hessian/trace", "sharpness"} {
			near(t, key+"/frozen", got[key+"/frozen"], ofImport[key].Number, 0)
		}
	})
}

func TestBatchLossAgreesWithPyTorchInTrainingMode(t *testing.T) {
	withBatches(t, 24, func(v measures.View, want batchedPeer, _ peerNetwork) {
		all, statistics := v.Sample(measures.All), measures.Flatten(v.Statistics())
		var batches []measures.Rows
		for _, index := range [][]int{all.Index[:24], all.Index[24:42], all.Index[42:]} {
			batches = append(batches, measures.Rows{From: all.From, Index: index})
		}
		objective := must(v.BatchLoss(batches))
		near(t, "the loss", number(must(objective.Loss(t.Context()))), want.Loss, 1e-6)
		x, gradient, product := make([]float32, len(want.Product)), make([]float32, len(want.Product)), make([]float32, len(want.Product))
		for i := range x {
			x[i] = float32(math.Cos(float64(i * i)))
		}
		must(0, objective.Gradient(t.Context(), gradient))
		must(0, must(objective.Hessian(t.Context()))(t.Context(), product, x))
		for i := range x {
			near(t, "the gradient", number(float64(gradient[i])), want.Gradient[i], 1e-5*slices.Max(want.Gradient))
			near(t, "the product", number(float64(product[i])), want.Product[i], 1e-5*slices.Max(want.Product))
		}
		if !slices.Equal(statistics, measures.Flatten(v.Statistics())) {
			t.Error("the running statistics moved")
		}
		for _, bad := range [][]measures.Rows{nil, {{From: all.From, Index: []int{60}}}, {all, {From: v.Setup().Data.Test()}}} {
			if _, err := v.BatchLoss(bad); err == nil {
				t.Errorf("%d bad batches were taken", len(bad))
			}
		}
	})
}

func TestBatchesHoldEachRowOnceAndNoneIsTiny(t *testing.T) {
	for batch, want := range map[int][]int{20: {20, 20, 20}, 24: {24, 24, 12}, 29: {29, 16, 15}, 59: {30, 30}, 100: {60}} {
		withBatches(t, batch, func(v measures.View, _ batchedPeer, _ peerNetwork) {
			var sizes, rows []int
			batches := flatness.Batches(v, v.Sample(measures.All))
			for _, b := range batches {
				sizes, rows = append(sizes, b.Len()), append(rows, b.Index...)
			}
			if slices.IsSorted(rows) || !slices.Equal(sizes, want) || !slices.Equal(slices.Sorted(slices.Values(rows)), v.Sample(measures.All).Index) {
				t.Errorf("batches of %d have the sizes %v, and the rows %v", batch, sizes, rows)
			}
			// A sample of one row grows to one whole batch.
			for rows, over := range map[measures.Count][]measures.Rows{measures.All: batches, 1: {v.Sample(measures.Count(batch))}} {
				h := must(must(v.BatchLoss(over)).Hessian(t.Context()))
				top, _, err := flatness.TopEigenvalue(t.Context(), h, v.Setup().Params, 1e-4, v.Random("test"))
				near(t, "the top eigenvalue", fakeview.Take(t, flatness.Hessian{Rows: rows}, v)["hessian/top"], must(top, err), 1e-3*top)
			}
		})
	}
}

// resampled draws its samples of rows by a seed of its own.
type resampled struct {
	measures.View
	seed string
}

func (v resampled) Sample(n measures.Count) measures.Rows {
	rows := v.Setup().Data.Train()
	return measures.Rows{From: rows, Index: v.Random(v.seed).Perm(rows.Len())[:n]}
}

// The deviation of 40 samples is itself known to about 11%.
func TestTheHessiansErrorsCoverTheChoiceOfRows(t *testing.T) {
	testutil.SkipIfShort(t)
	c := gengap.Config{Data: data.Digits(), Model: models.MLP(8), Optimizer: optim.SGD{LR: 0.05}, Steps: 300, Threads: 1}
	must(0, must(gengap.Train(t.Context(), c)).Inspect(func(v measures.View) error {
		numbers, errs := map[string][]float64{}, map[string][]float64{}
		for seed := range 40 {
			for key, value := range fakeview.Take(t, flatness.Hessian{Rows: 400, Draws: 200}, resampled{v, string(rune('A' + seed))}) {
				numbers[key], errs[key] = append(numbers[key], value.Number), append(errs[key], value.StdErr)
			}
		}
		for key := range numbers {
			if ratio := stat.Mean(errs[key], nil) / stat.StdDev(numbers[key], nil); !(ratio > 0.67 && ratio < 2) {
				t.Errorf("the stated error of %s is %.2g times the deviation between samples", key, ratio)
			}
		}
		return nil
	}))
}

func TestFrozenNormsLeaveOneLoss(t *testing.T) {
	model := models.MLP(4, 4)
	model.BatchNorm = true
	for frozen, want := range map[string]string{"bn": "frozen, as in evaluation", "bn1": "running ones in frozen layers", "bn.weight": "as trained"} {
		atStart(t, gengap.Config{Data: data.Digits(), Model: model, Freeze: []string{frozen}}, func(v measures.View) {
			values := must(flatness.Sharpness{Rows: 32, Steps: 1}.Measure(t.Context(), v))
			two := values[len(values)-1].Key == "sharpness/frozen"
			if !strings.Contains(values[0].Note, want) || two != (frozen != "bn") {
				t.Errorf("with %s frozen, got %+v", frozen, values)
			}
		})
	}
}
