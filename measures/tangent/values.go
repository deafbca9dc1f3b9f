package tangent

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/measures"
)

// keys returns a measure's name, and then the key of each part.
func keys(m measures.Measure, parts ...string) []string {
	all := []string{m.Name()}
	for _, part := range parts {
		all = append(all, m.Name()+"/"+part)
	}
	return all
}

// keyed gives each value its key, in order.
func keyed(keys []string, values ...measures.Value) []measures.Value {
	for i := range values {
		values[i].Key = keys[i]
	}
	return values
}

// ticker returns a function that reports one more of total parts as done.
func ticker(ctx context.Context, total int) func() {
	done := 0
	return func() {
		done++
		measures.ReportProgress(ctx, done, total)
	}
}

// unbounded is the size of a population that no sample exhausts.
const unbounded = math.MaxInt

// sampleMean estimates a mean from a sample drawn without replacement from total values.
func sampleMean(sample []float64, total int) measures.Value {
	value, n := measures.Value{Number: stat.Mean(sample, nil)}, float64(len(sample))
	switch len(sample) {
	case total:
	case 1:
		value.Note = "a sample of one gives no standard error"
	default:
		value.StdErr = stat.StdDev(sample, nil) * math.Sqrt(1/n-1/float64(total))
	}
	return value
}
