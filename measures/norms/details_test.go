package norms

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

func TestEachMarginLiesInItsBin(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		margins := rapid.SliceOfN(rapid.Float64Range(-30, 30), 1, 50).Draw(t, "margins")
		scale := rapid.SampledFrom([]float64{0, 1e-30, 0.1, 1, 1e30}).Draw(t, "scale")
		for i, x := range margins {
			margins[i] = float64(float32(math.Round(10*x) / 10 * scale))
		}
		d := histogram(margins)
		from, to, rows := d.Column("from").Numbers, d.Column("to").Numbers, d.Column("rows").Numbers
		if len(rows) > mostBins || floats.Sum(rows) != float64(len(margins)) {
			t.Fatalf("the counts are %v", rows)
		}
		for i := range rows {
			inside := floats.Count(func(x float64) bool { return from[i] <= x && x < to[i] }, margins)
			if float64(inside) != rows[i] || from[i] < 0 && to[i] > 0 {
				t.Fatalf("[%v, %v) counts %v, and holds %d", from[i], to[i], rows[i], inside)
			}
		}
	})
}

func TestDetailsGiveTheirValues(t *testing.T) {
	res := must(gengap.Train(t.Context(), briefly(digits(201), models.MLP(30), 15), hooks.Measure(hooks.AtEnd(), Margin{}, PowerLaw{})))
	margin := res.Value("margin")
	d, _ := margin.Detail(detail.Margins)
	to, rows := d.Column("to").Numbers, d.Column("rows").Numbers
	below := floats.CumSum(make([]float64, len(rows)), rows)
	// The 10th percentile of 201 margins is the 21st.
	if bin := slices.IndexFunc(below, func(n float64) bool { return n >= 21 }); !(margin.Number < to[bin] && margin.Number >= d.Column("from").Numbers[bin]) {
		t.Errorf("the percentile %v is not in the bin up to %v", margin.Number, to[bin])
	}
	near(t, res.Value("train_error").Value, below[slices.Index(to, 0)]/201, 1e-12)

	alpha := res.Value("power_law/fc1").Value
	d, _ = alpha.Detail(detail.Eigenvalues)
	tail, spread := d.Column("eigenvalue").Numbers[:int(d.Facts["tail_count"])], 0.0
	for _, x := range tail {
		spread += math.Log(x / d.Facts["tail_from"])
	}
	near(t, alpha, 1+float64(len(tail))/spread, 1e-5)
	near(t, measures.Value{Number: d.Facts["count"]}, 30, 0)
}
