package flatness_test

import (
	"fmt"
	"testing"

	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil/fakeview"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/models"
)

func TestTheSpectrumIsWhatWasMeasured(t *testing.T) {
	trained(t, models.MLP(4), func(v measures.View) {
		for _, points := range []int{0, 3} {
			values := fakeview.Take(t, flatness.Hessian{Rows: 20, Draws: 2, Density: points}, v)
			d, _ := values["hessian/top"].Detail(detail.Spectrum)
			if d.Facts["count"] != float64(v.Setup().Params) || d.Column("share").Len() != points {
				t.Fatalf("density=%d has %+v", points, d)
			}
			for i := range points {
				near(t, "a point", values[fmt.Sprint("hessian/point/", i+1)], d.Column("eigenvalue").Numbers[i], 0)
				near(t, "a share", values[fmt.Sprint("hessian/share/", i+1)], d.Column("share").Numbers[i], 0)
			}
		}
	})
}
