package run_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
	"github.com/gengap/gengap/optim"
)

// withEveryLoss is a smooth network under all that changes a run's loss or its outputs.
func withEveryLoss() gengap.Config {
	c := plain()
	c.Model, c.Steps = models.MLP(6).With(models.Options{Activation: nn.Tanh{}}), 20
	c.Loss, c.TestViews = nn.CrossEntropy{Smoothing: 0.2}, gengap.SixViews
	c.ClassWeights.ByName = map[string]float64{"3": 4, "5": 0.25}
	c.Augment = data.Augment{Crop: 1, Padding: data.BlackPadding, Flip: true, AlternateFlips: true, Cutout: 2, Mixup: 0.5}
	return c
}

// mirroredDigits are rows of 8×8 pixels, from right to left.
type mirroredDigits struct{ measures.Rows }

func (m mirroredDigits) Input(i int, dst []float32) {
	m.Rows.Input(i, dst)
	for line := range slices.Chunk(dst[:64], 8) {
		slices.Reverse(line)
	}
}

func TestViewsChangeEveryEvaluationAndNoStep(t *testing.T) {
	c := small()
	c.Steps, c.Init.Adversarial = 20, &gengap.Adversarial{Steps: 10}
	single := train(t, c)
	c.TestViews = gengap.MirrorViews
	averaged := train(t, c)
	same(t, "weights", bitsOf(t, averaged), bitsOf(t, single))
	same(t, "the start", averaged.Value("adversarial_error"), single.Value("adversarial_error"))

	for key, split := range map[string]*data.Rows{"train_error": c.Data.Train(), "test_error": c.Data.Test()} {
		rows, want, wrong := measures.Rows{From: split}, []float32(nil), 0.0
		check(t, single.Inspect(func(v measures.View) error {
			want = must(v.Outputs(t.Context(), rows)).Float32s()
			for i, y := range must(v.Probe(t.Context(), measures.Probe{Rows: mirroredDigits{rows}})).Outputs.Float32s() {
				want[i] = (want[i] + y) / 2
			}
			return nil
		}))
		check(t, averaged.Inspect(func(v measures.View) error {
			same(t, "outputs", must(v.Outputs(t.Context(), rows)).Float32s(), want)
			same(t, "probed outputs", must(v.Probe(t.Context(), measures.Probe{Rows: rows})).Outputs.Float32s(), want)
			return nil
		}))
		for row := range split.Len() {
			if outputs := want[10*row:][:10]; outputs[split.Label(row)] < slices.Max(outputs) {
				wrong++
			}
		}
		same(t, key, defined(t, averaged, key), wrong/float64(split.Len()))
	}
}

func TestWhatNeedsOneViewDeclinesSeveral(t *testing.T) {
	c := plain()
	c.Steps, c.TestViews = 5, gengap.MirrorViews
	res := train(t, c)
	for _, m := range []measures.Measure{tangent.Regions{}, norms.AllLayerMargin{}, flatness.NoiseStability{}} {
		_, err := res.Measure(t.Context(), m)
		wantError(t, err, measures.ErrNotApplicable, "test_views")
	}
}

func TestEveryPredictorHasTheRunsViewsAndLoss(t *testing.T) {
	c := withEveryLoss()
	c.Dir = t.TempDir()
	res := train(t, c)
	var file bytes.Buffer
	check(t, must(res.Predictor()).Save(&file))
	reopened := must(gengap.Open(t.Context(), c.Dir))
	for _, p := range []*gengap.Predictor{
		must(res.Predictor()), must(reopened.Predictor()), must(gengap.Opener{}.Predictor(c.Dir)), must(gengap.LoadPredictor(&file)),
	} {
		predictions := must(p.Predict(t.Context(), &data.Encoded{Rows: c.Data.Test(), Encoder: p.Encoder()}))
		for _, v := range predictions.Values {
			testutil.WantNear(t, v.Key, v.Number, defined(t, res, "test_"+v.Key), 1e-6)
		}
		same(t, "the number of values", len(predictions.Values), 2)
	}
}

func TestDerivativesAreThoseOfTheLossThatIsLogged(t *testing.T) {
	const h = 0.005
	res := train(t, withEveryLoss())
	check(t, res.Inspect(func(v measures.View) error {
		rows, theta, random := v.Sample(measures.All), measures.Flatten(v.Weights()), v.Random("direction")
		direction, gradient, product := make([]float32, len(theta)), make([]float32, len(theta)), make([]float32, len(theta))
		for i := range direction {
			direction[i] = float32(0.2 * random.NormFloat64())
		}
		check(t, v.LossGradient(t.Context(), rows, gradient))
		check(t, must(v.Hessian(t.Context(), rows))(t.Context(), product, direction))
		at := func(step float32) (loss float64, gradient []float32) {
			moved := slices.Clone(theta)
			for i := range moved {
				moved[i] += step * direction[i]
			}
			w, gradient := must(v.With(moved)), make([]float32, len(theta))
			check(t, w.LossGradient(t.Context(), rows, gradient))
			for _, each := range must(w.Losses(t.Context(), rows)).Float32s() {
				loss += float64(each) / float64(rows.Len())
			}
			return loss, gradient
		}
		loss, _ := at(0)
		testutil.WantNear(t, "the loss", loss, defined(t, res, "train_loss"), 1e-6)
		lossBefore, before := at(-h)
		lossAfter, after := at(h)
		slope := 0.0
		for i := range theta {
			slope += float64(gradient[i] * direction[i])
			testutil.WantNear(t, fmt.Sprint("element ", i, " of the Hessian's product"), float64(product[i]), float64(after[i]-before[i])/(2*h), 2e-4)
		}
		testutil.WantNear(t, "the slope", slope, (lossAfter-lossBefore)/(2*h), 2e-4)
		return nil
	}))
}

