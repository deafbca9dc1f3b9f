package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
)

// An import's past is what its user kept of the training: θ₀, and a series of checkpoints.
// The series stands in for the trajectory. It ends with the imported weights, and its iterates are numbered from 0.

// An importedPast is such a past, as read from its files.
type importedPast struct {
	network *network.Network
	final   weightfile.Matched
	start   network.Values // empty if none was given
	files   []string       // the checkpoints before the final weights
	hashes  []string       // of each of those
	notes   []string
}

// readPast checks the files of the past against the final weights. Of the checkpoints it holds one at a time.
func (o Origin) readPast(ctx context.Context, n *network.Network, final weightfile.Matched) (*importedPast, error) {
	p := &importedPast{network: n, final: final}
	if o.Init != "" {
		start, err := final.Naming.Read(o.Init, n)
		if err != nil {
			return nil, err
		}
		if slices.Equal(start.Values.Weights, final.Values.Weights) {
			return nil, fault.Inputf("%s holds the final weights, so it is no start; %s", o.Init, aliasAdvice)
		}
		p.start = start.Values
		p.notes = append(start.Notes, fmt.Sprintf("θ₀ is that of %s. No bound takes it as a prior, since nothing shows that it was chosen without the data.", filepath.Base(o.Init)))
	}
	if len(o.Checkpoints) == 0 {
		return p, nil
	}
	finalHash := hashOf(n, final.Values)
	for _, file := range o.Checkpoints {
		checkpoint, err := final.Naming.Read(file, n)
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p.hashes = append(p.hashes, hashOf(n, checkpoint.Values))
	}
	end, ending := slices.Index(p.hashes, finalHash), "which has the imported weights"
	switch {
	case end == 0:
		return nil, fault.Inputf("%s, the first checkpoint, holds the final weights, so no trajectory leads to them; %s", o.Checkpoints[0], aliasAdvice)
	case end < 0:
		end, ending = len(p.hashes), "and then the imported weights"
	case end < len(p.hashes)-1:
		ending += "; those after it are left out"
	}
	p.files, p.hashes = o.Checkpoints[:end], p.hashes[:end]
	p.notes = append(p.notes, fmt.Sprintf("The trajectory has %d checkpoints, numbered from 0: %s to %s, %s. Its measures are of these points, not of every step.",
		p.count(), filepath.Base(p.files[0]), filepath.Base(o.Checkpoints[min(end, len(o.Checkpoints)-1)]), ending))
	return p, nil
}

const aliasAdvice = "a state_dict shares its module's tensors, so it must be saved or copied before training goes on"

// count returns the number of iterates.
func (p *importedPast) count() int {
	if len(p.files) == 0 {
		return 0
	}
	return len(p.files) + 1
}

// iterate reads one again.
func (p *importedPast) iterate(i int) (network.Values, error) {
	if i == len(p.files) {
		return p.final.Values, nil
	}
	checkpoint, err := p.final.Naming.Read(p.files[i], p.network)
	if err == nil && hashOf(p.network, checkpoint.Values) != p.hashes[i] {
		err = fault.Inputf("%s has changed since it was imported", p.files[i])
	}
	return checkpoint.Values, err
}

// describeIn sets what a header says of the past.
func (p *importedPast) describeIn(i *store.Imported) {
	if p.start.Weights != nil {
		i.StartHash = hashOf(p.network, p.start)
	}
	if p.count() > 0 {
		i.CheckpointsHash = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, p.hashes)))
	}
}

// giveTo makes it a run's past. A run with a folder gets the iterates from there, once it is saved.
func (p *importedPast) giveTo(past *replay.Past) {
	past.Initial.Values = p.start
	past.Kept = keptCheckpoints(p.count(), nil)
	if past.Folder == "" {
		past.Series = p.iterate
	}
}

func keptCheckpoints(count int, sums []uint32) store.Trajectory {
	return store.Trajectory{Count: count, Last: max(count-1, 0), Sums: sums}
}

// save copies it to the run's folder, so that the run no longer needs the files.
func (p *importedPast) save(past *replay.Past) (err error) {
	if p.start.Weights != nil {
		err = past.Folder.WriteStart(store.NewSnapshot(p.network, 0, p.start))
	}
	if err != nil || p.count() == 0 {
		return err
	}
	past.Kept.Sums, err = past.Folder.WriteTrajectory(p.network, p.count(), func(put func(network.Values) error) error {
		for i := range p.count() {
			v, err := p.iterate(i)
			if err == nil {
				err = put(v)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// loadImportedPast reads what a stored import has of its past.
func loadImportedPast(stored *store.Run, past *replay.Past) error {
	past.Kept = keptCheckpoints(len(stored.End.CheckpointSums), stored.End.CheckpointSums)
	if stored.Imported.StartHash == "" {
		return nil
	}
	start, err := past.Folder.Start()
	if err != nil {
		return fault.Inputf("the run has lost its starting weights (%w); import it again", err)
	}
	past.Initial.Values, err = start.Values(past.Training.Network)
	return err
}
