// Package retrain holds the measures that train further networks with the run's
// options. Each says in its plan what that will cost.
package retrain

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/measures"
)

// countOr checks an option that counts networks, and fills in its default.
func countOr(option string, count, otherwise int) (int, error) {
	if count < 0 {
		return 0, fault.Inputf("%s must be positive, not %d", option, count)
	}
	return cmp.Or(count, otherwise), limit.Retrainings.Check(option, count)
}

// cost describes the training of some networks; steps of 0 mean as many as the run takes.
func cost(s measures.Setup, networks, steps int) string {
	what := fmt.Sprintf("trains %d more networks", networks)
	each := " each"
	if networks == 1 {
		what, each = "trains 1 more network", ""
	}
	switch {
	case s.Imported:
		return ""
	case steps > 0:
		return fmt.Sprintf("%s, for %d steps%s", what, steps, each)
	case s.Steps > 0 && len(s.Watched) == 0:
		return fmt.Sprintf("%s, for as many steps as the run (%d)%s", what, s.Steps, each)
	}
	return fmt.Sprintf("%s, for as many steps as the run%s", what, each)
}

// respond returns the outputs and the loss of each row, all of them finite.
func respond(ctx context.Context, v measures.View, rows measures.Source) (outputs [][]float32, losses []float32, err error) {
	r, err := v.Probe(ctx, measures.Probe{Rows: rows})
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(r.Outputs.Float32s(), func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }) {
		return nil, nil, measures.Undefined("an output of a network is not finite")
	}
	return slices.Collect(slices.Chunk(r.Outputs.Float32s(), v.Setup().Data.Outputs())), r.Losses.Float32s(), nil
}

// estimate returns the mean of independent draws, with its standard error.
func estimate(key string, draws []float64) measures.Value {
	if len(draws) == 1 {
		return measures.Value{Key: key, Number: draws[0], Note: "a single draw gives no standard error"}
	}
	mean, sd := stat.MeanStdDev(draws, nil)
	return measures.Value{Key: key, Number: mean, StdErr: stat.StdErr(sd, float64(len(draws)))}
}
