// Package barcode sums up persistence diagrams in a few numbers.
package barcode

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/numeric/homology/rips"
	"github.com/gengap/gengap/measures"
)

// Summary returns, under keys such as h1_death_mean, the number of bars in each
// dimension; the mean and population deviation of births and of deaths; the mean
// life; and the entropy of the lives, in nats. All but the number are undefined
// for a dimension without bars.
func Summary(d rips.Diagrams) (values []measures.Value) {
	for dimension, bars := range [][]rips.Bar{d.H0, d.H1} {
		prefix := fmt.Sprintf("h%d_", dimension)
		values = append(values, measures.Value{Key: prefix + "bars", Number: float64(len(bars))})
		for _, v := range statistics(bars) {
			if v.Key = prefix + v.Key; len(bars) == 0 {
				v.Number, v.Undefined = 0, fmt.Sprintf("H%d has no bars", dimension)
			}
			values = append(values, v)
		}
	}
	return values
}

func statistics(bars []rips.Bar) []measures.Value {
	var births, deaths, lives []float64
	for _, bar := range bars {
		births, deaths, lives = append(births, bar.Birth), append(deaths, bar.Death), append(lives, bar.Death-bar.Birth)
	}
	birth, birthDeviation := stat.PopMeanStdDev(births, nil)
	death, deathDeviation := stat.PopMeanStdDev(deaths, nil)
	if len(bars) == 1 {
		birthDeviation, deathDeviation = 0, 0
	}
	total := floats.Sum(lives)
	for i := range lives {
		lives[i] /= total
	}
	return []measures.Value{
		{Key: "birth_mean", Number: birth}, {Key: "birth_sd", Number: birthDeviation},
		{Key: "death_mean", Number: death}, {Key: "death_sd", Number: deathDeviation},
		{Key: "life_mean", Number: total / float64(len(bars))},
		{Key: "entropy", Number: math.Abs(stat.Entropy(lives))}, // never −0
	}
}
