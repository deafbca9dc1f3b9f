// Package barcode summarises persistence diagrams in a few numbers.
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
// dimension; the mean and population standard deviation of births and of deaths; the mean
// life; and the entropy of the lives, in nats. All but the number are undefined
// for a dimension without bars.
func Summary(d rips.Diagrams) (values []measures.Value) {
	for dimension, bars := range [][]rips.Bar{d.H0, d.H1} {
		prefix := fmt.Sprintf("h%d_", dimension)
		values = append(values, measures.Value{Key: prefix + "bars", Number: float64(len(bars))})
		for _, v := range statistics(bars) {
			v.Key = prefix + v.Key
			if len(bars) == 0 {
				v.Number = 0
				v.Undefined = fmt.Sprintf("H%d has no bars", dimension)
			}
			values = append(values, v)
		}
	}
	return values
}

func statistics(bars []rips.Bar) []measures.Value {
	var births, deaths, lives []float64
	for _, bar := range bars {
		births = append(births, bar.Birth)
		deaths = append(deaths, bar.Death)
		lives = append(lives, bar.Death-bar.Birth)
	}
	birth, birthSD := stat.PopMeanStdDev(births, nil)
	death, deathSD := stat.PopMeanStdDev(deaths, nil)
	if len(bars) == 1 {
		birthSD, deathSD = 0, 0
	}
	total := floats.Sum(lives)
	for i := range lives {
		lives[i] /= total
	}
	return []measures.Value{
		{Key: "birth_mean", Number: birth}, {Key: "birth_sd", Number: birthSD},
		{Key: "death_mean", Number: death}, {Key: "death_sd", Number: deathSD},
		{Key: "life_mean", Number: total / float64(len(bars))},
		{Key: "entropy", Number: math.Abs(stat.Entropy(lives))}, // never −0
	}
}
