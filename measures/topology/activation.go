package topology

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/homology/barcode"
	"github.com/gengap/gengap/internal/numeric/homology/rips"
	"github.com/gengap/gengap/internal/parallel/progress"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

// ActivationPH summarises the Vietoris-Rips persistence, H0 and H1, of a network's
// neurons at the distance 1 − |Pearson r| (Ballester et al. 2024). The neurons are
// the outputs of every activation function and of the last layer; those that are
// constant are dropped and counted. Zero values mean defaults.
//
// The headline is the mean death in H0. Parts such as activation_ph/h1_birth_sd are
// means over the draws, with their standard errors.
type ActivationPH struct {
	Rows    measures.Count `help:"the training rows over which neurons are correlated, or all (default 2000)"`
	Neurons int            `help:"how many neurons to draw by importance; a network with no more uses them all, once (default 3000)"`
	Repeats int            `help:"how many times to draw them (default 20)"`
}

const (
	fewestRows  = 3 // over only two rows, every |r| is 1
	mostRepeats = 1000
	// shortestBar is the life below which a bar is a rounding error, as between
	// two neurons that are multiples of each other.
	shortestBar = 1e-12
	headline    = "h0_death_mean"
)

// Name returns activation_ph.
func (ActivationPH) Name() string { return "activation_ph" }

func (a ActivationPH) filled() ActivationPH {
	return ActivationPH{cmp.Or(a.Rows, measures.DefaultRows), cmp.Or(a.Neurons, 3000), cmp.Or(a.Repeats, 20)}
}

// Plan checks the options and the memory that they need.
func (a ActivationPH) Plan(s measures.Setup) (measures.Plan, error) {
	a = a.filled()
	switch {
	case a.Rows != measures.All && a.Rows < fewestRows:
		return measures.Plan{}, fault.Inputf("rows must be at least %d, or all, not %d", fewestRows, a.Rows)
	case a.Neurons < 2:
		return measures.Plan{}, fault.Inputf("neurons must be at least 2, not %d", a.Neurons)
	case a.Repeats < 1 || a.Repeats > mostRepeats:
		return measures.Plan{}, fault.Inputf("repeats must be from 1 to %d, not %d", mostRepeats, a.Repeats)
	}
	points := min(a.Neurons, neuronsOf(s.Layers).count)
	if points < 2 {
		return measures.Plan{}, measures.NotApplicable("the network has fewer than 2 neurons")
	}
	rows := a.Rows.Of(s.Data.Train().Len())
	bytes := 8*float64(points)*float64(points+rows) + float64(rips.Workspace(points))
	if bytes > float64(s.Memory) {
		return measures.Plan{}, fault.Inputf("%d neurons over %d rows would take %.2g GB, beyond the memory budget: "+
			"ask for fewer neurons or rows, or a larger budget (--memory)", points, rows, bytes/1e9)
	}
	var keys []string
	for _, v := range a.keyed(features(rips.Diagrams{}), 0, 0) {
		keys = append(keys, v.Key)
	}
	return measures.Plan{Keys: keys, Options: a, Memory: bytes}, nil
}

// Measure returns the values in the order of the plan's keys.
func (a ActivationPH) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	if _, err := a.Plan(v.Setup()); err != nil {
		return nil, err
	}
	a = a.filled()
	r := recording{neuronsOf(v.Setup().Layers), v, v.Sample(a.Rows)}
	if r.rows.Len() < fewestRows {
		return nil, measures.Undefined("correlations need at least %d rows, and there are %d", fewestRows, r.rows.Len())
	}
	live, err := r.varying(ctx)
	if err != nil {
		return nil, err
	}
	var parts []measures.Value
	switch {
	case len(live) == 0 || slices.Max(live) < r.count-r.outputs:
		parts = noFeatures("the network is dead: its outputs are the same for every row")
	case len(live) == 1:
		parts = noFeatures("only one neuron is not constant")
	case len(live) <= a.Neurons:
		parts, err = r.features(ctx, live)
	default:
		parts, err = a.sampled(ctx, r, live)
	}
	if err != nil {
		return nil, err
	}
	return a.keyed(parts, len(live), r.count-len(live)), nil
}

// keyed puts the headline and the counts of neurons before the features, and
// moves the diagrams to the headline.
func (a ActivationPH) keyed(parts []measures.Value, live, constant int) []measures.Value {
	head := parts[slices.IndexFunc(parts, func(v measures.Value) bool { return v.Key == headline })]
	head.Details, parts[0].Details = parts[0].Details, nil
	values := slices.Concat([]measures.Value{head, {Key: "neurons", Number: float64(live)}, {Key: "constant", Number: float64(constant)}}, parts)
	for i := range values {
		values[i].Key = a.Name() + "/" + values[i].Key
	}
	values[0].Key = a.Name()
	return values
}

