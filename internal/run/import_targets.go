package run

import (
	"context"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/inference"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store/migrate"
)

// standardisesTargets reports whether a set's options leave its targets to the default for training.
func standardisesTargets(set *data.Set) bool {
	o := set.Recipe().Options
	return set.Classes() == 0 && !o.Unscaled && o.TargetUnit == 0 && migrate.RulesOf(o.Version).StandardiseImportedTargets
}

// chooseTargets keeps the standardised targets if the network's outputs fit those. Otherwise it changes
// the options' data and the origin's source to have the targets as they are. It returns a note that says which.
func chooseTargets(ctx context.Context, o *Options, from *Origin, v network.Values) (note string, err error) {
	fits, err := fitsStandardised(ctx, o, v, from.Weights)
	if err != nil {
		return "", err
	}
	if fits {
		return "The targets are standardised by the training rows, since the network's outputs fit those and not the source's own.", nil
	}
	raw := from.Source.Recipe().Options
	raw.TargetUnit = 1
	if from.Source, err = from.Source.With(raw); err != nil {
		return "", err
	}
	if o.Data, err = Inputs(&from.Imported).Apply(from.Source); err != nil {
		return "", err
	}
	o.Training.Source = o.Data.Train()
	return "The targets are taken as the source has them, since the network's outputs do not fit standardised ones.", nil
}

// fitsStandardised reports whether a network's outputs on the training rows are nearer to the standardised
// targets than to the source's own. Outputs near 0, as of a network that learnt nothing, are always nearer
// to the standardised ones. So unless gengap trained the network, its outputs must also explain a tenth of
// those targets' variance, which is 1.
func fitsStandardised(ctx context.Context, o *Options, v network.Values, file string) (bool, error) {
	n := o.network()
	engine, err := inference.New(n, v)
	if err != nil {
		return false, fault.Inputf("%w", err)
	}
	rows, encoder := o.Data.Train(), o.Data.Encoder()
	outputs, _, err := engine.Run(ctx, rows, o.Threads)
	if err != nil {
		return false, err
	}
	units, standard, raw := encoder.TargetUnits(), make([]float32, n.Outputs), make([]float32, n.Outputs)
	var ifStandard, ifRaw float64 // sums of squared errors, in standard deviations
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
	_, ours := metadataOf(file)[seen.Key]
	return ifStandard < ifRaw && (ours || ifStandard < 0.9*float64(len(outputs))), nil
}
