package tangent

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
)

// inputList is a source of given inputs.
type inputList struct{ inputs [][]float32 }

func (l *inputList) Len() int                     { return len(l.inputs) }
func (l *inputList) Input(row int, dst []float32) { copy(dst, l.inputs[row]) }
func (l *inputList) Target(_ int, dst []float32)  { clear(dst) }

// centresOf finds the input at the centre of each kept region, from the details alone.
func centresOf(v measures.Value, set *data.Set) *inputList {
	polygons, _ := v.Detail(detail.Regions)
	corners, _ := v.Detail(detail.Corners)
	anchors, _ := v.Detail(detail.Anchors)
	var rows [3][]float32
	for k, row := range anchors.Column("row").Numbers {
		rows[k] = make([]float32, set.Features())
		set.Train().Input(int(row), rows[k])
	}
	ax, ay, next, centres := anchors.Column("x").Numbers, anchors.Column("y").Numbers, 0, new(inputList)
	for _, count := range polygons.Column("corners").Numbers {
		var x, y float64
		for range int(count) {
			x += corners.Column("x").Numbers[next] * corners.Facts["unit"] / count
			y += corners.Column("y").Numbers[next] * corners.Facts["unit"] / count
			next++
		}
		c := y / ay[2]
		b, input := (x-c*ax[2])/ax[1], make([]float32, set.Features())
		for j := range input {
			input[j] = rows[0][j] + float32(b)*(rows[1][j]-rows[0][j]) + float32(c)*(rows[2][j]-rows[0][j])
		}
		centres.inputs = append(centres.inputs, input)
	}
	return centres
}

func TestKeptRegionsHaveTheirOwnPatternsAndClasses(t *testing.T) {
	for _, width := range []int{12, 250} {
		set := digits(30)
		run := trained(t, set, models.MLP(width))
		v := take(t, run, Regions{Lines: 4})["activation_regions"]
		d, _ := v.Detail(detail.Regions)
		classes := d.Column("class").Numbers
		if closeUp := d.Facts["reach"] < 1; len(classes) < width || len(classes) > mostDrawn || closeUp != (width > 12) {
			t.Fatalf("a width of %d has %d regions, with %v. %s", width, len(classes), d.Facts, d.Note)
		}
		inspect(t, run, func(view measures.View) {
			response := must(view.Probe(t.Context(), measures.Probe{Rows: centresOf(v, set), Layers: []string{"fc1"}}))
			patterns, agreeing := map[string]bool{}, 0
			for i, class := range classes {
				var pattern []byte
				for _, x := range response.Activations[0].Floats()[i*width:][:width] {
					pattern = append(pattern, byte(math.Float32bits(x)>>31))
				}
				patterns[string(pattern)] = true
				if outputs := response.Outputs.Float32s()[i*10:][:10]; outputs[int(class)] == slices.Max(outputs) {
					agreeing++
				}
			}
			// Rounded corners can move the centre of a sliver out of it.
			testutil.WantNearRelative(t, fmt.Sprint("patterns at a width of ", width), float64(len(patterns)), float64(len(classes)), 0.02)
			testutil.WantNearRelative(t, "classes that agree", float64(agreeing), float64(len(classes)), 0.001)
		})
	}
}

func TestThePlaneWaitsForTheLastStep(t *testing.T) {
	var planes []int
	watch := hooks.Func(hooks.EverySteps(5), func(ctx context.Context, e hooks.Event) error {
		values, err := Regions{Lines: 2}.Measure(ctx, e)
		if err == nil && values[0].Details != nil {
			planes = append(planes, e.Step())
		}
		return err
	})
	if trained(t, curve(20), models.MLP(5), watch); !slices.Equal(slices.Compact(planes), []int{10}) {
		t.Errorf("planes were cut at the steps %v", planes)
	}
}

func TestRowsOnALineSpanNoPlane(t *testing.T) {
	set := must(data.FromSlices(data.Slices{TrainX: []float32{1, 2, 3, 4, 5, 6}, TrainY: []float32{1, 2, 3, 4, 5, 6}}, data.Options{}))
	v := take(t, trained(t, set, models.MLP(5)), Regions{})["activation_regions"]
	if d, _ := v.Detail(detail.Regions); v.Undefined != "" || !strings.Contains(d.Note, "one line") {
		t.Errorf("got %+v", v)
	}
}
