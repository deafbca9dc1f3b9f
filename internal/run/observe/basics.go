package observe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/run/store/migrate"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// BasicKeys returns the keys that every run on a set records each time it is evaluated.
func BasicKeys(set *data.Set) []string {
	keys := ownKeys(set)
	for _, a := range set.AlsoTests() {
		keys = append(keys, AlsoTestKeys(set, a.Name)...)
	}
	return keys
}

// ownKeys returns those of the set's own splits.
func ownKeys(set *data.Set) []string {
	keys, validated := []string{"train_loss", "test_loss"}, set.Validation().Len() > 0
	if validated {
		keys = append(keys, "validation_loss")
	}
	if set.Classes() == 0 {
		return append(keys, "test_rmse", "test_r2", "gap", "loss_gap")
	}
	keys = append(keys, "train_error", "test_error")
	if validated {
		keys = append(keys, "validation_error")
	}
	if set.Recipe().Options.LabelNoise > 0 {
		keys = append(keys, "clean_train_error")
	}
	if gapIsNoisy(set) {
		keys = append(keys, "noisy_test_loss", "noisy_test_error")
	}
	return append(keys, "gap", "loss_gap")
}

// gapIsNoisy reports whether the gap is taken with the training labels' noise put on the test labels too.
func gapIsNoisy(set *data.Set) bool {
	o := set.Recipe().Options
	return o.LabelNoise > 0 && migrate.RulesOf(o.Version).NoisyGap
}

