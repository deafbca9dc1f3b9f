package settings

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/testutil/property"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/nn"
)

type own struct {
	Radius    float32
	MaxIter   int8
	Threshold float64 `help:"the least that counts (default 0)"`
	Exact     bool
	Layers    []string
	hidden    int
}

func (own) Name() string                                                     { return "own" }
func (own) Measure(context.Context, measures.View) ([]measures.Value, error) { return nil, nil }

func TestMeasureRequests(t *testing.T) {
	presetMembers, _ := catalog.Preset("default")
	short := measures.As("short", trajectory.PHDim{Window: 50, Metric: measures.Loss, Rows: measures.All})
	for line, want := range map[string][]Request{
		"":                      {{presetMembers, hooks.AtEnd()}},
		"measure=none":          nil,
		"measure=default@epoch": {{presetMembers, hooks.EveryEpochs(1)}},
		"measure=ph_dim measure=ph_dim:window=50,as=short,metric=loss,rows=all@20": {
			{[]measures.Measure{trajectory.PHDim{}}, hooks.AtEnd()}, {[]measures.Measure{short}, hooks.EverySteps(20)},
		},
	} {
		if got := parse(t, line).Measures; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, want %+v", line, got, want)
		}
	}
}

func TestNoOptionInTheCatalogueTakesZeroForItsDefault(t *testing.T) {
	for _, e := range catalog.Entries() {
		for _, o := range Options(e.Measure) {
			field := reflect.ValueOf(e.Measure).FieldByIndex(o.index)
			if (field.CanInt() || field.CanFloat()) && !defaultIsZero.MatchString(o.Help) {
				line := "measure=" + e.Measure.Name() + ":" + o.Name + "=0"
				_, err := Parse(valuesOf(line), Extras{})
				wantInputError(t, line, err, o.Name+": ")
			}
		}
	}
}

func TestStoredOptionsReadBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := trajectory.PHDim{
			Window: rapid.IntRange(0, 1e6).Draw(t, "window"), Rows: measures.Count(rapid.IntRange(-1, 1e6).Draw(t, "rows")),
			Alpha: rapid.Float64Range(0, 9).Draw(t, "alpha"), Metric: rapid.SampledFrom([]measures.Metric{"", "loss"}).Draw(t, "metric"),
		}
		got, err := varied(trajectory.PHDim{}, phrase{options: spec.Options(want)}, nil)
		if got != want || err != nil {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestAnyTextIsReadOrRefused(t *testing.T) {
	flags := Flags(Extras{})
	pieces := strings.Fields(": , = @ / <= >= 0 1 -1 0.5 1e400 GB epoch fc1 sigma alpha as key window train_accuracy \xff")
	property.Check(t, func(t *rapid.T) {
		for _, f := range flags {
			text := rapid.SampledFrom(append([]string{""}, f.Words...)).Draw(t, "word") +
				strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "rest"), "")
			if _, err := Parse(Values{f.Name: {Texts: []string{text}}}, Extras{}); err != nil && !errors.Is(err, gengap.ErrInput) {
				t.Fatalf("--%s %q: %v is not bad input", f.Name, text, err)
			}
		}
	})
}

func TestOptionsOfOwnMeasures(t *testing.T) {
	original := &own{Radius: 0.5, Layers: []string{"fc1"}}
	var extras Extras
	if err := extras.AddMeasure(original, ""); err != nil {
		t.Fatal(err)
	}
	r, err := Parse(valuesOf("measure=own:radius=0,max_iter=-3,threshold=0,exact"), extras)
	if err != nil {
		t.Fatal(err)
	}
	want := &own{MaxIter: -3, Exact: true, Layers: []string{"fc1"}}
	if got := r.Measures[0].Measures[0]; !reflect.DeepEqual(got, want) || original.Radius != 0.5 {
		t.Errorf("got %+v, want %+v; the original is now %+v", got, want, original)
	}
	for options, want := range map[string]string{
		"max_iter=300": "too large", "radius=1e39": "too large", "max_iter=0": "cannot be 0", "layers=fc2": "unknown option",
	} {
		_, err := Parse(valuesOf("measure=own:"+options), extras)
		wantInputError(t, options, err, want)
	}
}

func TestExtrasThatCannotWorkAreRefused(t *testing.T) {
	var e Extras
	for want, err := range map[string]error{
		`"ph_dim" is taken`:       e.AddMeasure(trajectory.PHDim{}, ""),
		`"all" is taken`:          e.AddMeasure(measures.As("all", own{}), ""),
		"unexported field hidden": e.AddMeasure(measures.As("x", own{hidden: 1}), ""),
		"it is nil":               e.AddMeasure(nil, ""),
		`"vgg" is taken`:          e.AddModel("vgg", nn.Dense{}),
		"is not a name":           e.AddModel("a:b", nn.Dense{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
