// Package defaults holds the numbers that a zero stands for, where both the library and the flags' help
// need them. The Config's withDefaults fills them in, and a layer, schedule or hook reads its own.
package defaults

// The defaults of a run.
const (
	TestShare      = 0.2
	Batch          = 32
	Scheme         = "pytorch"
	OpenEndedSteps = 1_000_000 // the limit of a run that only a hook can end
)

// TableRate is the learning rate of Adam, which trains a table if nothing else is asked for.
const TableRate = 0.003

// NarrowTableRate returns the rate for a network whose units have at most fanIn inputs. Adam moves each weight by
// about its rate in a step, and a unit with few inputs needs larger weights, so below the default model's 64
// inputs the rate grows as 1/fanIn, up to tenfold.
func NarrowTableRate(fanIn int) float64 { return TableRate * min(max(64/float64(fanIn), 1), 10) }

// TableFloor is the fraction of TableRate to which a cosine falls over the first half of the run. The rate then
// stays constant, as measures of the last iterates would otherwise describe the schedule and not the training.
const TableFloor = 0.1

// TableDecay returns the weight decay that goes with TableRate. A decay of c/rows on the mean loss is
// a Gaussian prior of variance 1/c on each weight, so it guards a small table against overfitting and
// fades on a large one. The cap lets a table of a few dozen rows still be fitted.
func TableDecay(rows int) float64 { return min(5/float64(rows), 0.03) }

// Epochs returns the length of a run that nothing else ends: ⌈shown/rows⌉, kept between 10 and 200.
// Ten epochs are too few steps on small data, so the network is shown at least 14,000 rows. For a
// table it is 20,000, as its default learning rate falls along the way.
func Epochs(rows int, table bool) int {
	shown := 14_000
	if table {
		shown = 20_000
	}
	return min(max(10, (shown+rows-1)/rows), 200)
}

// The defaults of an adversarial start.
const (
	AdversarialRate   = 0.01
	AdversarialBatch  = 128
	AdversarialSteps  = 500_000
	AdversarialZeroed = 0.1
)

// The defaults of the adaptive optimisers, as in PyTorch.
const (
	Beta1        = 0.9
	Beta2        = 0.999
	RMSPropAlpha = 0.99
	Epsilon      = 1e-8
)

// The defaults and constants of Muon, as its authors have them.
const (
	MuonMomentum = 0.95
	MuonSteps    = 5
	MuonEpsilon  = 1e-7
	// A Newton–Schulz step takes each singular value s to A·s + B·s³ + C·s⁵.
	MuonA, MuonB, MuonC = 3.4445, -4.7750, 2.0315
)

// The defaults of layers, schedules and hooks.
const (
	LeakySlope       = 0.01
	EMADecay         = 0.99
	PlateauPatience  = 10
	PlateauThreshold = 1e-4
	StepGamma        = 0.1
	OneCycleRise     = 0.3
	OneCycleStart    = 0.04
	OneCycleFall     = 1e4 // how many times lower than its start a cycle ends
	PlateauChange    = 0.005
	PatienceChecks   = 5
)
