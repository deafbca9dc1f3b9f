package trajectory

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
)

const (
	planePoints = 500 // a longer window is subsampled to this many iterates

	planeVectors    = 8 // the block size of the subspace iteration; with more than two, equal or negative eigenvalues do no harm
	planeIterations = 30
	planeTolerance  = 1e-4 // the largest residual, as a fraction of its eigenvalue
	planeNoise      = 1e-12
)

// planeOf places the iterates of a window in a plane by classical multidimensional scaling, which for
// the Euclidean metric gives their first two principal components. There is no plane
// if they coincide, or a distance is not finite.
func planeOf(distances *mat.SymDense, metric measures.Metric, lastStep int) (measures.Detail, bool) {
	window := distances.SymmetricDim()
	chosen := spreadOver(window, planePoints)
	n, longest := len(chosen), 0.0
	between := kernel.RowMajor(make([]float64, n*n), n, n)
	for i, a := range chosen {
		for j := i + 1; j < n; j++ {
			d := distances.At(a, chosen[j])
			between.Data[i*n+j], between.Data[j*n+i], longest = d, d, max(longest, d)
		}
	}
	if longest == 0 || !kernel.Finite(longest) {
		return measures.Detail{}, false
	}
	squares := between.Data // in units of the longest, so that none overflows
	for i, d := range squares {
		squares[i] = (d / longest) * (d / longest)
	}
	axes := principalAxes(between)

	total, missed := floats.Sum(squares)/2, 0.0
	for i := range n {
		for j := range i {
			dx, dy := axes[0][i]-axes[0][j], axes[1][i]-axes[1][j]
			miss := math.Sqrt(squares[i*n+j]) - math.Sqrt(dx*dx+dy*dy)
			missed += miss * miss
		}
	}
	plane := measures.Detail{
		Name:    detail.Plane,
		Columns: []measures.Column{detail.Of("step", chosen, func(i int) int { return lastStep - window + 1 + i })},
		Facts:   map[string]float64{"window": float64(window), "stress": math.Sqrt(missed / total)},
	}
	for k, name := range []string{"x", "y"} {
		if metric == measures.Euclidean { // under another, the axes left out can have a negative variance
			plane.Facts["share_"+name] = floats.Dot(axes[k], axes[k]) * float64(n) / total
		}
		floats.Scale(longest, axes[k])
		plane.Columns = append(plane.Columns, detail.Rounded(name, axes[k]))
	}
	return plane, true
}

// spreadOver picks up to most of the indices 0 … n−1, including the first and the last. It takes one at a random
// offset from each of equal intervals, so that an oscillation is not sampled in phase.
func spreadOver(n, most int) []int {
	places := make([]int, min(n, most))
	random := rand.New(rand.NewPCG(0, 0))
	for i := range places {
		from, to := i*n/len(places), (i+1)*n/len(places)
		places[i] = from + random.IntN(to-from)
	}
	if n > 0 {
		places[0], places[len(places)-1] = 0, n-1
	}
	return places
}

// principalAxes returns Bv/√λ for the top two eigenpairs of B = −½·J·squares·J, where J
// centres, by subspace iteration. Should that not converge, Euclidean points are still
// projected on two orthogonal directions. An axis is 0 if its λ is not positive.
func principalAxes(squares kernel.Matrix[float64]) (axes [2][]float64) {
	n, random := squares.Rows, rand.New(rand.NewPCG(0, 0))
	block := func(rows, cols int) kernel.Matrix[float64] {
		return kernel.RowMajor(make([]float64, rows*cols), rows, cols)
	}
	basis, images, small := block(planeVectors, n), block(planeVectors, n), block(planeVectors, planeVectors)
	for i := range images.Data {
		images.Data[i] = random.Float64() - 0.5
	}
	var multiplier kernel.Multiplier[float64]
	for range planeIterations {
		basis, images = images, basis
		orthonormalise(basis)
		multiplier.Mul(images, basis, squares)
		for image := range slices.Chunk(images.Data, n) {
			centre(image)
			floats.Scale(-0.5, image)
		}
		multiplier.Mul(small, basis, images.T())
		var eigen mat.EigenSym
		if !eigen.Factorize(mat.NewSymDense(planeVectors, small.Data), true) {
			return [2][]float64{make([]float64, n), make([]float64, n)}
		}
		values, converged := eigen.Values(nil), true
		var mixes mat.Dense
		eigen.VectorsTo(&mixes)
		for k := range axes {
			value := values[planeVectors-1-k]
			mix := mat.Col(nil, planeVectors-1-k, &mixes)
			axes[k] = make([]float64, n)
			if value <= planeNoise*values[planeVectors-1] || value <= 0 {
				continue
			}
			vector := make([]float64, n)
			for i, weight := range mix {
				floats.AddScaled(vector, weight*value, basis.Data[i*n:][:n])
				floats.AddScaled(axes[k], weight, images.Data[i*n:][:n])
			}
			converged = converged && floats.Distance(axes[k], vector, 2) <= planeTolerance*value
			// The window ends to the right of its start, and above it.
			floats.Scale(math.Copysign(1/math.Sqrt(value), axes[k][n-1]-axes[k][0]), axes[k])
		}
		if converged {
			break
		}
	}
	return axes
}

func centre(x []float64) { floats.AddConst(-floats.Sum(x)/float64(len(x)), x) }

// orthonormalise centres the rows and makes them orthonormal. One that depends on
// those before it becomes 0.
func orthonormalise(m kernel.Matrix[float64]) {
	for i := range m.Rows {
		row := m.Data[i*m.Cols:][:m.Cols]
		before := floats.Norm(row, 2)
		for range 2 {
			centre(row)
			for earlier := range slices.Chunk(m.Data[:i*m.Cols], m.Cols) {
				floats.AddScaled(row, -floats.Dot(row, earlier), earlier)
			}
		}
		if after := floats.Norm(row, 2); after > planeNoise*before {
			floats.Scale(1/after, row)
		} else {
			clear(row)
		}
	}
}
