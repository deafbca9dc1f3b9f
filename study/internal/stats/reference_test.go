package stats

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gengap/gengap/internal/random"
)

type correlationCase struct {
	X, Y      []float64
	Values, P Correlations
	Intervals [3]Interval
}

// reference is what testdata/reference.py wrote.
type reference struct {
	Correlations []correlationCase
	Bootstrap    correlationCase
	Grids        []struct {
		X, Y, Psi, ByMeans, ByLine  []float64
		Hyper                       []Factor
		Seeds                       Factor
		PsiStdErr, Information, CMI float64
		SignErrors                  [][]float64
	}
	Regressions []struct {
		Columns  [][]float64
		Y        []float64
		Halvings [5][]int // each an order of the runs, whose first ⌊n/2⌋ are one half
		R2       [2]Folds
		T, P     float64
	}
	Scaling struct {
		Sizes, Y  []float64
		Values    [3]float64
		Intervals [3]Interval
	}
	P, FalseShare []float64
}

func readReference(t *testing.T) (r reference) {
	t.Helper()
	text, err := os.ReadFile("testdata/reference.json")
	check(t, err)
	check(t, json.Unmarshal(text, &r))
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got, want any, share float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(share, 0)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func drawn(count, seed int) Permutations {
	return Permutations{count, random.New(uint64(seed), "test")}
}

func TestCorrelationsAgreeWithSciPy(t *testing.T) {
	r := readReference(t)
	for _, c := range r.Correlations {
		values, p, err := Correlate(c.X, c.Y)
		check(t, err)
		near(t, "correlations", values, c.Values, 1e-12)
		near(t, "p-values", p, c.P, 1e-8)
	}
	intervals, err := Bootstrap(t.Context(), r.Bootstrap.X, r.Bootstrap.Y, 20000, random.New(0, "test"))
	check(t, err)
	// The difference of two such quantiles has a standard error of about 0.003.
	if diff := cmp.Diff(r.Bootstrap.Intervals, intervals, cmpopts.EquateApprox(0, 0.012)); diff != "" {
		t.Error(diff)
	}
	near(t, "Benjamini-Hochberg", BenjaminiHochberg(r.P), r.FalseShare, 1e-12)
	near(t, "Holm", Holm([]float64{0.04, 0.01, 0.03, 0.005, 0.6}), []float64{0.09, 0.04, 0.09, 0.025, 0.6}, 1e-12)
}

func TestScoresOfAGridAgreeWithEnumeration(t *testing.T) {
	for _, c := range readReference(t).Grids {
		g, err := Granulate(c.X, c.Y, c.Hyper, c.Seeds)
		check(t, err)
		near(t, "Ψ", []float64{g.By[0].Tau, g.By[1].Tau, g.By[2].Tau, g.Psi, g.StdErr}, append(c.Psi, Mean(c.Psi), c.PsiStdErr), 1e-10)

		information, _, err := InformationScore(c.X, c.Y, c.Hyper)
		check(t, err)
		near(t, "mutual information", information, c.Information, 1e-10)

		for k, testRows := range []int{0, 10000} {
			s, err := RobustSignError(c.X, c.Y, c.Hyper, testRows)
			check(t, err)
			near(t, "sign errors", []float64{s.Mean, s.P90, s.Max, float64(s.Used)}, c.SignErrors[k], 1e-10)
		}

		p, err := PartialByMeans(c.X, c.Y, c.Hyper[0])
		check(t, err)
		near(t, "less the means", []float64{p.Spearman, p.Kendall}, c.ByMeans, 1e-10)
		p, err = PartialByLine(c.X, c.Y, numbersOf(c.Hyper[0]))
		check(t, err)
		near(t, "less a line", []float64{p.Spearman, p.Kendall}, c.ByLine, 1e-10)

		information, _, err = ConditionalInformation(t.Context(), c.X, c.Y, c.Hyper[0], drawn(1, 0))
		check(t, err)
		near(t, "conditional information", information, c.CMI, 1e-9)
	}
}

func numbersOf(f Factor) (numbers []float64) {
	for _, level := range f {
		numbers = append(numbers, float64(level))
	}
	return numbers
}

func TestCrossValidationAgreesWithScikitLearn(t *testing.T) {
	for _, c := range readReference(t).Regressions {
		var r2 [2]Folds
		var halvings Halvings
		for k, order := range c.Halvings {
			halvings[k] = [2][]int{order[:len(order)/2], order[len(order)/2:]}
		}
		for k, columns := range [][][]float64{c.Columns, c.Columns[:2]} {
			var err error
			r2[k], err = CrossValidate(columns, c.Y, halvings)
			check(t, err)
		}
		near(t, "R²", r2, c.R2, 1e-8)
		statistic, p, err := PairedT(r2[0], r2[1])
		check(t, err)
		near(t, "t and p", []float64{statistic, p}, []float64{c.T, c.P}, 1e-8)
	}
}

func TestAScalingLawAgreesWithSciPy(t *testing.T) {
	c := readReference(t).Scaling
	law, err := FitLaw(c.Sizes, c.Y)
	check(t, err)
	near(t, "a, b and c", law.Values, c.Values, 1e-6)
	near(t, "intervals", law.Intervals, c.Intervals, 1e-6)
}
