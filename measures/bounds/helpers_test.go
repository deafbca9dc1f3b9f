package bounds

import (
	"math/rand/v2"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/ops"
	"github.com/gengap/gengap/measures"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// everyBound holds the measures of this package that apply to a run.
func everyBound() (all []measures.Measure) {
	for _, m := range []measures.Measure{TestSet{}, FiniteClass{}, VC{}, Rademacher{}, SpectralMargin{}, SGLD{}, Conformal{}} {
		all = append(all, measures.IfApplicable(m))
	}
	return all
}

// bounded trains a network, and takes every bound of it.
func bounded(t *testing.T, c gengap.Config, hs ...hooks.Hook) *gengap.Result {
	c.Threads, c.Evaluate = 1, hooks.AtEnd()
	return must(gengap.Train(t.Context(), c, append(hs, hooks.Measure(hooks.AtEnd(), everyBound()...))...))
}

// A task draws one of a few inputs, each as likely, so any classifier's risk is known exactly,
// but for a jitter in the fourth decimal.
type task struct {
	shape  []int
	inputs [][]float32
	labels []int   // of two classes
	flip   float64 // the chance of the other label
}

// clusters is a task whose inputs lie at ±1 in every feature, give or take a spread.
func clusters(shape []int, inputs int, spread, flip float64) task {
	k, random := task{shape: shape, flip: flip}, rand.New(rand.NewPCG(1, 1))
	for i := range inputs {
		input := make([]float32, ops.Size(shape))
		for j := range input {
			input[j] = float32(float64(2*(i%2)-1) + spread*random.NormFloat64())
		}
		k.inputs, k.labels = append(k.inputs, input), append(k.labels, i%2)
	}
	return k
}

func (k task) draw(seed uint64, train, test int, o data.Options) *data.Set {
	random, jitter := rand.New(rand.NewPCG(seed, 2)), rand.New(rand.NewPCG(seed, 3))
	rows := func(n int) (x []float32, labels []int) {
		for range n {
			i := random.IntN(len(k.inputs))
			if x, labels = append(x, k.inputs[i]...), append(labels, k.labels[i]); random.Float64() < k.flip {
				labels[len(labels)-1] = 1 - k.labels[i]
			}
		}
		for j := range x { // or two draws of one input would be taken for copies
			x[j] += float32(1e-3 * (jitter.Float64() - 0.5))
		}
		return x, labels
	}
	s := data.Slices{Shape: k.shape}
	s.TrainX, s.TrainLabels = rows(train)
	s.TestX, s.TestLabels = rows(test)
	return must(data.FromSlices(s, o))
}

func (k task) Len() int                      { return len(k.inputs) }
func (k task) Input(row int, dst []float32)  { copy(dst, k.inputs[row]) }
func (k task) Target(row int, dst []float32) { dst[0] = float32(k.labels[row]) }

// risk is that of a network on unscaled inputs.
func (k task) risk(t *testing.T, run *gengap.Result) (risk float64) {
	err := run.Inspect(func(v measures.View) error {
		f := must(v.Probe(t.Context(), measures.Probe{Rows: k})).Outputs.Float32s()
		for i, label := range k.labels {
			if f[2*i+1] > f[2*i] == (label == 1) {
				risk += k.flip
			} else {
				risk += 1 - k.flip
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return risk / float64(k.Len())
}
