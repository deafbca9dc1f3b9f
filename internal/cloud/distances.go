package cloud

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// The tolerances for rounding errors in a matrix of distances, such as 1 − |r| from NumPy.
const (
	asymmetry = 1e-6  // of the pair's own size
	nearZero  = 1e-12 // of the largest distance
)

// readDistances reads and checks a square matrix of distances, and corrects its rounding errors.
func (f *File) readDistances() (*mat.SymDense, error) {
	n, _ := f.Dims()
	d := mat.NewDense(n, n, nil)
	if err := f.read(d, 0, 0); err != nil {
		return nil, f.blame(err)
	}
	floor, mended := nearZero*max(0, mat.Max(d)), false
	for i := range n {
		for j := i; j < n; j++ {
			a, b := d.At(i, j), d.At(j, i)
			if err := f.checkPair(i, j, a, b, floor); err != nil {
				return nil, f.blame(err)
			}
			mean := max(0, a+(b-a)/2)
			if i == j {
				mean = 0
			}
			d.Set(i, j, mean)
			mended = mended || mean != a || mean != b
		}
	}
	if mended {
		f.notef("Rounding errors were evened out, to make the matrix symmetric and not negative, with a zero diagonal.")
	}
	return mat.NewSymDense(n, d.RawMatrix().Data), nil
}

// checkPair checks the elements a = [i, j] and b = [j, i].
func (f *File) checkPair(i, j int, a, b, floor float64) error {
	switch {
	case i == j && math.Abs(a) > floor:
		return fmt.Errorf("%s is %v, but the diagonal of a matrix of distances must be 0", f.place(i, j), a)
	case a < -floor:
		return fmt.Errorf("%s is %v, but a distance cannot be negative", f.place(i, j), a)
	case math.Abs(a-b) > max(floor, asymmetry*max(a, b)):
		return fmt.Errorf("the matrix is not symmetric: %s is %v, and %s is %v", f.place(i, j), a, f.place(j, i), b)
	}
	return nil
}

// looksLikeDistances tries the corner of a square matrix.
func (f *File) looksLikeDistances() bool {
	rows, cols := f.Dims()
	n := min(rows, 10)
	corner := mat.NewDense(n, n, nil)
	if rows != cols || rows < 3 || f.read(corner, 0, 0) != nil {
		return false
	}
	return mat.Trace(corner) == 0 && mat.Min(corner) == 0 && mat.Max(corner) > 0 && mat.EqualApprox(corner, corner.T(), asymmetry)
}