// With Q the mean of the smoothed and weighted targets, the least loss of a constant is −Σ Q·ln(Q/ΣQ).
func TestTheBaselineIsTheBestConstantUnderSmoothingAndWeights(t *testing.T) {
	c := withEveryLoss()
	weights, q := []float64{1, 1, 1, 4, 1, 0.25, 1, 1, 1, 1}, make([]float64, 10)
	var ofRows, ofTargets, want float64
	for row := range c.Data.Train().Len() {
		label := c.Data.Train().Label(row)
		ofRows += weights[label]
		q[label] += 0.8 * weights[label]
		for k := range q {
			q[k] += 0.02 * weights[k]
		}
	}
	for _, share := range q {
		ofTargets += share
	}
	for _, share := range q {
		want -= share / ofRows * math.Log(share/ofTargets)
	}
	testutil.WantNear(t, "the baseline's loss", defined(t, train(t, c), "baseline_train_loss"), want, 1e-6)
}

func TestBlackPaddingIsTheColourOfABlankPixel(t *testing.T) {
	c := plain()
	c.Steps, c.Augment = 1, data.Augment{Crop: 7, Padding: data.BlackPadding}
	image := make([]float32, 64)
	c.Data.Train().Input(0, image)
	train(t, c, everyStep(func(e hooks.Event) error {
		inputs := e.Batch().Inputs().Float32s()
		black := len(slices.DeleteFunc(slices.Clone(inputs), func(x float32) bool { return !testutil.Near(float64(x), float64(image[0]), 1e-6) }))
		if slices.Contains(inputs, 0) || black < len(inputs)/2 {
			t.Errorf("%d of %d pixels are black, or one is 0", black, len(inputs))
		}
		return nil
	}))
}

// One row in 20 is of class 1, and the classes overlap. Balanced weights then raise the plain error above the baseline's.
func TestAWeightedRunIsJudgedByItsWeightedError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) (x []float32, labels []int) {
		for i := range n {
			labels = append(labels, i%20/19)
			x = append(x, float32(random.NormFloat64()+2*float64(labels[i])))
		}
		return x, labels
	}
	s := data.Slices{Shape: []int{1}}
	s.TrainX, s.TrainLabels = draw(1000)
	s.TestX, s.TestLabels = draw(1000)
	c := gengap.Config{Data: must(data.FromSlices(s, data.Options{})), Model: models.Linear(), Optimizer: optim.SGD{LR: 0.1}, Epochs: 3, Threads: 1}
	c.ClassWeights.Balanced = true
	res := train(t, c)
	told := wording.Run{Classes: 2, TrainRows: 1000, TestRows: 1000, Reason: res.Reason, Values: res.Values()}
	if !(defined(t, res, "test_error") > defined(t, res, "baseline_error")) || told.Finding() != wording.Learnt {
		t.Errorf("the finding is %q: %s", told.Finding(), told.Verdict())
	}
	missed := 0.0
	for _, class := range told.Recalls() {
		missed += (1 - float64(class.Right)/float64(class.Rows)) / 2
	}
	testutil.WantNear(t, "the weighted error", defined(t, res, "weighted_test_error"), missed, 1e-12)
	testutil.WantNear(t, "its baseline", defined(t, res, "baseline_weighted_error"), 0.5, 1e-12)
}

func TestBadLossesAugmentationsAndViewsAreRefused(t *testing.T) {
	table := must(data.FromSlices(data.Slices{Shape: []int{1}, TrainX: []float32{1, 2, 3}, TrainY: []float32{1, 2, 4}}, data.Options{}))
	for want, c := range map[string]gengap.Config{
		"smoothing must be":       {Loss: nn.CrossEntropy{Smoothing: 1}},
		"α must be":               {Augment: data.Augment{Mixup: math.NaN()}},
		"mixup needs batches":     {Augment: data.Augment{Mixup: 1}, Batch: 1},
		"padding must be":         {Augment: data.Augment{Crop: 1, Padding: "edge"}},
		"padding is for a crop":   {Augment: data.Augment{Padding: data.BlackPadding}},
		"unless Flip":             {Augment: data.Augment{AlternateFlips: true}},
		"square of side 9":        {Augment: data.Augment{Cutout: 9}},
		"cutout are for images":   {Data: table, Augment: data.Augment{Cutout: 1}},
		"views must be":           {TestViews: "ten"},
		"views are for images":    {Data: table, TestViews: gengap.MirrorViews},
		"are for classification":  {Data: table, ClassWeights: gengap.ClassWeights{Balanced: true}},
		"2 class weights for 10":  {ClassWeights: gengap.ClassWeights{List: []float64{1, 2}}},
		`no class "cat"`:          {ClassWeights: gengap.ClassWeights{ByName: map[string]float64{"cat": 2}}},
		"weight must lie between": {ClassWeights: gengap.ClassWeights{ByName: map[string]float64{"1": 0}}},
		"and only one of those":   {ClassWeights: gengap.ClassWeights{Balanced: true, List: []float64{1}}},
	} {
		if c.Data == nil {
			c.Data = plain().Data
		}
		_, err := gengap.Check(c)
		wantError(t, err, gengap.ErrInput, want)
	}
}
