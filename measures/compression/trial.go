package compression

import (
	"context"
	"math"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/compression/internal/compress"
)

// A trial evaluates decoded networks. It uses nothing that was fitted on the rows, except what their code holds.
type trial struct {
	setup measures.Setup
	// set is the run's data before standardisation, if that is all that was fitted.
	set      *data.Set
	unscaled bool // set is not what the run saw
	// base runs other weights. Its statistics are neutral, if a view with such is to be had.
	base    measures.View
	neutral bool
}

func newTrial(v measures.View) (*trial, error) {
	// Only the part test_error depends on the test rows, and it says so itself. Were they read
	// through the view, the bound would count as having read them too.
	t := &trial{setup: v.Setup(), set: v.Setup().Data.Observed(nil, nil), base: v}
	absorbs := canAbsorb(v)
	for _, candidate := range []measures.View{v, v.Initial()} {
		if absorbs && !t.neutral && slices.Equal(measures.Flatten(candidate.Statistics()), neutral(v.Statistics())) {
			t.base, t.neutral = candidate, true
		}
	}
	if rows := t.set.Train().Len(); t.set.Unseen() < rows {
		options := t.set.Recipe().Options
		options.Unscaled = true
		raw, err := t.set.With(options)
		if err != nil {
			return nil, err
		}
		if raw.Unseen() == rows {
			t.set, t.unscaled = raw, true
		}
	}
	return t, nil
}

// bits returns a code's length, with that of the mean and standard deviation given to an import.
func (t *trial) bits(code []byte) int { return 8*len(code) + t.set.NormalisationBits() }

// scalings returns the standardisation that approximately maps the trial's inputs to the run's. Each channel's map is
// affine and increasing, so its smallest and largest values determine it.
func (t *trial) scalings() (scalings []compress.Scaling) {
	if !t.unscaled {
		return nil
	}
	raw, seen := ranges(t.set), ranges(t.setup.Data)
	for c := range raw {
		spread := 1.0
		if width := seen[c].most - seen[c].least; width > 0 && raw[c].most > raw[c].least {
			spread = (raw[c].most - raw[c].least) / width
		}
		scalings = append(scalings, compress.ScalingNear(raw[c].least-spread*seen[c].least, spread))
	}
	return scalings
}

type interval struct{ least, most float64 }

func ranges(set *data.Set) []interval {
	channels := slices.Repeat([]interval{{math.Inf(1), math.Inf(-1)}}, set.Shape()[0])
	row := make([]float32, set.Features())
	for i := range set.Train().Len() {
		set.Train().Input(i, row)
		for c, former := range channels {
			plane := row[c*len(row)/len(channels):][:len(row)/len(channels)]
			channels[c] = interval{min(former.least, float64(slices.Min(plane))), max(former.most, float64(slices.Max(plane)))}
		}
	}
	return channels
}

// prepared are rows as a decoded network sees them.
type prepared struct {
	measures.Rows
	network  *Network
	features int
}

func (p prepared) Input(i int, dst []float32) {
	p.Rows.Input(i, dst)
	p.network.Prepare(dst[:p.features])
}

// errorOf returns a decoded network's error rate on some rows, against the labels before any noise. If outputs tie,
// the first is the prediction.
func (t *trial) errorOf(ctx context.Context, n *Network, rows measures.Rows) (float64, error) {
	if !slices.Equal(measures.Flatten(n.Statistics), measures.Flatten(t.base.Statistics())) {
		return 0, fault.Inputf("the code's batch-norm statistics are not this run's, so it cannot be run here")
	}
	v, err := t.base.With(measures.Flatten(n.Weights))
	if err != nil {
		return 0, err
	}
	response, err := v.Probe(ctx, measures.Probe{Rows: prepared{rows, n, t.set.Features()}})
	if err != nil {
		return 0, err
	}
	wrong, all := 0, response.Outputs.Float32s()
	for i := range rows.Len() {
		outputs := all[i*t.set.Classes():][:t.set.Classes()]
		if slices.Index(outputs, slices.Max(outputs)) != rows.From.CleanLabel(rows.At(i)) { // −1 for NaN
			wrong++
		}
	}
	return float64(wrong) / float64(rows.Len()), nil
}
