package settings

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheNumberInsideASettingIsItsAxis(t *testing.T) {
	// Each case has its values in the order in which they are to be shown.
	for _, c := range []struct{ setting, values, want string }{
		{"lr", "-1 0 1e-05 0.003 2 10", " [-1 0 1e-05 0.003 2 10]"},
		{"noise", "stable:alpha=1.5,sigma=0.01 stable:alpha=1.75,sigma=0.01 stable:alpha=2,sigma=0.01", "alpha [1.5 1.75 2]"},
		{"noise", "stable:alpha=2,sigma=1e-4 stable:alpha=2,sigma=0.001", "sigma [0.0001 0.001]"},
		{"activation", "leaky-relu:slope=-0.5 leaky-relu:slope=0.1", "slope [-0.5 0.1]"},
		{"until", "train_loss=0.01 train_loss=0.1", "train_loss [0.01 0.1]"},
		{"model", "mlp:8 mlp:64 mlp:128", "width [8 64 128]"},
		{"model", "cnn:8,16/32 cnn:16,32/32 cnn:100,200/32", "width [8 16 100]"},

		{"model", "mlp:8,64 mlp:16,32", "none"},
		{"model", "linear mlp:8 mlp:8,8 mlp:16", "none"},
		{"model", "fcn5 fcn7", "none"},
		{"data", "cifar10 cifar100", "none"},
		{"data", "folds/2/train.csv folds/10/train.csv", "none"},
		{"noise", "stable:alpha=1.5,sigma=1 stable:alpha=1.5,sigma=2 stable:alpha=2,sigma=1", "none"},
		{"noise", "stable:alpha=2 stable:alpha=2.0", "none"},
		{"batch", "32 128 all", "none"},
	} {
		values, got := strings.Fields(c.values), "none"
		if s, ok := ScaleOf(c.setting, values); ok {
			got = fmt.Sprint(s.Option, " ", s.Numbers)
		}
		if got != c.want {
			t.Errorf("the axis of %s is %q, want %q", c.values, got, c.want)
		}
		reversed := slices.Clone(values)
		slices.Reverse(reversed)
		if slices.SortFunc(reversed, CompareValues); !slices.Equal(reversed, values) {
			t.Errorf("the order is %q, want %q", reversed, values)
		}
	}
}
