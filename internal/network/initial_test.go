package network_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gengap/gengap/internal/engine/plan/plantest"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/nn"
)

// initial returns each parameter's starting values, in PyTorch's order.
func initial(t *testing.T, n *network.Network, scheme string, scale float64, seed uint64) map[string][]float64 {
	flat, err := n.Params.Initial(scheme, scale, seed)
	plantest.Must(t, err)
	torch, named := n.Params.ToTorch(flat), map[string][]float64{}
	for _, e := range n.Params {
		for _, x := range e.Of(torch) {
			named[e.Name] = append(named[e.Name], float64(x))
		}
	}
	return named
}

type distribution interface {
	CDF(x float64) float64
	Variance() float64
}

func within(bound float64) distribution { return distuv.Uniform{Min: -bound, Max: bound} }
func normal(sigma float64) distribution { return distuv.Normal{Sigma: sigma} }

// checkDrawn allows the variance five standard errors of a normal sample's, and the
// distribution function a distance that chance exceeds once in a million times
// (Dvoretzky, Kiefer and Wolfowitz).
func checkDrawn(t *testing.T, name string, sample []float64, want distribution) {
	t.Helper()
	n, distance := float64(len(sample)), 0.0
	for i, x := range slices.Sorted(slices.Values(sample)) {
		distance = max(distance, want.CDF(x)-float64(i)/n, float64(i+1)/n-want.CDF(x))
	}
	variance := stat.Variance(sample, nil)
	if !(testutil.Near(variance/want.Variance(), 1, 5*math.Sqrt(2/n)) && distance <= math.Sqrt(math.Log(2e6)/(2*n))) {
		t.Errorf("%s has the variance %v, want %v, and its distribution is off by %v", name, variance, want.Variance(), distance)
	}
}

func isAll(x []float64, value float64) bool { return slices.Min(x) == value && slices.Max(x) == value }

// The formulas are those of torch.nn.init.
func TestSchemesDrawTheirDistributions(t *testing.T) {
	n := build(t, []int{20, 3, 4}, nn.Conv{Out: 150}, nn.BatchNorm{}, nn.Dense{Out: 400}, nn.Dense{})
	for scheme, want := range map[string]func(in, out float64) distribution{
		"pytorch":       func(in, _ float64) distribution { return within(1 / math.Sqrt(in)) },
		"he":            func(in, _ float64) distribution { return normal(math.Sqrt(2 / in)) },
		"he-uniform":    func(in, _ float64) distribution { return within(math.Sqrt(6 / in)) },
		"xavier":        func(in, out float64) distribution { return within(math.Sqrt(6 / (in + out))) },
		"xavier-normal": func(in, out float64) distribution { return normal(math.Sqrt(2 / (in + out))) },
		"lecun":         func(in, _ float64) distribution { return normal(1 / math.Sqrt(in)) },
	} {
		values := initial(t, n, scheme, 1, 0)
		for layer, fans := range map[string][2]float64{"conv1": {20 * 9, 150 * 9}, "fc1": {150 * 2, 400}} {
			checkDrawn(t, scheme+"'s "+layer, values[layer+".weight"], want(fans[0], fans[1]))
			if bias := values[layer+".bias"]; scheme == "pytorch" {
				checkDrawn(t, "the bias of "+layer, bias, want(fans[0], fans[1]))
			} else if !isAll(bias, 0) {
				t.Errorf("%s draws a bias for %s", scheme, layer)
			}
		}
	}
}

func TestOrthogonalWeightsAreOrthogonal(t *testing.T) {
	n := build(t, []int{2, 4, 3}, nn.Conv{Out: 5}, nn.Dense{Out: 30}, nn.Dense{Out: 30}, nn.Dense{})
	values := initial(t, n, "orthogonal", 1, 0)
	for name, rows := range map[string]int{"conv1.weight": 5, "fc1.weight": 30, "fc2.weight": 30, "fc3.weight": 10} {
		var w mat.Matrix = mat.NewDense(rows, len(values[name])/rows, values[name])
		if rows*rows > len(values[name]) {
			w, rows = w.T(), len(values[name])/rows
		}
		var gram mat.Dense
		if gram.Mul(w, w.T()); !mat.EqualApprox(&gram, mat.NewDiagDense(rows, slices.Repeat([]float64{1}, rows)), 1e-6) {
			t.Errorf("%s has the Gram matrix\n%.3f", name, mat.Formatted(&gram))
		}
	}
}

func TestScaleAndSeedTouchOnlyWhatIsDrawn(t *testing.T) {
	n := build(t, []int{10}, nn.Dense{}, nn.BatchNorm{}, nn.Dense{})
	for _, scheme := range network.Schemes() {
		values, doubled, reseeded := initial(t, n, scheme, 1, 0), initial(t, n, scheme, 2, 0), initial(t, n, scheme, 1, 1)
		first := values["fc1.weight"]
		if !slices.EqualFunc(first, doubled["fc1.weight"], func(x, y float64) bool { return 2*x == y }) {
			t.Errorf("%s is not scaled", scheme)
		}
		if !isAll(doubled["bn1.weight"], 1) || !isAll(doubled["bn1.bias"], 0) {
			t.Errorf("%s changes the batch norm's start", scheme)
		}
		zeros := scheme == "zeros"
		if isAll(first, 0) != zeros || slices.Equal(first, reseeded["fc1.weight"]) != zeros || slices.Equal(first, values["fc2.weight"]) != zeros {
			t.Errorf("%s must differ by seed and by layer, unless it is zeros", scheme)
		}
	}
	if _, err := n.Params.Initial("xaver", 1, 0); err == nil || !strings.Contains(err.Error(), `did you mean "xavier"`) {
		t.Errorf("got %v", err)
	}
}