// sampled returns the mean features of repeated draws of the neurons.
func (a ActivationPH) sampled(ctx context.Context, r recording, live []int) ([]measures.Value, error) {
	const parts = 100 // of each draw's progress
	wins, err := r.wins(ctx, live)
	if err != nil {
		return nil, err
	}
	random := r.view.Random(a.Name())
	draws := make([][]measures.Value, a.Repeats)
	for i := range draws {
		measures.ReportProgress(ctx, i*parts, len(draws)*parts)
		within := progress.With(ctx, func(done, total int) {
			measures.ReportProgress(ctx, i*parts+int(parts*float64(done)/float64(max(total, 1))), len(draws)*parts)
		})
		if draws[i], err = r.features(within, drawByImportance(live, wins, a.Neurons, random)); err != nil {
			return nil, err
		}
	}
	means := meanOfDraws(draws)
	means[0].Details = draws[0][0].Details
	for i := range means[0].Details {
		means[0].Details[i].Note = fmt.Sprintf("This is the first of %d draws, each of %d of the %d neurons.", len(draws), a.Neurons, len(live))
	}
	return means, nil
}

// meanOfDraws takes each feature over the draws in which it is defined.
func meanOfDraws(draws [][]measures.Value) []measures.Value {
	means := slices.Clone(draws[0])
	for k := range means {
		var numbers []float64
		for _, draw := range draws {
			if draw[k].Undefined == "" {
				numbers = append(numbers, draw[k].Number)
			}
		}
		if len(numbers) == 0 {
			continue
		}
		mean, sd := stat.MeanStdDev(numbers, nil)
		means[k] = measures.Value{Key: means[k].Key, Number: mean, StdErr: sd / math.Sqrt(float64(len(numbers)))}
		if len(numbers) == 1 {
			means[k].StdErr, means[k].Note = 0, "a value from one draw of the neurons has no standard error"
		} else if len(numbers) < len(draws) {
			means[k].Note = fmt.Sprintf("%d of %d draws had no bars, and are left out", len(draws)-len(numbers), len(draws))
		}
	}
	return means
}

// features returns the persistence features of the chosen neurons, none of which may be constant. The first value has
// the diagrams as its details.
func (r recording) features(ctx context.Context, chosen []int) ([]measures.Value, error) {
	activations, err := r.of(ctx, chosen)
	if err != nil {
		return nil, err
	}
	distances, err := correlationDistances(ctx, activations, r.view.Threads())
	if err != nil {
		return nil, err
	}
	diagrams, err := rips.Persistence(ctx, distances, r.view.Threads())
	rounding := func(bar rips.Bar) bool { return bar.Death-bar.Birth < shortestBar }
	diagrams = rips.Diagrams{H0: slices.DeleteFunc(diagrams.H0, rounding), H1: slices.DeleteFunc(diagrams.H1, rounding)}
	values := features(diagrams)
	values[0].Details = []measures.Detail{diagram(detail.H0, diagrams.H0), diagram(detail.H1, diagrams.H1)}
	return values, err
}

const mostBars = 400

// diagram returns bars by their rank in length.
func diagram(name string, bars []rips.Bar) measures.Detail {
	kept, ranks := detail.Ranked(bars, mostBars, func(b rips.Bar) float64 { return b.Death - b.Birth })
	return measures.Detail{Name: name, Facts: map[string]float64{"count": float64(len(bars))}, Columns: []measures.Column{
		ranks,
		detail.Of("birth", kept, func(b rips.Bar) float32 { return float32(b.Birth) }),
		detail.Of("death", kept, func(b rips.Bar) float32 { return float32(b.Death) }),
	}}
}

// features are the diagrams' summary, and then the squares of the means and
// standard deviations of births and deaths.
func features(d rips.Diagrams) []measures.Value {
	values := barcode.Summary(d)
	for _, v := range values {
		if strings.Contains(v.Key, "birth") || strings.Contains(v.Key, "death") {
			v.Key, v.Number = v.Key+"_sq", v.Number*v.Number
			values = append(values, v)
		}
	}
	return values
}

func noFeatures(reason string) []measures.Value {
	values := features(rips.Diagrams{})
	for i := range values {
		values[i].Undefined = reason
	}
	return values
}
