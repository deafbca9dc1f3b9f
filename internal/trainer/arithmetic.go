package trainer

import (
	"slices"

	"github.com/gengap/gengap/internal/network"
)

// TrainedAt returns the test of whether a step, counted from 1, trains a parameter.
func (o Options) TrainedAt(step int) func(network.Entry) bool {
	parts := o.divide()
	return func(e network.Entry) bool {
		return slices.ContainsFunc(parts, func(p part) bool { return step <= p.last && p.entries.Index(e.Name) >= 0 })
	}
}

// FLOP counts the forward and backward passes of a run's first steps, as network.Arithmetic does.
func (o Options) FLOP(steps int) (flop float64, err error) {
	ends := []int{steps} // of the stretches that each train one set of parameters
	for _, p := range o.divide() {
		ends = append(ends, min(p.last, steps))
	}
	slices.Sort(ends)
	done := 0
	for _, end := range slices.Compact(ends) {
		a, err := o.Network.Arithmetic(o.TrainedAt(end))
		if err != nil {
			return 0, err
		}
		flop += (a.Forward + a.Backward) * (o.rowsAfter(end) - o.rowsAfter(done))
		done = end
	}
	if o.SAM > 0 {
		flop *= 2
	}
	return flop, nil
}

// rowsAfter returns how many rows the first steps have in their batches.
func (o Options) rowsAfter(steps int) float64 {
	start, _ := o.batch(steps % o.StepsPerEpoch())
	return float64(steps/o.StepsPerEpoch())*float64(o.Source.Len()) + float64(start)
}
