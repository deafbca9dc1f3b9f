package gengap

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
)

// ClassWeights give each class a weight w above 0, in one of three ways. Only their ratios matter:
// a batch's loss is Σ wℓ/Σ w over its rows, as in PyTorch. The zero value weighs all classes alike.
type ClassWeights struct {
	// List has a weight for each class, in the order of [data.Set.ClassNames].
	List []float64
	// ByName weighs the classes that it names. The others weigh 1.
	ByName map[string]float64
	// Balanced weighs a class by the inverse of its number of training rows. One that has none weighs as an average row does.
	Balanced bool

	// Scaled is a result, which Train overwrites: each class's weight, over the mean weight of the training rows.
	Scaled []float64
}

// The weights must lie in this range, so that float32 holds their ratios.
const leastWeight, mostWeight = 1e-12, 1e12

// scale returns the value of Scaled for a data set, or nil if no weights are given.
func (w ClassWeights) scale(set *data.Set) ([]float64, error) {
	switch listed, named := len(w.List) > 0, len(w.ByName) > 0; {
	case !listed && !named && !w.Balanced:
		return nil, nil
	case listed && named, w.Balanced && (listed || named):
		return nil, errors.New("class weights are a list, or by name, or balanced, and only one of those")
	case set.Classes() == 0:
		return nil, errors.New("class weights are for classification")
	}
	train, counts := set.Train(), make([]float64, set.Classes())
	for row := range train.Len() {
		counts[train.Label(row)]++
	}
	weights, err := w.each(set.ClassNames(), counts)
	if err != nil {
		return nil, err
	}
	for _, weight := range weights {
		if !(weight >= leastWeight && weight <= mostWeight) {
			return nil, fmt.Errorf("a class's weight must lie between %v and %v, not %v", leastWeight, mostWeight, weight)
		}
	}
	total := 0.0
	for k, weight := range weights {
		total += float64(weight * counts[k]) // not fused, so that every platform stores the same settings
	}
	floats.Scale(float64(train.Len())/total, weights)
	return weights, nil
}

// each returns the weight of each class, given its name and its number of training rows.
func (w ClassWeights) each(names []string, counts []float64) ([]float64, error) {
	if len(w.List) > 0 {
		if len(w.List) != len(names) {
			return nil, fmt.Errorf("there are %d class weights for %d classes", len(w.List), len(names))
		}
		return slices.Clone(w.List), nil
	}
	weights := slices.Repeat([]float64{1}, len(names))
	for _, name := range slices.Sorted(maps.Keys(w.ByName)) {
		k := slices.Index(names, name)
		if k < 0 {
			return nil, fmt.Errorf("there is no class %q to weigh%s", name, fault.Suggest(name, names))
		}
		weights[k] = w.ByName[name]
	}
	if w.Balanced {
		mean := floats.Sum(counts) / float64(floats.Count(func(n float64) bool { return n > 0 }, counts))
		for k, count := range counts {
			if count > 0 {
				weights[k] = mean / count
			}
		}
	}
	return weights, nil
}
