package topology

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

func TestBarsGiveTheirValues(t *testing.T) {
	res := must(gengap.Train(t.Context(), gengap.Config{Data: must(data.Digits().With(data.Options{TrainRows: 100})), Model: models.MLP(40), Steps: 10},
		hooks.Measure(hooks.AtEnd(), NeuralPersistence{}, ActivationPH{}, measures.As("drawn", ActivationPH{Neurons: 20, Repeats: 2}))))
	check := func(key string, got float64) {
		t.Helper()
		if want := res.Value(key).Number; !testutil.NearRelative(got, want, 1e-6) {
			t.Errorf("the bars give %v, and %s is %v", got, key, want)
		}
	}
	tree, _ := res.Value("neural_persistence/fc1").Detail(detail.LayerTree)
	lives := tree.Column("length").Numbers
	check("neural_persistence/fc1", math.Sqrt((1+floats.Dot(lives, lives))/float64(len(lives))))

	for _, name := range []string{detail.H0, detail.H1} {
		d, _ := res.Value("activation_ph").Detail(name)
		check("activation_ph/"+name+"_bars", float64(d.Column("rank").Len()))
		check("activation_ph/"+name+"_birth_mean", stat.Mean(d.Column("birth").Numbers, nil))
		check("activation_ph/"+name+"_death_mean", stat.Mean(d.Column("death").Numbers, nil))
	}
	if d, _ := res.Value("drawn").Detail(detail.H0); d.Facts["count"] != 19 || !strings.Contains(d.Note, "first of 2 draws") {
		t.Errorf("a draw of 20 neurons has %+v", d)
	}
	if others := res.Value("drawn/h0_bars").Details; others != nil {
		t.Errorf("a part has the details %+v", others)
	}
}
