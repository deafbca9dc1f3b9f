package gengap

import (
	"context"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/given"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/inference"
	"github.com/gengap/gengap/internal/run/seen"
)

// standardisesTargets reports whether a set's options leave its targets to the default for training.
func standardisesTargets(set *data.Set) bool {
	o := set.Recipe().Options
	return set.Classes() == 0 && !o.Unscaled && o.TargetUnit == 0 && o.Version != 1
}

// fitsStandardised tells which targets a network was trained on, by which its outputs are nearer to on
// the training rows: the standardised ones of c.Data, or the source's own. Outputs near 0, as of a network
// that learnt nothing, are always nearer to the first. So unless gengap trained the network, they must
// also explain a tenth of the standardised targets' variance, which is 1.
func fitsStandardised(ctx context.Context, c Config, n *network.Network, v network.Values, file string) (bool, error) {
	engine, err := inference.New(n, v)
	if err != nil {
		return false, fault.Inputf("%w", err)
	}
	rows, encoder := c.Data.Train(), c.Data.Encoder()
	outputs, _, err := engine.Run(ctx, rows, c.Threads)
	if err != nil {
		return false, err
	}
	units, standard, raw := encoder.TargetUnits(), make([]float32, n.Outputs), make([]float32, n.Outputs)
	var ifStandard, ifRaw float64 // sums of squared misses, in standard deviations
	for i := range rows.Len() {
		rows.Target(i, standard)
		copy(raw, standard)
		encoder.ToSourceUnits(raw)
		for j, y := range outputs[i*n.Outputs:][:n.Outputs] {
			first, second := float64(y)-float64(standard[j]), (float64(y)-float64(raw[j]))/units[j]
			ifStandard += first * first
			ifRaw += second * second
		}
	}
	_, ours := weightfile.Metadata(file)[seen.Key]
	return ifStandard < ifRaw && (ours || ifStandard < 0.9*float64(len(outputs))), nil
}

func targetsNote(standardised bool) string {
	if standardised {
		return "The targets are standardised by the training rows, since the network's outputs fit those and not the source's own."
	}
	return "The targets are taken as the source has them, since the network's outputs do not fit standardised ones."
}

// withRawTargets returns a source with its targets as they are, and the rows that the network saw of it.
func withRawTargets(source *data.Set, in given.Inputs) (raw, shown *data.Set, err error) {
	o := source.Recipe().Options
	o.TargetUnit = 1
	if raw, err = source.With(o); err == nil {
		shown, err = in.Apply(raw)
	}
	return raw, shown, err
}
