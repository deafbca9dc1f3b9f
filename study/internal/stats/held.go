package stats

import (
	"errors"
	"math"
	"slices"
)

// A Held is Kendall's τ-b over the pairs of runs that share a level.
type Held struct {
	Tau      float64
	Interval Interval // from the jackknife over runs; all of [−1, 1] if too few pairs differ
	P        float64  // two-sided; normal approximation with the exact null variance and a continuity correction
}

// HoldFixed returns τ-b over the pairs of runs that have the same level of f. The error is ErrDecided if x is constant
// within every level.
func HoldFixed(x, y []float64, f Factor) (Held, error) {
	var total pairs
	var own []pairs
	variance, groups := 0.0, f.shared()
	if err := checkVariedWithin(x, y, groups); err != nil {
		return Held{}, err
	}
	for _, runs := range groups {
		r := newRanking(Pick(x, runs), Pick(y, runs))
		total = total.plus(r.count(ones(len(runs))))
		variance = variance + r.nullVariance()
		own = append(own, r.byRun()...)
	}
	tau, _ := total.tau()
	held := Held{tau, Interval{-1, 1}, normalP(max(math.Abs(float64(total.score))-1, 0) / math.Sqrt(variance))}
	if perfect, ok := total.perfectOrder(1); ok {
		held.Interval = perfect
		return held, nil
	}
	without := make([]float64, len(own))
	for i, p := range own {
		var ok bool
		if without[i], ok = total.plus(pairs{-p.all, -p.score, -p.xTies, -p.yTies, 0}).tau(); !ok {
			return held, nil
		}
	}
	if freedom := len(own) - len(groups); freedom >= fewestResampled-1 {
		wide := studentInterval(tau, jackknife(without), freedom)
		held.Interval = Interval{max(wide[0], -1), min(wide[1], 1)}
	}
	return held, nil
}

// Slices summarises the slices in which only one hyperparameter varies.
type Slices struct {
	Tau           float64 // the mean τ-b, if Used is not 0
	Used, LeftOut int
}

// A Granulation is the granulated Kendall coefficient Ψ (Jiang 2020).
type Granulation struct {
	Psi    float64  // the mean of Tau over the hyperparameters that have one
	StdErr float64  // from the jackknife over seeds; NaN if the seeds do not allow it
	By     []Slices // for each hyperparameter
}

// Granulate returns Ψ: for each hyperparameter the mean τ over the slices in which only it varies, and then the mean
// over hyperparameters. All runs of a slice have the same seed. By is filled in even with an error.
func Granulate(x, y []float64, hyper []Factor, seeds Factor) (Granulation, error) {
	seeds = Cross(len(x), seeds)
	g := Granulation{StdErr: math.NaN(), By: make([]Slices, len(hyper))}
	bySeed := map[int][]Slices{} // Tau is a sum, here and in g.By until the end
	for h, f := range hyper {
		for _, runs := range Cross(len(x), append(others(hyper, h), seeds)...).Groups() {
			tau, ok := countPairs(x, y, runs).tau()
			if !ok || IsConstant(Pick(f, runs)) {
				g.By[h].LeftOut++
				continue
			}
			seed := seeds[runs[0]]
			if bySeed[seed] == nil {
				bySeed[seed] = make([]Slices, len(hyper))
			}
			for _, s := range []*Slices{&g.By[h], &bySeed[seed][h]} {
				s.Tau, s.Used = s.Tau+tau, s.Used+1
			}
		}
	}
	if len(bySeed) == 0 {
		return g, errors.New("no runs of one seed that differ in one hyperparameter alone have a τ")
	}
	g.Psi = psiWithout(g.By, make([]Slices, len(hyper)))
	var without []float64
	for seed := range len(x) {
		if part, ok := bySeed[seed]; ok {
			without = append(without, psiWithout(g.By, part))
		}
	}
	if !slices.ContainsFunc(without, math.IsNaN) {
		g.StdErr = jackknife(without)
	}
	for h, s := range g.By {
		g.By[h].Tau /= float64(max(s.Used, 1))
	}
	return g, nil
}

// psiWithout returns Ψ from the sums of τ minus one seed's part of them. It is NaN if that leaves a hyperparameter
// with no slices.
func psiWithout(sums, part []Slices) float64 {
	var means []float64
	for h, s := range sums {
		if s.Used > 0 {
			if s.Used == part[h].Used {
				return math.NaN()
			}
			means = append(means, (s.Tau-part[h].Tau)/float64(s.Used-part[h].Used))
		}
	}
	return Mean(means)
}

func others(hyper []Factor, h int) []Factor { return slices.Concat(hyper[:h], hyper[h+1:]) }

// InformationScore returns the least of I(sign Δy; sign Δx | S)/H(sign Δy | S) over the sets
// S of at most two hyperparameters, and that set (Jiang 2020). Pairs are ordered and share
// their values of S, and a tie is a third sign. A set that leaves Δy no entropy is skipped.
func InformationScore(x, y []float64, hyper []Factor) (score float64, given []int, err error) {
	if err := checkVaried(x, y); err != nil {
		return 0, nil, err
	}
	sets := [][]int{{}}
	for h := range hyper {
		sets = append(sets, []int{h})
	}
	for h := range hyper {
		for g := range h {
			sets = append(sets, []int{g, h})
		}
	}
	score = math.Inf(1)
	for _, set := range sets {
		var information, entropy float64
		for _, runs := range Cross(len(x), Pick(hyper, set)...).shared() {
			i, h := countPairs(x, y, runs).information()
			information, entropy = information+i, entropy+h
		}
		if entropy > 0 && information/entropy < score {
			score, given = information/entropy, set
		}
	}
	return score, given, nil
}

// information returns I(sign Δy; sign Δx) and H(sign Δy), each times the number of pairs.
func (p pairs) information() (information, entropy float64) {
	// Each class of pairs but a tie is two cells of the table, one for each order of the pair.
	part := func(count int64, cells float64) float64 {
		if count == 0 {
			return 0
		}
		return -float64(count) * math.Log(float64(count)/cells/float64(p.all))
	}
	untied := p.all - p.xTies - p.yTies + p.doubleTies
	xEntropy := part(p.all-p.xTies, 2) + part(p.xTies, 1)
	entropy = part(p.all-p.yTies, 2) + part(p.yTies, 1)
	joint := part((untied+p.score)/2, 2) + part((untied-p.score)/2, 2) +
		part(p.xTies-p.doubleTies, 2) + part(p.yTies-p.doubleTies, 2) + part(p.doubleTies, 1)
	return max(0, xEntropy+entropy-joint), entropy // rounding may pass 0
}
