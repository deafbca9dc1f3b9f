package run_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// noiseImages has the shape of a real set, which is all that a step's time depends on.
func noiseImages(channels, side int) *data.Set {
	s := data.Slices{Shape: []int{channels, side, side}}
	source := rand.New(rand.NewPCG(1, 1))
	for row := range 1280 {
		s.TrainLabels = append(s.TrainLabels, row%10)
		for range channels * side * side {
			s.TrainX = append(s.TrainX, source.Float32())
		}
	}
	return must(data.FromSlices(s, data.Options{}))
}

// BenchmarkStep is for profiling; ./bench has the comparison with PyTorch.
func BenchmarkStep(b *testing.B) {
	grey, colour, cnn := noiseImages(1, 28), noiseImages(3, 32), models.CNN([]int{32, 64}, 128)
	for _, c := range []struct {
		name string
		gengap.Config
	}{
		{"fcn5-32", gengap.Config{Data: grey, Model: models.FCN5(), Batch: 32}},
		{"fcn5-128", gengap.Config{Data: grey, Model: models.FCN5(), Batch: 128}},
		{"fcn5-adam", gengap.Config{Data: grey, Model: models.FCN5(), Optimizer: optim.Adam{LR: 1e-4}}},
		{"fcn5-stable", gengap.Config{Data: grey, Model: models.FCN5(), Noise: optim.Noise{Stable: 1e-6, Alpha: 1.7}}},
		{"cnn-grey", gengap.Config{Data: grey, Model: cnn, Batch: 64}},
		{"cnn-colour", gengap.Config{Data: colour, Model: cnn, Batch: 64}},
		{"cnn-batchnorm", gengap.Config{Data: colour, Model: cnn.With(models.Options{BatchNorm: true}), Batch: 64}},
	} {
		for c.Threads = 1; c.Threads <= 2; c.Threads++ {
			b.Run(fmt.Sprintf("%s/threads-%d", c.name, c.Threads), func(b *testing.B) {
				c.Steps, c.Evaluate = 2*b.N, hooks.AtEnd() // the first half warms up
				timer := hooks.Func(hooks.EverySteps(b.N), func(_ context.Context, e hooks.Event) error {
					if e.Step() == b.N {
						b.ResetTimer()
					} else {
						b.StopTimer()
					}
					return nil
				})
				must(gengap.Train(b.Context(), c.Config, timer))
			})
		}
	}
}
