package sweep

import (
	"cmp"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/window"
	"github.com/gengap/gengap/internal/trainer"
	"github.com/gengap/gengap/measures"
)

// Disk is an upper estimate of the disk space that runs take, in bytes.
type Disk struct {
	Kept    int64 // by all of them, permanently
	Scratch int64 // by the largest, while its windows do not fit in memory
}

// For returns the space that is needed with a number of parallel jobs.
func (d Disk) For(jobs int) int64 { return d.Kept + int64(jobs)*d.Scratch }

// The sizes of what a run's folder holds.
const (
	checkpoints     = 6
	keptIterates    = 1000
	bytesForLoss    = 5
	bytesForValue   = 200
	bytesForTheRest = 32 << 10
)

// windows returns the bytes of the iterates if some may spill to disk, and the most iterates in a window.
func (t *trial) windows() (spilt int64, longest int) {
	sizes := map[measures.Window]int{} // measures share a window's iterates
	for _, wanted := range t.wants {
		for _, w := range wanted.Windows {
			kind := measures.Window{Metric: cmp.Or(w.Metric, measures.Euclidean)}
			if kind.Metric != measures.Euclidean {
				kind.Rows = measures.Count(cmp.Or(w.Rows, measures.DefaultRows).Of(t.config.Data.Train().Len()))
			}
			sizes[kind] = max(sizes[kind], w.Size)
			longest = max(longest, w.Size)
		}
	}
	var distances int64 // which stay in memory
	for kind, size := range sizes {
		width := cmp.Or(int(kind.Rows), t.setup.Params)
		spilt += 4 * int64(size) * int64(width)
		distances += window.Workspace(size, width)
	}
	if spilt+distances <= t.setup.Memory {
		return 0, longest
	}
	return spilt, longest
}

func (d *Disk) add(t *trial, need Need) {
	spilt, longest := t.windows()
	d.Scratch = max(d.Scratch, spilt)
	if need == Measure {
		return
	}
	weights, copies := 4*int64(t.setup.Params), int64(trainer.Options{Optimizer: t.config.Optimizer, Groups: t.config.Groups, Average: t.config.Average}.StateCopies())
	if len(t.settings.Stoppers()) > 0 {
		copies++ // the best weights so far
	}
	if start := t.config.Init; start.File != "" || start.Adversarial != nil {
		d.Kept += weights // their second copy
	}
	d.Kept += (checkpoints*copies+1)*weights + t.logBytes() + t.detailBytes() + t.encoderBytes() + bytesForTheRest
	if t.config.KeepTrajectory {
		d.Kept += weights * int64(min(cmp.Or(longest, keptIterates), t.steps()+1))
	}
}

// The sizes of details, which docs/run-folder.md bounds.
const (
	worstRows, worstSide = 2 * 12, 40
	bytesForPredictions  = 28 << 10
	bytesForMeasure      = 4 << 10
	bytesForWindow       = 16 << 10
)

// bytesForKey is for the measures whose details are larger, or grow with the layers.
var bytesForKey = map[string]int{"activation_regions": measures.MaxDetailBytes, "activation_ph": 1 << 10, "neural_persistence": 2 << 10, "power_law": 2 << 10}

func (t *trial) detailBytes() int64 {
	size := bytesForPredictions
	if shape := t.config.Data.Shape(); len(shape) == 3 {
		size += worstRows * shape[0] * min(shape[1], worstSide) * min(shape[2], worstSide)
	}
	for _, w := range t.wants {
		size += min(measures.MaxDetailBytes, bytesForMeasure+len(w.Windows)*bytesForWindow+len(w.Keys)*bytesForKey[w.origin()])
	}
	return int64(size)
}

func (t *trial) encoderBytes() int64 {
	text, _ := t.config.Data.Encoder().MarshalJSON() // its numbers are finite
	return int64(len(text))
}

func (t *trial) logBytes() int64 {
	steps := t.steps()
	perEpoch := (t.config.Data.Train().Len() + t.config.Batch - 1) / t.config.Batch
	times := func(when hooks.Schedule) int {
		if every := cmp.Or(when.Steps, when.Epochs*perEpoch); every > 0 {
			return 1 + steps/every
		}
		return 1
	}
	values := len(ownKeys) * times(t.config.Evaluate)
	for _, w := range t.wants {
		values += len(w.Keys) * times(w.when)
	}
	for _, plan := range t.stopperPlans() {
		values += 2 * times(plan.When)
	}
	return bytesForLoss*int64(steps) + bytesForValue*int64(values)
}
