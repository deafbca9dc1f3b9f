package pacbayes

import (
	"math"
	"slices"
	"testing"

	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/random"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

// frozen returns a learner at a random state that its steps do not change, and a
// function that gives each row's chance of being right under a step's noise.
func frozen(t *testing.T, j *job) (*learner, func(step int) []float32) {
	somePosterior(j)
	j.options.Batch = 16
	s, source := j.firstState(), random.New(4, "state").At(0)
	a, b, r := split(j.network, func(from, to int) []float32 { return s.Vectors[0][from:to] })
	for i, e := range j.network.Params {
		if isRandom(e) {
			copy(e.Of(a), normals(e.Size(), 0.3, &source))
			copy(e.Of(b), normals(e.Size(), 0.3, &source))
			r[i] = float32(math.Log(2)) * float32(1+i%2) // on rungs
		}
	}
	l := must(j.newLearner(machineOf(t, j).device, s))
	for _, rates := range l.rates {
		rates.Write(adam(0, 1))
	}
	l.weight.Write(slices.Repeat([]float32{3}, 16))
	l.power.Write(slices.Repeat([]float32{0.7}, 16))
	return l, func(step int) []float32 {
		if err := l.run(step, []uint32{0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4, 3, 2, 1, 0}); err != nil {
			t.Fatal(err)
		}
		return network.Fetch(l.right)
	}
}

func TestTheGradientIsTheObjectives(t *testing.T) {
	smooth := nn.Sequential{nn.Conv{Out: 2}, nn.BatchNorm{}, nn.Tanh{}, nn.Dense{Out: 3}, nn.Tanh{}, nn.Dense{}}
	for _, classes := range []int{2, 3} {
		j := images(smooth, classes)
		l, right := frozen(t, j)
		right(0)
		at, gradient := slices.Clone(l.Vectors[0]), network.Fetch(l.gradient)
		objective := func(i int, shift float32) float64 {
			moved := slices.Clone(at)
			moved[i] += shift
			l.vectors[0].Write(moved)
			value := KL(j.distributions(moved))
			for _, chance := range right(0) {
				value -= 3 * math.Pow(float64(chance), 0.7) / 0.7
			}
			return value
		}
		for i, g := range gradient {
			const h = 0.01
			testutil.WantNear(t, "a derivative", float64(g), (objective(i, h)-objective(i, -h))/(2*h), 2e-3*(1+math.Abs(float64(g))))
		}
	}
}

// What is trained on is the error of the very posterior that is then certified.
func TestTheSurrogateIsUnbiased(t *testing.T) {
	const steps = 1500
	for _, classes := range []int{2, 3} {
		j := images(models.CNN([]int{2}, 4), classes)
		l, right := frozen(t, j)
		surrogate := 0.0
		for step := range steps {
			surrogate += (1 - trainer.Mean(right(step))) / steps
		}
		q, _ := j.distributions(l.Vectors[0])
		sampled, _ := must(j.sample(t.Context(), "test", q, j.unseen.Train(), 4000)).rate()
		testutil.WantNear(t, "the surrogate's mean", surrogate, sampled, 4*math.Sqrt(0.25/(2*steps)+0.25/32000))
	}
}
