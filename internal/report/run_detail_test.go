package report

import (
	"image"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/flatness"
	"github.com/gengap/gengap/measures/norms"
	"github.com/gengap/gengap/measures/tangent"
	"github.com/gengap/gengap/measures/topology"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

// detailedRun trains briefly, and returns the run with its pictures by name.
func detailedRun(t *testing.T, set *data.Set, ms ...measures.Measure) (*store.Run, map[string]drawnDetail) {
	t.Helper()
	c := gengap.Config{Data: set, Model: models.MLP(12, 12), Steps: 120, Batch: 8, Threads: 1, Dir: t.TempDir(), Evaluate: hooks.AtEnd()}
	var hs []hooks.Hook
	if len(ms) > 0 {
		hs = append(hs, hooks.Measure(hooks.AtEnd(), ms...))
	}
	_, err := gengap.Train(t.Context(), c, hs...)
	if err != nil {
		t.Fatal(err)
	}
	run, err := store.ReadRun(store.Folder(c.Dir))
	if err != nil {
		t.Fatal(err)
	}
	return run, writableDetails(t, run)
}

var detailStem = regexp.MustCompile(`^detail-[a-z0-9_-]+$`)

func writableDetails(t interface{ Fatal(...any) }, run *store.Run) map[string]drawnDetail {
	byName := map[string]drawnDetail{}
	for _, d := range drawDetails(run) {
		var name string
		var err error
		if d.Figure != nil {
			name, err = d.Figure.Name, d.Figure.WriteCSV(io.Discard)
		} else {
			name, err = d.Table.Name, d.Table.WriteCSV(io.Discard)
		}
		if _, taken := byName[name]; taken || err != nil || !detailStem.MatchString(name) {
			t.Fatal(name, " is taken or unsafe, or cannot be written: ", err)
		}
		byName[name] = d
	}
	return byName
}

func TestEachDetailIsDrawnOnceAndAgreesWithItsValue(t *testing.T) {
	set, err := data.Digits().With(data.Options{TrainRows: 100, TestRows: 60})
	if err != nil {
		t.Fatal(err)
	}
	run, drawn := detailedRun(t, set, trajectory.PHDim{Window: 120}, trajectory.BoxDim{Window: 120}, trajectory.LifetimeSum{Window: 120},
		trajectory.StepLength{Window: 50, Metric: measures.Loss}, topology.NeuralPersistence{}, topology.ActivationPH{}, norms.Margin{}, norms.PowerLaw{},
		flatness.Hessian{Draws: 2, Density: 5}, measures.As("brief", flatness.Hessian{Draws: 2}), tangent.Regions{Lines: 2})
	want := strings.Fields(`activation-ph-barcode activation-ph-diagram activation-regions-plane box-dim-euclidean-fit brief-top-spectrum
		hessian-top-spectrum margin-histogram neural-persistence-barcode ph-dim-euclidean-barcode ph-dim-euclidean-fit ph-dim-euclidean-plane
		power-law-fit step-length-loss-plane test-error-confusion test-error-recall test-loss-worst train-loss-worst`)
	if got := strings.Join(slices.Sorted(maps.Keys(drawn)), " "); got != "detail-"+strings.Join(want, " detail-") {
		t.Fatalf("drew %s", got)
	}
	check := func(key string, got float64) {
		t.Helper()
		if want, _ := run.Latest(key); !testutil.NearRelative(got, want.Number, 1e-9) {
			t.Errorf("the picture gives %v, and %s is %v", got, key, want.Number)
		}
	}
	slope := func(name string, mark int) float64 {
		line := drawn["detail-"+name].Figure.Marks[mark].(figure.Line)
		return math.Log(line.Y[1]/line.Y[0]) / math.Log(line.X[1]/line.X[0])
	}
	check("ph_dim/euclidean", 1/(1-slope("ph-dim-euclidean-fit", 1)))
	check("box_dim/euclidean", -slope("box-dim-euclidean-fit", 2))
	check("power_law/fc1", 1-slope("power-law-fit", 1))

	wrong := 0.0
	for truth, row := range drawn["detail-test-error-confusion"].Figure.Marks[0].(figure.Cells).Values {
		inRow := 0.0
		for predicted, count := range row {
			if count > 0 {
				if inRow += count; predicted != truth {
					wrong += count
				}
			}
		}
		for i := range set.Test().Len() {
			if set.Test().Label(i) == truth {
				inRow--
			}
		}
		if inRow != 0 {
			t.Errorf("the row of class %d is out by %v", truth, inRow)
		}
	}
	check("test_error", wrong/60)
	if f := drawn["detail-step-length-loss-plane"].Figure; strings.Contains(f.X.Label, "%") || !strings.Contains(f.Caption, "not Euclidean") {
		t.Errorf("the loss metric's plane says %q and %q", f.X.Label, f.Caption)
	}
}

func TestManyClassesAndManyTargetsAreDrawn(t *testing.T) {
	classes, targets := data.Slices{Shape: []int{1}}, data.Slices{Shape: []int{1}}
	for i := range 200 {
		classes.TrainX, classes.TrainLabels = append(classes.TrainX, float32(i)), append(classes.TrainLabels, i/4)
		targets.TrainX, targets.TrainY = classes.TrainX, append(targets.TrainY, float32(i)/200, -float32(i)/200)
	}
	for name, s := range map[string]data.Slices{"detail-test-error-confusion": classes, "detail-test-loss-predicted_2": targets} {
		set, err := data.FromSlices(s, data.Options{})
		if err != nil {
			t.Fatal(err)
		}
		_, drawn := detailedRun(t, set)
		if f := drawn[name].Figure; f == nil || len(f.Y.Categories) > mistakesInList || drawn["detail-test-loss-worst"].Table == nil {
			t.Errorf("%s is %+v, among %v", name, f, slices.Sorted(maps.Keys(drawn)))
		}
	}
}

// A user's detail may have any shape, under the name of a ready one too.
func TestAnyDetailCanBeDrawn(t *testing.T) {
	names := append(slices.Sorted(maps.Keys(detailDrawers)), "../<mine>")
	property.Check(t, func(t *rapid.T) {
		number := rapid.SampledFrom([]float64{0, 1, 3, -2, 0.5, 1e300})
		v := measures.Value{Key: rapid.SampledFrom([]string{"m", "m/top"}).Draw(t, "key"), Number: number.Draw(t, "value")}
		for _, name := range names {
			d, rows := measures.Detail{Name: name, Facts: map[string]float64{}}, rapid.IntRange(0, 3).Draw(t, "rows")
			columns := slices.Concat(detailDrawers[name].columns, []string{"class", "share", "eigenvalue", "birth", "death", "rank"})
			for _, column := range columns[:rapid.IntRange(0, len(columns)).Draw(t, "columns")] {
				d.Columns = append(d.Columns, measures.Column{Name: column, Numbers: rapid.SliceOfN(number, rows, rows).Draw(t, column)})
			}
			if rapid.Bool().Draw(t, "images") {
				d.Columns = append(d.Columns, measures.Column{Name: "image", Images: slices.Repeat([]image.Image{image.NewGray(image.Rect(0, 0, 1, 1))}, rows)})
			}
			for _, fact := range []string{"count", "classes", "slope", "reach"} {
				d.Facts[fact] = number.Draw(t, fact)
			}
			v.Details = append(v.Details, d)
		}
		run := &store.Run{Log: new(store.Log)}
		run.Add(0, "", v, measures.Value{Key: "m/trace"})
		if drawn := writableDetails(t, run); drawn["detail-"+strings.ReplaceAll(v.Key, "/", "-")+"-mine"].Key != v.Key {
			t.Fatal("the user's own detail is not among ", slices.Collect(maps.Keys(drawn)))
		}
	})
}
