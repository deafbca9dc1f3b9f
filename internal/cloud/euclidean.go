package cloud

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/internal/parallel/progress"
	"github.com/gengap/gengap/internal/run/window"
)

// Points are read a chunk of columns at a time, and a task is a strip of points
// that stays in the cache while all others pass.
const (
	chunkWidth = 1024
	stripWidth = 32
)

// direct sums squared differences in float64, which is right to rounding wherever
// the points lie.
func (f *File) direct(ctx context.Context, threads int) (*mat.SymDense, error) {
	n, cols := f.Dims()
	upper, buffer := make([]float64, n*n), make([]float64, n*min(cols, chunkWidth))
	for from := 0; from < cols; from += chunkWidth {
		width := min(chunkWidth, cols-from)
		chunk := mat.NewDense(n, width, buffer[:n*width])
		if err := f.read(chunk, 0, from); err != nil {
			return nil, f.blame(err)
		}
		err := parallel.For(ctx, threads, (n+stripWidth-1)/stripWidth, func(_, strip int) {
			top := strip * stripWidth
			for j := top + 1; j < n; j++ {
				for i := top; i < min(top+stripWidth, j); i++ {
					upper[i*n+j] = math.Hypot(upper[i*n+j], distance(chunk.RawRowView(i), chunk.RawRowView(j)))
				}
			}
		})
		if err != nil {
			return nil, err
		}
		progress.Report(ctx, from+width, cols)
	}
	for at, d := range upper {
		if math.IsInf(d, 1) {
			return nil, f.blame(fmt.Errorf("the distance between points %d and %d is too large for float64", at/n+1, at%n+1))
		}
	}
	return mat.NewSymDense(n, upper), nil
}

// distance returns ‖a − b‖₂, also where the squares would overflow or underflow.
func distance(a, b []float64) float64 {
	if sum := squaredDistance(a, b); sum > 1e-280 && sum < 1e280 {
		return math.Sqrt(sum)
	}
	largest := floats.Distance(a, b, math.Inf(1))
	if largest == 0 || math.IsInf(largest, 1) {
		return largest
	}
	scaled := floats.SubTo(make([]float64, len(a)), a, b)
	for k := range scaled {
		scaled[k] /= largest
	}
	return largest * math.Sqrt(squaredDistance(scaled, make([]float64, len(a))))
}

func squaredDistance(a, b []float64) float64 {
	var s0, s1, s2, s3 float64 // four sums do not wait for each other
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
	}
	for k := range a {
		s0 += (a[k] - b[k]) * (a[k] - b[k])
	}
	return s0 + s1 + s2 + s3
}

const (
	mostDirectWork = 1e10 // pairs × coordinates: some seconds
	memoryBudget   = 2e9  // bytes of points, beyond which they spill to a file
	blockNumbers   = 1 << 23
)

// suitsWindow reports whether the file is a large float32 array, such as an exported trajectory, for which
// throughWindow is much faster than direct.
func (f *File) suitsWindow() bool {
	a, ok := f.matrix.(*array)
	return ok && a.Kind == 'f' && a.Size == 4 && float64(a.rows)*float64(a.rows)/2*float64(a.cols) > mostDirectWork
}

// throughWindow computes the distances as a run does for a window of iterates, from a float32 Gram matrix.
func (f *File) throughWindow(ctx context.Context, threads int) (_ *mat.SymDense, err error) {
	n, cols := f.Dims()
	ring := window.NewRing(cols, n, threads)
	if 4*float64(n)*float64(cols) > memoryBudget {
		var dir string
		if dir, err = os.MkdirTemp("", "gengap"); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		if ring, err = window.NewFileRing(filepath.Join(dir, "points"), cols, n); err != nil {
			return nil, err
		}
	}
	defer func() { err = errors.Join(err, ring.Close()) }()
	if err := f.fill(ctx, ring); err != nil {
		return nil, err
	}
	return window.Euclidean(ctx, ring, 0, n-1, threads)
}

func (f *File) fill(ctx context.Context, ring *window.Ring) error {
	n, cols := f.Dims()
	height := min(max(blockNumbers/cols, 1), n)
	buffer, point := make([]float64, height*cols), make([]float32, cols)
	for top := 0; top < n && ctx.Err() == nil; top += height {
		rows := min(height, n-top)
		block := mat.NewDense(rows, cols, buffer[:rows*cols])
		if err := f.read(block, top, 0); err != nil {
			return f.blame(err)
		}
		for i := range rows {
			for j, x := range block.RawRowView(i) {
				point[j] = float32(x)
			}
			if err := ring.Put(top+i, point); err != nil {
				return err
			}
		}
		progress.Report(ctx, top+rows, n)
	}
	return ctx.Err()
}
