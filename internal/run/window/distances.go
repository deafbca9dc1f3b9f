package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/parallel/progress"
)

// ErrNotFinite is matched by the error for a vector that holds NaN or an infinity.
var ErrNotFinite = errors.New("not finite")

func notFinite(step, other int) error {
	return fmt.Errorf("the distance between steps %d and %d is %w", step, other, ErrNotFinite)
}

// Distances are summed over chunks of columns, so that only one chunk of the
// window need be in memory. Within a chunk, a task is a strip of the result's
// columns. Neither depends on the threads, and so the bits do not.
const (
	chunkWidth = 2048
	stripWidth = 64
)

func strips(points int) int { return (points + stripWidth - 1) / stripWidth }

// Workspace returns an upper bound on the bytes that Euclidean or MeanAbsolute
// needs beside the ring for size vectors, the result included.
func Workspace(size, width int) int64 {
	const (
		perPoint  = 1 << 10 // lists of steps, and the like
		perWorker = 3 << 20 // a tile, a strip and a multiplier in each precision, and the audit's scratch
	)
	n := int64(size)
	matrices := 2 * 8 * n * n                             // the result, and a Gram matrix
	chunks := (4 + 4 + 8) * n * int64(panelStride(width)) // as read, and a panel in each precision
	return matrices + chunks + perPoint*n + perWorker*int64(strips(size))
}

// A scan reads some steps of a ring, chunk by chunk.
type scan struct {
	ring    *Ring
	threads int
	buffer  []float32 // room for a chunk of every step; unused by a ring in memory
	steps   []int     // every step of the window, in order
}

func newScan(r *Ring, first, last, threads int) (*scan, error) {
	if err := r.checkHolds(first, last); err != nil {
		return nil, err
	}
	if r.width < 1 {
		return nil, errors.New("the window's vectors are empty")
	}
	s := &scan{ring: r, steps: make([]int, last-first+1)}
	s.threads = min(max(threads, 1), strips(len(s.steps)))
	for i := range s.steps {
		s.steps[i] = first + i
	}
	if r.file != nil {
		s.buffer = make([]float32, len(s.steps)*min(r.width, chunkWidth))
	}
	return s, nil
}

// chunks calls visit for each chunk, with that part of each step's vector.
func (s *scan) chunks(ctx context.Context, steps []int, visit func(chunk [][]float32) error) error {
	chunk, failures := make([][]float32, len(steps)), make([]error, len(steps))
	for from := 0; from < s.ring.width; from += chunkWidth {
		width := min(chunkWidth, s.ring.width-from)
		err := parallel.For(ctx, s.threads, len(steps), func(_, i int) {
			if s.buffer == nil {
				chunk[i] = s.ring.slots[s.ring.slot(steps[i])][from:][:width]
				return
			}
			chunk[i] = s.buffer[i*width:][:width]
			failures[i] = s.ring.read(steps[i], from, chunk[i])
		})
		if err = cmp.Or(err, cmp.Or(failures...)); err != nil {
			return err
		}
		if err := visit(chunk); err != nil {
			return err
		}
		progress.Report(ctx, from+width, s.ring.width)
	}
	return nil
}

// eachStrip calls do in parallel for columns from … to−1 of an upper triangle,
// the tallest strips first.
func (s *scan) eachStrip(ctx context.Context, points int, do func(worker, from, to int)) error {
	return parallel.For(ctx, s.threads, strips(points), func(worker, i int) {
		to := points - i*stripWidth
		do(worker, max(0, to-stripWidth), to)
	})
}
