package store

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/atomicfile"
	"github.com/gengap/gengap/internal/format/npy"
	"github.com/gengap/gengap/internal/network"
)

// A kept trajectory is two matrices with a row for each iterate.
const (
	weightsFile    = "trajectory.npy"
	statisticsFile = "trajectory-statistics.npy"
)

// A Trajectory is the Count iterates up to step Last that a folder keeps.
type Trajectory struct {
	Count, Last int
	Sums        []uint32 // as in End.TrajectorySums
}

// Holds reports whether it has every step from first to last.
func (t Trajectory) Holds(first, last int) bool {
	return t.Count > 0 && first > t.Last-t.Count && last <= t.Last
}

func sumOf(weights, statistics []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(weights), crc32.IEEETable, statistics)
}

func (h Header) keepsTrajectory() bool {
	running, _ := h.Running.(map[string]any)
	return running["keep_trajectory"] == true || h.Imported != nil && h.Imported.CheckpointsHash != ""
}

// Keeps reports whether a name is that of the run's trajectory, which it has or will have. Of
// a run's files, only those are named as another command's output may be.
func (f Folder) Keeps(name string) bool {
	if name != weightsFile && name != statisticsFile {
		return false
	}
	h, _ := f.Header() // there may be no run
	end, _ := f.End()
	return h.keepsTrajectory() || end != nil && end.Trajectory > 0
}

func (f Folder) checkTrajectoryFree() error {
	for _, name := range []string{weightsFile, statisticsFile} {
		if exists(f.Path(name)) {
			return fault.Inputf("%s is not this run's, and keeping the trajectory would overwrite it; move it, or choose another folder", f.Path(name))
		}
	}
	return nil
}

// startsWith reports whether a file starts with some bytes.
func (f Folder) startsWith(name string, want []byte) bool {
	file, err := os.Open(f.Path(name))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it is only read
	got := make([]byte, len(want))
	_, err = io.ReadFull(file, got)
	return err == nil && slices.Equal(got, want)
}

// WriteTrajectory keeps the count iterates that walk passes to put, oldest first, and returns their checksums.
func (f Folder) WriteTrajectory(n *network.Network, count int, walk func(put func(network.Values) error) error) (sums []uint32, err error) {
	// A kill, or damage to the run's end, can leave an earlier attempt, whose statistics appeared first.
	earlier := f.startsWith(statisticsFile, npy.Header(count, n.Statistics.Size())) &&
		(!exists(f.Path(weightsFile)) || f.startsWith(weightsFile, npy.Header(count, n.Params.Size())))
	if err := f.checkTrajectoryFree(); err != nil && !earlier {
		return nil, err
	}
	matrix := func(name string, layout network.Layout, rows func(w io.Writer) error) error {
		return atomicfile.Write(f.Path(name), func(w io.Writer) error {
			if _, err := w.Write(npy.Header(count, layout.Size())); err != nil {
				return err
			}
			return rows(w)
		})
	}
	err = matrix(weightsFile, n.Params, func(toWeights io.Writer) error {
		return matrix(statisticsFile, n.Statistics, func(toStatistics io.Writer) error {
			return walk(func(v network.Values) error {
				weights, statistics := npy.Bytes(n.Params.ToTorch(v.Weights)), npy.Bytes(n.Statistics.ToTorch(v.Statistics))
				sums = append(sums, sumOf(weights, statistics))
				_, err := toWeights.Write(weights)
				_, err2 := toStatistics.Write(statistics)
				return cmp.Or(err, err2)
			})
		})
	})
	return sums, err
}

// Iterate returns a step of the kept trajectory.
func (f Folder) Iterate(n *network.Network, t Trajectory, step int) (network.Values, error) {
	i := step - (t.Last - t.Count + 1)
	row := func(name string, layout network.Layout) ([]byte, error) {
		file, err := os.Open(f.Path(name))
		if err != nil {
			return nil, err
		}
		bytes := make([]byte, 4*layout.Size())
		_, err = file.ReadAt(bytes, int64(len(npy.Header(t.Count, layout.Size())))+int64(i)*int64(len(bytes)))
		if errors.Is(err, io.EOF) {
			err = f.damaged(name)
		}
		return bytes, cmp.Or(err, file.Close())
	}
	weights, err := row(weightsFile, n.Params)
	statistics, err2 := row(statisticsFile, n.Statistics)
	if err = cmp.Or(err, err2); err == nil && t.Sums[i] != sumOf(weights, statistics) {
		err = f.damaged(weightsFile)
	}
	if err != nil {
		return network.Values{}, err
	}
	return network.Values{Weights: n.Params.FromTorch(npy.Floats(weights)), Statistics: n.Statistics.FromTorch(npy.Floats(statistics))}, nil
}
