package classical

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/fault"
)

type neighbours struct {
	inputs, targets *mat.Dense
	k               int
	power           float64
}

// Neighbours returns the mean of the targets of the k nearest rows, each weighted by its
// Euclidean distance to the power −power. Of rows equally far, the earlier is nearer.
//
// Any power above 0 interpolates: at a training input the weight is infinite, and the output
// is its target, or the mean over its copies among the k. The rule is consistent for a power
// below half the inputs' dimension, if k grows with the rows and more slowly than they do.
// Powers 0 and 1 are scikit-learn's uniform and distance weights.
func Neighbours(x, y mat.Matrix, k int, power float64) (Predictor, error) {
	if err := checkNonNegative("the power", power); err != nil {
		return nil, err
	}
	inputs, targets, err := copyPair(x, y)
	if err != nil {
		return nil, err
	}
	if rows := inputs.RawMatrix().Rows; k < 1 || k > rows {
		return nil, fault.Inputf("k is %d; it must be from 1 to the %d rows of x", k, rows)
	}
	return neighbours{inputs, targets, k, power}, nil
}

func (n neighbours) Predict(x mat.Matrix) (*mat.Dense, error) {
	queries, err := copyQueries(x, n.inputs.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	return inBatches(queries, n.targets.RawMatrix().Cols, func(dst, batch *mat.Dense) error {
		eachRow(euclidean(batch, n.inputs), func(i int, distances []float64) { n.vote(dst.RawRowView(i), distances) })
		return nil
	})
}

// vote adds the weighted mean to an output of zeros. The nearest row has the weight 1, so none overflows.
func (n neighbours) vote(output, distances []float64) {
	nearest, total := smallest(distances, n.k), 0.0
	for _, row := range nearest {
		weight := 1.0
		if least := distances[nearest[0]]; distances[row] > least {
			weight = math.Pow(least/distances[row], n.power)
		}
		floats.AddScaled(output, weight, n.targets.RawRowView(row))
		total += weight
	}
	floats.Scale(1/total, output)
}

// smallest returns the indices of the k smallest values, in ascending order of value and then of index.
func smallest(values []float64, k int) []int {
	kept, bar := make([]int, 0, 2*k), math.Inf(1)
	prune := func() {
		slices.SortFunc(kept, func(i, j int) int { return cmp.Or(cmp.Compare(values[i], values[j]), i-j) })
		kept = kept[:k]
		bar = values[kept[k-1]]
	}
	for i, v := range values {
		if v < bar || len(kept) < k {
			kept = append(kept, i)
			if len(kept) == 2*k {
				prune()
			}
		}
	}
	prune()
	return kept
}
