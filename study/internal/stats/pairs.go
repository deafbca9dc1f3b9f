package stats

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// pairs counts the unordered pairs of runs by how x and y differ.
type pairs struct {
	all        int64
	score      int64 // concordant minus discordant
	xTies      int64 // those tied in both included
	yTies      int64
	doubleTies int64
}

func (p pairs) plus(q pairs) pairs {
	return pairs{p.all + q.all, p.score + q.score, p.xTies + q.xTies, p.yTies + q.yTies, p.doubleTies + q.doubleTies}
}

// tau returns Kendall's τ-b = score/√((all − xTies)(all − yTies)), and false if x or y is tied in every pair.
func (p pairs) tau() (float64, bool) {
	untied := float64(p.all-p.xTies) * float64(p.all-p.yTies)
	return float64(p.score) / math.Sqrt(untied), untied > 0
}

func pairsAmong(n int) int64 { return int64(n) * int64(n-1) / 2 }

// fewRuns is the most runs whose pairs are quicker to visit than to count by sorting.
const fewRuns = 24

// countPairs counts the pairs among some of the runs.
func countPairs(x, y []float64, runs []int) (p pairs) {
	if len(runs) > fewRuns {
		return newRanking(Pick(x, runs), Pick(y, runs)).count(ones(len(runs)))
	}
	p.all = pairsAmong(len(runs))
	for k, i := range runs {
		for _, j := range runs[:k] {
			dx, dy := int64(cmp.Compare(x[i], x[j])), int64(cmp.Compare(y[i], y[j]))
			p.score += dx * dy
			p.xTies += 1 - dx*dx
			p.yTies += 1 - dy*dy
			p.doubleTies += (1 - dx*dx) * (1 - dy*dy)
		}
	}
	return p
}

// A ranking has the runs sorted once, so that pairs can be counted in O(n log n) for any resample.
// Its methods know a run by its place in that order.
type ranking struct {
	x, y   Factor // the places among the distinct values; sorted by x, and then by y
	both   Factor // the places among the distinct points
	origin []int  // where each run was in the input

	// Of the latest count: the runs that were there, and how many at each level.
	present           []int
	xSizes, bothSizes []int
	seen              tally // by y
}

func newRanking(x, y []float64) *ranking {
	xs, xLevels := levelsOf(x)
	ys, yLevels := levelsOf(y)
	order, n := xs.sorted(ys.sorted(Upto(len(x)))), len(x)
	r := &ranking{
		x: Pick(xs, order), y: Pick(ys, order), both: make(Factor, n), origin: order, present: make([]int, n),
		xSizes: make([]int, xLevels), bothSizes: make([]int, n), seen: newTally(yLevels),
	}
	for i := 1; i < n; i++ {
		r.both[i] = r.both[i-1]
		if r.x[i] != r.x[i-1] || r.y[i] != r.y[i-1] {
			r.both[i]++
		}
	}
	return r
}

// count counts the pairs when run i is there counts[i] times.
func (r *ranking) count(counts []int) (p pairs) {
	present, used := r.present[:len(counts)], 0
	for i, c := range counts {
		present[used] = i
		used += min(c, 1) // a branch here would be mispredicted for a third of a resample
	}
	r.present = present[:used]
	r.seen.reset()
	clear(r.xSizes)
	clear(r.bothSizes)
	var discordant int64
	total := 0
	for _, i := range r.present {
		// An earlier run with a larger y has a smaller x, as ties in x are sorted by y.
		c := counts[i]
		discordant += int64(c) * int64(r.seen.add(r.y[i], c))
		r.xSizes[r.x[i]] += c
		r.bothSizes[r.both[i]] += c
		total += c
	}
	p = pairs{all: pairsAmong(total), xTies: tiesIn(r.xSizes), yTies: tiesIn(r.seen.at), doubleTies: tiesIn(r.bothSizes)}
	p.score = p.all - p.xTies - p.yTies + p.doubleTies - 2*discordant
	return p
}

func tiesIn(sizes []int) (ties int64) {
	for _, size := range sizes {
		ties += int64(size) * int64(size-1)
	}
	return ties / 2
}

// byRun counts, for each run, the pairs that it is in. It leaves doubleTies at 0.
func (r *ranking) byRun() []pairs {
	own := make([]pairs, len(r.x))
	backward := Upto(len(r.x))
	slices.Reverse(backward)
	for pass, order := range [][]int{Upto(len(r.x)), backward} {
		r.seen.reset()
		for from, to := range stretches(order, r.x) {
			for _, i := range order[from:to] {
				above := r.seen.add(r.y[i], 0)
				below := from - above - r.seen.at[r.y[i]]
				own[i].score += int64((1 - 2*pass) * (below - above))
				own[i].xTies = int64(to - from - 1)
			}
			for _, i := range order[from:to] {
				r.seen.add(r.y[i], 1)
			}
		}
	}
	for i := range own {
		own[i].all, own[i].yTies = int64(len(own)-1), int64(r.seen.at[r.y[i]]-1)
	}
	return own
}

// nullVariance returns the variance of the score over all permutations of y, by Kendall's formula with ties:
//
//	(n₂ − x₂)(n₂ − y₂)/(2n₂) + (n₃ − x₃)(n₃ − y₃)/(9n₃)
//
// Here n₂ = n(n − 1) and n₃ = n(n − 1)(n − 2). x₂, x₃, y₂ and y₃ are the same products, summed over the groups of tied
// values.
func (r *ranking) nullVariance() float64 {
	moments := func(f Factor, levels int) (second, third float64) {
		sizes := make([]float64, levels)
		for _, level := range f {
			sizes[level]++
		}
		for _, t := range sizes {
			second, third = second+t*(t-1), third+t*(t-1)*(t-2)
		}
		return second, third
	}
	n := float64(len(r.x))
	n2, n3 := n*(n-1), n*(n-1)*(n-2)
	x2, x3 := moments(r.x, len(r.xSizes))
	y2, y3 := moments(r.y, len(r.seen.at))
	variance := (n2 - x2) * (n2 - y2) / (2 * n2)
	if n > 2 {
		variance += (n3 - x3) * (n3 - y3) / (9 * n3)
	}
	return variance
}

// A tally counts runs by level. Its sums are a complete binary tree, whose root is node 1 and
// whose last half is the leaves. Every walk has the same length, which processors predict.
type tally struct {
	at   []int
	tree []int
}

func newTally(levels int) tally {
	leaves := 2 << bits.Len(uint(max(levels-1, 0))/2)
	tree := make([]int, 2*leaves)
	return tally{tree[leaves : leaves+levels], tree}
}

func (t tally) reset() { clear(t.tree) }

// add adds runs at a level, and returns how many there are at higher ones.
func (t tally) add(level, count int) (above int) {
	for node := len(t.tree)/2 + level; node > 1; node >>= 1 {
		above += t.tree[node|1] & (node&1 - 1) // the right sibling of a left child
		t.tree[node] += count
	}
	return above
}
