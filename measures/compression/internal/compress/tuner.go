package compress

import (
	"math"
	"slices"
)

// The schedule of fine-tuning. These affect how tight a bound is, but not whether it holds.
const (
	firstCoarseness = 0.5
	valueRate       = 0.035 // in steps of the grid; it falls to a tenth
	stepRate        = 0.01  // for the step's logarithm; it falls to 0
	fullPriceFrom   = 0.15  // the fraction of the steps over which the price rises from 0
	fixingFrom      = 0.5   // the fraction of the steps after which values begin to be fixed

	// mostPenalty caps price times length. Otherwise a long code would outweigh the loss, and every weight would be pruned.
	mostPenalty = 0.5
)

// A tuner trains one grid.
type tuner struct {
	*grid
	shown, slopes []float64 // what the network runs on, and the loss's gradient there
	moments       []moments
	stepMoments   moments
	free          []int // the places of the values that still move
	// What it costs to move a level from 0 to ±1, and each level further.
	first, further float64
	fixing         bool
	unpruned       int // how many were free when fixing began
}

func newTuner(g *grid) *tuner {
	n := len(g.values)
	u := &tuner{grid: g, shown: make([]float64, n), slopes: make([]float64, n), moments: make([]moments, n), free: make([]int, n)}
	for i := range u.free {
		u.free[i] = i
	}
	return u
}

func (u *tuner) rounded(i int) float64 { return u.step * math.RoundToEven(u.values[i]/u.step) }

func (u *tuner) offGrid(i int) float64 { return math.Abs(u.values[i] - u.rounded(i)) }

func (u *tuner) show(progress float64) {
	if progress < fixingFrom {
		for i := range u.values {
			u.shown[i] = u.rounded(i)
		}
		return
	}
	if !u.fixing {
		u.fixing, u.step = true, powerNear(u.step).value()
		u.fix(func(i int) bool { return u.rounded(i) == 0 })
		u.unpruned = len(u.free)
	}
	left := (1 - progress) / (1 - fixingFrom)
	if due := len(u.free) - int(float64(u.unpruned)*left*left); due > 0 {
		distances := make([]float64, len(u.free))
		for k, i := range u.free {
			distances[k] = u.offGrid(i)
		}
		slices.Sort(distances)
		u.fix(func(i int) bool { return u.offGrid(i) <= distances[due-1] })
	}
	copy(u.shown, u.values)
}

func (u *tuner) fix(due func(i int) bool) {
	u.free = slices.DeleteFunc(u.free, func(i int) bool {
		if !due(i) {
			return false
		}
		u.values[i] = u.rounded(i)
		return true
	})
}

// fitCosts fits a distribution with a point mass at 0 and geometric tails to the quantised levels. It sets first and
// further from that, and returns the levels' code length under it, in nats.
func (u *tuner) fitCosts() float64 {
	kept, sum := 0.0, 0.0
	for _, x := range u.shown {
		if size := math.Abs(x); size >= u.step/2 {
			kept, sum = kept+1, sum+max(size/u.step, 1)
		}
	}
	ratio := (sum - 0.9*kept + 1) / (sum + 2) // kept off 0, so that ±2 stays within reach
	zeros, ones := float64(len(u.shown))-kept+0.5, (kept+0.5)*(1-ratio)/2
	all := float64(len(u.shown)) + 1
	u.further = -math.Log(ratio)
	u.first = max(math.Log(zeros/ones), min(u.further, 1))
	return zeros*math.Log(all/zeros) + kept*math.Log(all/ones) + (sum-kept)*u.further
}

// update takes the count-th step of Adam.
func (u *tuner) update(count int, progress, price float64) {
	correction := math.Sqrt(1-math.Pow(squareDecay, float64(count))) / (1 - math.Pow(meanDecay, float64(count)))
	first, further := price*u.first/u.step, price*u.further/u.step
	rate := correction * valueRate * u.step * (1 - 0.9*progress)
	byStep := 0.0
	for _, i := range u.free {
		x, pull := u.values[i], first
		if math.Abs(x) > u.step {
			pull = further
		}
		// A larger step makes the rounding's error larger, and every level smaller.
		byStep += u.slopes[i]*(u.shown[i]-x) - pull*math.Abs(x)
		u.values[i] -= rate * u.moments[i].direction(u.slopes[i]+math.Copysign(pull, x))
	}
	if !u.fixing {
		u.step *= math.Exp(-correction * stepRate * (1 - progress/fixingFrom) * u.stepMoments.direction(byStep))
	}
}

const meanDecay, squareDecay = 0.9, 0.99

// moments are Adam's, of one gradient.
type moments struct{ mean, square float64 }

func (m *moments) direction(gradient float64) float64 {
	m.mean += (1 - meanDecay) * (gradient - m.mean)
	m.square += (1 - squareDecay) * (gradient*gradient - m.square)
	return m.mean / (math.Sqrt(m.square) + 1e-20)
}
