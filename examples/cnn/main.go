// Cnn trains a convolutional network on images, with batch normalisation, a falling rate and
// augmentation. It then shows the test images on which it is most wrong.
//
//	go run ./examples/cnn                  # the built-in 8×8 digits
//	go run ./examples/cnn --data cifar10   # some minutes
package main

import (
	"context"
	"fmt"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

func main() { lesson.Main(run) }

func run(ctx context.Context, l *lesson.Lesson) (*gengap.Result, error) {
	set, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 0, 600), TestRows: lesson.Size(l, 0, 600)})
	if err != nil {
		return nil, err
	}
	shape := set.Shape()
	if len(shape) != 3 {
		return nil, fmt.Errorf("%w: this example needs images, and %s has none", gengap.ErrInput, set.Name())
	}
	l.Say("%s: %d training images of %d×%d×%d", set.Name(), set.Train().Len(), shape[0], shape[1], shape[2])

	// Each number of channels is a 3×3 convolution and a pooling, which halves the image.
	model := models.CNN(lesson.Size(l, []int{32, 64, 128}, []int{8, 16}), 128)
	res, err := gengap.Train(ctx, gengap.Config{
		Data:      set,
		Model:     model.With(models.Options{BatchNorm: true}),
		Optimizer: optim.SGD{LR: 0.05, Momentum: 0.9, WeightDecay: 5e-4},
		Schedule:  optim.Cosine{},
		// A photograph in a mirror still shows its class. A grey digit does not.
		Augment: data.Augment{Crop: shape[1] / 14, Flip: shape[0] == 3},
		Batch:   64,
		Epochs:  lesson.Size(l, 10, 5),
	},
		hooks.Measure(hooks.AtEnd(), topology.NeuralPersistence{}),
		hooks.Func(hooks.EveryEpochs(1), func(ctx context.Context, e hooks.Event) error {
			loss, err := e.Value(ctx, "train_loss")
			if err == nil {
				l.Say("epoch %2d: rate %.4f, training loss %.4f", e.Epoch(), e.Optimizer().Rate, loss.Number)
			}
			return err
		}),
	)
	if err != nil {
		return nil, err
	}
	l.SayValues(res, "train_error", "test_error", "baseline_error", "gap", "neural_persistence")

	return res, l.Draw(
		lesson.Histories("cnn", "The errors after each epoch, on images without augmentation.",
			figure.Axis{Label: "error", Percent: true, Include: []float64{0}}, res, "train_error", "test_error"),
		worstImages(res),
	)
}

// worstImages draws one of the details that a run keeps beside its values.
func worstImages(res *gengap.Result) figure.Figure {
	worst, _ := res.Value("test_loss").Detail("worst_rows")
	gallery := figure.Gallery{Images: worst.Column("image").Images}
	for i, truth := range worst.Column("true").Text {
		gallery.Labels = append(gallery.Labels, fmt.Sprintf("is %s\nsays %s", truth, worst.Column("predicted").Text[i]))
	}
	return figure.Figure{Name: "cnn-worst", Caption: "The test images with the largest loss.", Marks: []figure.Mark{gallery}}
}