// Evaluate logs the basic keys of the step shown.
func (r *Registry) Evaluate(ctx context.Context) error {
	for _, key := range r.basics {
		if _, err := r.Value(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// basicOptions returns what the log has in place of options, for a basic key.
func (r *Registry) basicOptions(key string) string {
	if set := r.snapshot.Recorder.Data; strings.HasSuffix(key, "gap") && set.Recipe().Options.LabelNoise > 0 && !gapIsNoisy(set) {
		return migrate.FirstDefinition
	}
	return ""
}

// basic logs a basic key, and those that come from the same pass over a split.
func (r *Registry) basic(ctx context.Context, key string) error {
	set := r.snapshot.Recorder.Data
	switch split, _, _ := strings.Cut(strings.TrimPrefix(key, "clean_"), "_"); {
	case key == "gap" && set.Classes() > 0:
		return r.gap(ctx, key, "_error")
	case key == "gap", key == "loss_gap":
		return r.gap(ctx, key, "_loss")
	case split == "noisy":
		return r.scoreUnderNoise(ctx)
	case split == "train":
		return r.score(ctx, split, set.Train(), "")
	case split == "test":
		return r.score(ctx, split, set.Test(), measures.TestRows)
	default:
		return r.score(ctx, split, set.Validation(), measures.ValidationRows)
	}
}

// gap logs the test rows' score minus the training rows'. of is "_error" or "_loss".
func (r *Registry) gap(ctx context.Context, key, of string) error {
	train, err := r.Value(ctx, "train"+of)
	if err != nil {
		return err
	}
	testKey := "test" + of
	if gapIsNoisy(r.snapshot.Recorder.Data) {
		testKey = "noisy_" + testKey
	}
	test, err := r.Value(ctx, testKey)
	if err == nil {
		r.Log.Add(r.step(), r.basicOptions(key), measures.Value{
			Key: key, Number: test.Number - train.Number, Undefined: test.Undefined, Reads: measures.TestRows,
		})
	}
	return err
}

// score logs those of a split's loss, error, RMSE and R² that are among the run's basic keys.
func (r *Registry) score(ctx context.Context, split string, rows *data.Rows, reads measures.Split) error {
	s, err := r.scoresOf(ctx, split, rows)
	if err != nil {
		return err
	}
	loss, undefined := trainer.Mean(s.losses), ""
	switch {
	case rows.Len() == 0:
		undefined = "there are no " + split + " rows"
	case !kernel.Finite(loss) && split == "train":
		return fmt.Errorf("%w: the loss over all rows is %v", trainer.ErrDiverged, loss)
	case !kernel.Finite(loss):
		undefined = "the network's outputs overflow on " + split + " rows"
	}
	add := func(v measures.Value) {
		v.Undefined = cmp.Or(undefined, v.Undefined)
		v.Reads = reads
		if slices.Contains(r.basics, v.Key) {
			r.Log.Add(r.step(), "", v)
		}
	}
	add(measures.Value{Key: split + "_loss", Number: loss})
	add(measures.Value{Key: split + "_error", Number: errorRate(s.predictions, rows.Label)})
	add(measures.Value{Key: "clean_" + split + "_error", Number: errorRate(s.predictions, rows.CleanLabel)})
	if set := r.snapshot.Recorder.Data; split == "test" && set.Classes() == 0 {
		rmse, r2 := regressionScores(split, rows, r.targetUnits(), func(row int) []float32 { return s.outputs[row*set.Outputs():] })
		add(rmse)
		add(r2)
	}
	return nil
}

// scoreUnderNoise logs the test rows' loss and error, in expectation over the noise that the training
// labels had: with probability p a label is drawn anew, uniformly from the K classes. Any prediction
// then misses with probability (K − 1)/K, and its loss is the mean of those against each class.
func (r *Registry) scoreUnderNoise(ctx context.Context) error {
	loss, err := r.Value(ctx, "test_loss")
	wrong, err2 := r.Value(ctx, "test_error")
	set := r.snapshot.Recorder.Data
	s, err3 := r.scoresOf(ctx, "test", set.Test())
	if err := cmp.Or(err, err2, err3); err != nil {
		return err
	}
	p, classes := set.Recipe().Options.LabelNoise, set.Classes()
	drawn, err := r.meanLoss(ctx, &madeRows{
		rows:   set.Test().Len() * classes,
		output: func(row int, dst []float32) { copy(dst, s.outputs[row/classes*classes:][:classes]) },
		target: func(row int, dst []float32) { dst[0] = float32(row % classes) },
	})
	if err != nil {
		return err
	}
	loss.Key = "noisy_test_loss"
	loss.Number = (1-p)*loss.Number + p*drawn.Number
	loss.Undefined = cmp.Or(loss.Undefined, drawn.Undefined)
	wrong.Key = "noisy_test_error"
	wrong.Number = (1-p)*wrong.Number + p*float64(classes-1)/float64(classes)
	r.Log.Add(r.step(), "", loss, wrong)
	return nil
}

// regressionScores returns the root mean square error over all rows and targets, in the source's
// units, and R² = 1 − Σ(y − ŷ)²/Σ(y − ȳ)², averaged over the targets as scikit-learn does.
func regressionScores(prefix string, rows *data.Rows, units []float64, predicted func(row int) []float32) (rmse, r2 measures.Value) {
	rmse.Key, r2.Key = prefix+"_rmse", prefix+"_r2"
	mean, target := meanTargets(rows, len(units)), make([]float32, len(units))
	residual, total := make([]float64, len(units)), make([]float64, len(units))
	for row := range rows.Len() {
		rows.Target(row, target)
		for j, y := range target {
			miss, spread := float64(y)-float64(predicted(row)[j]), float64(y)-mean[j]
			residual[j] += miss * miss
			total[j] += spread * spread
		}
	}
	for j, unit := range units {
		rmse.Number += residual[j] * unit * unit / float64(rows.Len()*len(units))
		r2.Number += (1 - residual[j]/total[j]) / float64(len(units))
		if total[j] == 0 {
			r2.Undefined = "a target is the same in all test rows"
		}
	}
	rmse.Number = math.Sqrt(rmse.Number)
	return rmse, r2
}

func meanTargets(rows *data.Rows, outputs int) []float64 {
	sums, target := make([]float64, outputs), make([]float32, outputs)
	for row := range rows.Len() {
		rows.Target(row, target)
		for j, y := range target {
			sums[j] += float64(y)
		}
	}
	for j := range sums {
		sums[j] /= float64(rows.Len())
	}
	return sums
}

func errorRate(predictions []int, label func(row int) int) float64 {
	wrong := 0
	for row, predicted := range predictions {
		if predicted != label(row) {
			wrong++
		}
	}
	return float64(wrong) / float64(len(predictions))
}
