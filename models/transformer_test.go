package models_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/nn"
)

func sums(t *testing.T) *data.Set {
	set, err := data.Load(t.Context(), "modular:prime=13", data.Options{})
	plantest.Must(t, err)
	return set
}

func blankImages(t *testing.T, channels, height, width int) *data.Set {
	set, err := data.FromSlices(data.Slices{
		Shape: []int{channels, height, width}, TrainX: make([]float32, 2*channels*height*width), TrainLabels: []int{0, 9},
		TestX: make([]float32, channels*height*width), TestLabels: []int{0},
	}, data.Options{Unscaled: true})
	plantest.Must(t, err)
	return set
}

// The counts for one row are those of torch.utils.flop_counter, for a forward pass and for both passes.
func TestTransformersArithmeticAgreesWithPyTorch(t *testing.T) {
	for _, c := range []struct {
		model             nn.Layer
		set               *data.Set
		params            int
		forward, training float64
	}{
		{models.ViT{}, blankImages(t, 3, 32, 32), 207_946, 29_754_624, 88_870_656},
		{models.Transformer{}, sums(t), 101_901, 396_928, 1_190_784},
	} {
		s, err := gengap.Summarize(gengap.Config{Data: c.set, Model: c.model, Epochs: 1})
		plantest.Must(t, err)
		if training := s.TrainingFLOP / float64(c.set.Train().Len()); s.Params != c.params || s.ForwardFLOP != c.forward || training != c.training {
			t.Errorf("%T has %d parameters, and takes %.0f and %.0f operations", c.model, s.Params, s.ForwardFLOP, training)
		}
	}
}

func TestAViTSeesEveryPixelOfAnyImage(t *testing.T) {
	for _, c := range []struct{ height, width, patch int }{{1, 1, 0}, {1, 9, 0}, {7, 6, 3}, {19, 5, 0}, {10, 11, 4}} {
		set := blankImages(t, 1, c.height, c.width)
		res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: models.ViT{Patch: c.patch, Width: 4, Blocks: 1}, Steps: 1})
		plantest.Must(t, err)
		plantest.Must(t, res.Inspect(func(v measures.View) error {
			mix := slices.Repeat([]float32{1}, 2*10)
			r, err := v.Probe(t.Context(), measures.Probe{Rows: v.Sample(measures.All), Shifts: []measures.Shift{{Layer: measures.Input}}, Mix: mix})
			if err == nil && slices.Contains(r.Gradients[0].Floats(), 0) {
				t.Errorf("%+v: the outputs ignore a pixel: %v", c, r.Gradients[0].Floats())
			}
			return err
		}))
	}
}

func TestATransformersBitsDoNotDependOnTheThreads(t *testing.T) {
	var weights [][]float32
	for _, threads := range []int{1, 3} {
		model := models.Transformer{Blocks: 1, Options: models.Options{Dropout: 0.1}}
		res, err := gengap.Train(t.Context(), gengap.Config{Data: sums(t), Model: model, Batch: 135, Steps: 3, Threads: threads})
		plantest.Must(t, err)
		plantest.Must(t, res.Inspect(func(v measures.View) error {
			weights = append(weights, measures.Flatten(v.Weights()))
			return nil
		}))
	}
	if !slices.Equal(weights[0], weights[1]) {
		t.Error("the weights differ")
	}
}

// blends are rows that lie between two tokens.
type blends struct{}

func (blends) Len() int                    { return 1 }
func (blends) Input(_ int, dst []float32)  { copy(dst, []float32{0.5, 1}) }
func (blends) Target(_ int, dst []float32) { dst[0] = 0 }

func TestTokensAreNeitherMovedNorDifferentiated(t *testing.T) {
	set := sums(t)
	res, err := gengap.Train(t.Context(), gengap.Config{Data: set, Model: models.Transformer{Width: 4, Blocks: 1}, Steps: 1})
	plantest.Must(t, err)
	plantest.Must(t, res.Inspect(func(v measures.View) error {
		_, shifted := v.Probe(t.Context(), measures.Probe{Rows: v.Sample(measures.All), Shifts: []measures.Shift{{Layer: measures.Input}}})
		_, blended := v.Probe(t.Context(), measures.Probe{Rows: blends{}})
		tangent := v.TangentProduct(t.Context(), set.Train(), 0, make([]float32, 13), make([]float32, 2), make([]float32, v.Setup().Params))
		for _, err := range []error{shifted, blended, tangent} {
			if !errors.Is(err, measures.ErrUndefined) {
				t.Errorf("got %v, want it undefined", err)
			}
		}
		return nil
	}))
}

func TestWhatATransformerCannotTakeIsRefused(t *testing.T) {
	for why, c := range map[string]gengap.Config{
		"does not say that its inputs are tokens": {Data: data.Digits(), Model: models.Transformer{}},
		"no layer can come before it":             {Data: sums(t), Model: nn.Sequential{nn.Scale{By: 2}, models.Transformer{}}},
		"a blend of tokens":                       {Data: sums(t), Model: models.Transformer{}, Augment: data.Augment{Mixup: 1}},
		"64 features do not make 3 equal heads":   {Data: sums(t), Model: models.Transformer{Heads: 3}},
		"a ViT takes images":                      {Data: sums(t), Model: models.ViT{}},
		"no patches of side 9":                    {Data: data.Digits(), Model: models.ViT{Patch: 9}},
		"no batch normalisation":                  {Data: data.Digits(), Model: models.ViT{Options: models.Options{BatchNorm: true}}},
		"do not make 4 equal groups":              {Data: data.Digits(), Model: nn.Sequential{nn.Dense{}, nn.GroupNorm{Groups: 4}}},
	} {
		if _, err := gengap.Summarize(c); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
}
