package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

const (
	checkpointName = "step-%09d.msgpack"
	maxCheckpoints = 6
)

func nameOf(step int) string { return fmt.Sprintf(checkpointName, step) }

// Checkpoints returns the steps that have a checkpoint, in rising order.
func (f Folder) Checkpoints() ([]int, error) {
	files, err := os.ReadDir(f.Path(checkpointsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var steps []int
	for _, file := range files {
		var step int
		if _, err := fmt.Sscanf(file.Name(), "step-%d", &step); err == nil && step >= 0 && file.Name() == nameOf(step) {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return steps, nil
}

// Before returns the latest checkpoint at or before a step that can be read, or
// nil if there is none, with the errors of those that were skipped.
func (f Folder) Before(step int) (*Checkpoint, error) {
	steps, skipped := f.Checkpoints()
	for _, at := range slices.Backward(steps) {
		if at > step {
			continue
		}
		c := new(Checkpoint)
		err := f.read(c, checkpointsDir, nameOf(at))
		if err == nil && c.Network.Step != at {
			err = f.damaged(checkpointsDir, nameOf(at))
		}
		if err == nil {
			return c, skipped
		}
		skipped = errors.Join(skipped, err)
	}
	return nil, skipped
}

// WriteCheckpoint adds a checkpoint, and thins out the earlier ones.
func (f Folder) WriteCheckpoint(c Checkpoint) error {
	if err := atomicfile.MakeFolder(f.Path(checkpointsDir)); err != nil {
		return err
	}
	if err := f.stream(c, checkpointsDir, nameOf(c.Network.Step)); err != nil {
		return err
	}
	steps, err := f.Checkpoints()
	for len(steps) > maxCheckpoints {
		drop := leastNeeded(steps)
		steps = slices.DeleteFunc(steps, func(step int) bool { return step == drop })
		_ = atomicfile.Remove(f.Path(checkpointsDir, nameOf(drop))) // if it is held open, a later call removes it
	}
	return err
}

// WriteStart keeps a second copy of the weights of step 0.
func (f Folder) WriteStart(s *Snapshot) error { return f.stream(s, startFile) }

// Start returns that copy.
func (f Folder) Start() (*Snapshot, error) {
	s := new(Snapshot)
	return s, f.read(s, startFile)
}

// leastNeeded picks the checkpoint whose loss leaves the smallest gap for its age,
// so that those kept lie ever closer towards the present. The first and the last
// two always stay.
func leastNeeded(steps []int) int {
	last := len(steps) - 1
	gap := func(i int) float64 { return float64(steps[i+1]-steps[i-1]) / float64(steps[last]-steps[i-1]) }
	best := 1
	for i := 2; i < last-1; i++ {
		if gap(i) < gap(best) {
			best = i
		}
	}
	return steps[best]
}

// Rewind forgets the run's end, and its checkpoints after a step.
func (f Folder) Rewind(step int) error {
	if err := atomicfile.Remove(f.Path(endFile)); err != nil {
		return err
	}
	steps, err := f.Checkpoints()
	for _, at := range slices.Backward(steps) {
		if at > step && err == nil {
			err = atomicfile.Remove(f.Path(checkpointsDir, nameOf(at)))
		}
	}
	return err
}
