package gengap_test

import (
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

// blankImages has ten training rows and two test rows, in ten classes.
func blankImages(channels, side int) *data.Set {
	size := channels * side * side
	return must(data.FromSlices(data.Slices{
		Shape: []int{channels, side, side}, TrainX: make([]float32, 10*size), TrainLabels: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
		TestX: make([]float32, 2*size), TestLabels: []int{0, 9},
	}, data.Options{Unscaled: true}))
}

// The counts for one row are those of torch.utils.flop_counter, for a forward pass and for both passes.
func TestArithmeticAgreesWithPyTorch(t *testing.T) {
	colour, resnet := blankImages(3, 32), models.CIFARResNet(20)
	cnn := models.Model{Family: "cnn", Channels: []int{24, 32}, Sizes: []int{5, 3}, Widths: []int{256}, NoPadding: true}
	for name, c := range map[string]struct {
		gengap.Config
		forward, training float64
	}{
		"resnet20":       {gengap.Config{Data: colour, Model: resnet, Epochs: 3, Batch: 4}, 81_102_080, 30 * 242_421_504},
		"its head alone": {gengap.Config{Data: colour, Model: resnet, Epochs: 1, Freeze: []string{"conv", "bn"}}, 81_102_080, 10 * 81_103_360},
		"SAM":            {gengap.Config{Data: colour, Model: resnet, Epochs: 1, SAM: 0.05}, 81_102_080, 2 * 10 * 242_421_504},
		// The batches have 4, 4 and 2 rows.
		"a part of an epoch": {gengap.Config{Data: blankImages(1, 28), Model: cnn, Steps: 5, Batch: 4}, 2_488_320, 18 * 6_773_760},
		"a bias that trains for 3 epochs of 8": {
			gengap.Config{
				Data: colour, Model: models.Airbench(), Epochs: 8, Freeze: []string{"conv1.weight"},
				Groups: []optim.Group{{Params: []string{"conv1.bias"}, Epochs: 3}},
			},
			236_294_720, 30*707_777_088 + 50*681_207_360,
		},
	} {
		s := must(gengap.Summarize(c.Config))
		if s.ForwardFLOP != c.forward || s.TrainingFLOP != c.training || s.TestFLOP != 2*c.forward {
			t.Errorf("%s: %.0f forward, %.0f in training and %.0f to test; want %.0f and %.0f",
				name, s.ForwardFLOP, s.TrainingFLOP, s.TestFLOP, c.forward, c.training)
		}
	}
}

func TestASummarysLayersAddUp(t *testing.T) {
	for _, c := range []gengap.Config{
		{Model: models.CIFARResNet(8), Freeze: []string{"bn2"}, TestViews: gengap.SixViews},
		{Model: models.SSM{Width: 4}},
		{Model: models.NeuralODE{Width: 4}}, // it uses its weights many times
	} {
		c.Data = data.Digits()
		s := must(gengap.Summarize(c))
		var sum gengap.LayerSummary
		for _, l := range s.Layers {
			sum.Params += l.Params
			sum.Trained += l.Trained
			sum.ForwardFLOP += l.ForwardFLOP
		}
		frozen, views := 2*16*len(c.Freeze), 1+5*len(c.Freeze)
		if sum.Params != s.Params || sum.Trained != s.Params-frozen || s.Trained != sum.Trained || sum.ForwardFLOP != s.ForwardFLOP ||
			s.TestFLOP != s.ForwardFLOP*float64(views*c.Data.Test().Len()) {
			t.Errorf("the layers add up to %+v in %+v", sum, s)
		}
	}
}

func TestASummarySaysThatARunMayStop(t *testing.T) {
	s := must(gengap.Summarize(gengap.Config{Data: data.Digits(), Epochs: 2}, hooks.Patience{Key: "train_loss", Checks: 1}))
	if len(s.Notes) != 1 {
		t.Errorf("the notes are %q", s.Notes)
	}
}
