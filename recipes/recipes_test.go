package recipes_test

import (
	"errors"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/optim"
	"github.com/gengap/gengap/recipes"
)

// largeDigits are the digits with each pixel doubled, which all the ready models fit.
func largeDigits(t *testing.T) *data.Set {
	s, small := data.Slices{Shape: []int{1, 16, 16}}, make([]float32, 64)
	rows := data.Digits().Train()
	for i := range 120 {
		rows.Input(i, small)
		for p := range 256 {
			s.TrainX = append(s.TrainX, small[p/32*8+p%16/2])
		}
		s.TrainLabels = append(s.TrainLabels, rows.Label(i))
	}
	set, err := data.FromSlices(s, data.Options{})
	plantest.Must(t, err)
	return set
}

func TestEveryReadySettingLowersTheLoss(t *testing.T) {
	for _, name := range recipes.Names() {
		overrides := []string{"epochs = 4", "batch = 32", `measure = "none"`}
		if name == "cifar10-94" {
			overrides = append(overrides, `model = "airbench:16,32,256"`) // for speed
		}
		c, hs, err := recipes.On(largeDigits(t), name, overrides...)
		plantest.Must(t, err)
		res, err := gengap.Train(t.Context(), c, hs...)
		plantest.Must(t, err)
		if loss := res.Value("train_loss").Number; !(loss < 0.95*res.Value("baseline_train_loss").Number) {
			t.Errorf("%s ends with a loss of %v", name, loss)
		}
	}
}

func TestOverridesReplaceKeysAndDropThoseThatTheyLeaveIdle(t *testing.T) {
	c, _, err := recipes.Load(t.Context(), "mnist-quick", `data = "digits"`, `optim = "sgd"`)
	plantest.Must(t, err)
	if c.Data.Name() != "digits" || c.Optimizer != (optim.SGD{LR: 0.01}) {
		t.Errorf("it trains on %s by %+v", c.Data.Name(), c.Optimizer)
	}
	for _, wrong := range [][]string{{"mnist-quik"}, {"mnist-quick", "epochs = 0"}, {"mnist-quick", "momentum = 0.5"}, {"mnist-quick", "epochs"}} {
		if _, _, err := recipes.On(data.Digits(), wrong[0], wrong[1:]...); !errors.Is(err, gengap.ErrInput) {
			t.Errorf("%q gives the error %v", wrong, err)
		}
	}
}
