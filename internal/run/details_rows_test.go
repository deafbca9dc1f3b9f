package run_test

import (
	"image"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/export"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

func detailOf(t *testing.T, res *gengap.Result, key, name string) measures.Detail {
	t.Helper()
	d, _ := res.Value(key).Detail(name)
	if len(d.Columns) == 0 {
		t.Fatalf("%s has no %s. %s", key, name, d.Note)
	}
	return d
}

// checkRows compares the details of the test rows with the result's own network, and
// the images with those of a set that was not standardised.
func checkRows(t *testing.T, res *gengap.Result, raw *data.Set) {
	t.Helper()
	rows := measures.Rows{From: res.Config.Data.Test()}
	var outputs, losses []float32
	check(t, res.Inspect(func(v measures.View) error {
		outputs, losses = must(v.Outputs(t.Context(), rows)).Float32s(), must(v.Losses(t.Context(), rows)).Float32s()
		return nil
	}))
	var got, want [10][10]float64
	for i, own := range slices.Collect(slices.Chunk(outputs, 10)) {
		want[rows.From.Label(i)][slices.Index(own, slices.Max(own))]++
	}
	confusion, wrong := detailOf(t, res, "test_error", detail.Confusion), 0.0
	for i, count := range confusion.Column("rows").Numbers {
		truth, predicted := int(confusion.Column("true").Numbers[i]), int(confusion.Column("predicted").Numbers[i])
		if got[truth][predicted] = count; truth != predicted {
			wrong += count
		}
	}
	same(t, "the confusion matrix", got, want)
	same(t, "its error", wrong/float64(rows.Len()), defined(t, res, "test_error"))

	worst, highest := detailOf(t, res, "test_loss", detail.Worst), slices.Sorted(slices.Values(losses))
	pixels := make([]float32, 64)
	for i, row := range worst.Column("row").Numbers {
		loss := float64(highest[len(highest)-1-i])
		same(t, "a loss", []float64{worst.Column("loss").Numbers[i], float64(losses[int(row)])}, []float64{loss, loss})
		same(t, "a label", worst.Column("true").Text[i], raw.ClassNames()[raw.Test().Label(int(row))])
		raw.Test().Input(int(row), pixels)
		for j, level := range worst.Column("image").Images[i].(*image.Gray).Pix {
			if !testutil.Near(float64(level), 255*float64(pixels[j]), 0.501) {
				t.Fatalf("a pixel of %v is shown as %d", pixels[j], level)
			}
		}
	}
}

func TestTheEndExplainsTheFinalWeights(t *testing.T) {
	o := data.Options{TrainRows: 70, TestRows: 40, Unscaled: true}
	raw, c := digits(o), inFolder(t, plain())
	o.Unscaled = false
	c.Data = digits(o)
	best := train(t, c, everyStep(func(e hooks.Event) error {
		if e.Step() == 5 {
			e.KeepWeights()
		}
		return nil
	}))
	checkRows(t, best, raw)
	checkRows(t, must(gengap.Open(t.Context(), c.Dir)), raw)

	weights := filepath.Join(t.TempDir(), "weights.safetensors")
	must(export.Write(t.Context(), best, export.Request{What: "weights", Path: weights}))
	checkRows(t, must(gengap.Import(t.Context(), gengap.Config{Data: raw, Model: c.Model},
		gengap.Trained{Weights: weights, Mean: []float64{0.3}, Deviation: []float64{0.4}})), raw)
}

func TestRegressionKeepsPredictedAgainstTrue(t *testing.T) {
	random, s := rand.New(rand.NewPCG(0, 0)), data.Slices{Shape: []int{2}}
	for range 100 {
		a, b := random.Float32(), random.Float32()
		s.TrainX, s.TrainY = append(s.TrainX, a, b), append(s.TrainY, 5+a*b)
	}
	res := train(t, gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: models.MLP(4), Steps: 10})
	d, worst := detailOf(t, res, "test_loss", detail.Predicted), detailOf(t, res, "test_loss", detail.Worst)
	truths, predictions := d.Column("true").Numbers, d.Column("predicted").Numbers
	miss := floats.Distance(truths, predictions, 2)
	if got, want := miss/math.Sqrt(float64(len(truths))), defined(t, res, "test_rmse"); !testutil.NearRelative(got, want, 1e-5) {
		t.Errorf("the points give an RMSE of %v, want %v", got, want)
	}
	same(t, "the largest miss", math.Abs(worst.Column("true").Numbers[0]-worst.Column("predicted").Numbers[0]), floats.Distance(truths, predictions, math.Inf(1)))
}
