package observe

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/cpu"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// baseline logs how the best constant does, which is what a network has to beat. It is fitted to
// the training rows: their commonest class, or their mean.
func (r *Registry) baseline(ctx context.Context) error {
	set := r.snapshot.Recorder.Data
	fit := r.meanBaseline
	if set.Classes() > 0 {
		fit = r.classBaseline
	}
	onTrain, onTest, err := fit(ctx, set)
	for i := range onTest {
		onTest[i].Reads = measures.TestRows
		if set.Test().Len() == 0 {
			onTest[i].Undefined = "there are no test rows"
		}
	}
	if err == nil {
		r.Log.Add(r.step(), "", append(onTest, onTrain...)...)
	}
	return err
}

func (r *Registry) meanBaseline(ctx context.Context, set *data.Set) (onTrain, onTest []measures.Value, err error) {
	mean := float32s(meanTargets(set.Train(), set.Outputs()), func(m float64) float64 { return m })
	train, err := r.meanLoss(ctx, constantOn(set.Train(), mean))
	test, err2 := r.meanLoss(ctx, constantOn(set.Test(), mean))
	train.Key, test.Key = "baseline_train_loss", "baseline_loss"
	rmse, r2 := regressionScores("baseline", set.Test(), r.targetUnits(), func(int) []float32 { return mean })
	return []measures.Value{train}, []measures.Value{test, rmse, r2}, cmp.Or(err, err2)
}

// classBaseline tries three constant outputs, and keeps the one with the lowest training loss: the
// logarithms of the classes' shares of the loss, which minimise the cross-entropy; the shares themselves,
// which minimise the squared error; and, for the hinge, 1 for the largest share and 0 for the others.
func (r *Registry) classBaseline(ctx context.Context, set *data.Set) (onTrain, onTest []measures.Value, err error) {
	const never = -1e30 // stands for ln 0, as an infinite output would make every loss NaN
	frequencies := make([]float64, set.Classes())
	for row := range set.Train().Len() {
		frequencies[set.Train().Label(row)] += 1 / float64(set.Train().Len())
	}
	commonest := slices.Index(frequencies, slices.Max(frequencies))
	shares := r.snapshot.network().MeanTarget(frequencies)
	largest := slices.Max(shares)
	var best []float32
	var train measures.Value
	for _, output := range []func(share float64) float64{
		func(f float64) float64 { return max(math.Log(f), never) },
		func(f float64) float64 { return f },
		func(f float64) float64 { return math.Floor(f / largest) },
	} {
		constant := float32s(shares, output)
		loss, err := r.meanLoss(ctx, constantOn(set.Train(), constant))
		if err != nil {
			return nil, nil, err
		}
		if best == nil || loss.Number < train.Number || math.IsNaN(train.Number) {
			best, train = constant, loss
		}
	}
	test, err := r.meanLoss(ctx, constantOn(set.Test(), best))
	train.Key, test.Key = "baseline_train_loss", "baseline_loss"
	if test.Number > math.Sqrt(-never) {
		test.Undefined = "a class of the test rows has no training row, so its loss is infinite"
	}
	wrong := func(key string, rows *data.Rows) measures.Value {
		return measures.Value{Key: key, Number: errorRate(slices.Repeat([]int{commonest}, rows.Len()), rows.Label)}
	}
	return []measures.Value{wrong("baseline_train_error", set.Train()), train}, []measures.Value{wrong("baseline_error", set.Test()), test}, err
}

func float32s(numbers []float64, f func(float64) float64) []float32 {
	converted := make([]float32, len(numbers))
	for i, x := range numbers {
		converted[i] = float32(f(x))
	}
	return converted
}

// madeRows are outputs with their targets, which no network gave.
type madeRows struct {
	rows           int
	output, target func(row int, dst []float32)
}

func (m *madeRows) Len() int                      { return m.rows }
func (m *madeRows) Input(row int, dst []float32)  { m.output(row, dst) }
func (m *madeRows) Target(row int, dst []float32) { m.target(row, dst) }

func constantOn(rows *data.Rows, output []float32) *madeRows {
	return &madeRows{rows.Len(), func(_ int, dst []float32) { copy(dst, output) }, rows.Target}
}

// meanLoss returns the mean of the run's own loss over some outputs, as a value without a key.
func (r *Registry) meanLoss(ctx context.Context, outputs *madeRows) (measures.Value, error) {
	device := cpu.New[float32](1)
	defer device.Close()
	losses, err := r.snapshot.Recorder.Past.Training.Network.LossesOf(ctx, device, outputs)
	if errors.Is(err, network.ErrTrainedLoss) {
		return measures.Value{Undefined: err.Error()}, nil
	}
	return measures.Value{Number: trainer.Mean(losses)}, err
}
