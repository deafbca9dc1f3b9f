package trajectory

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// The standard error of a fit says only how straight its line is, and can be thirty times smaller than the estimate's
// distance from the true dimension. So the error that a dimension reports also covers the largest bias seen on sets of
// known dimension, with as many points and the same options. Those sets are uniform cubes of 1 to 10 dimensions, the
// Sierpinski triangle, and stable walks of index 1.2 to 2. The constants below are empirical.

// treeBias returns the known bias of a persistent-homology dimension that was fitted on subsets of the given sizes.
func treeBias(estimate float64, points int, sizes []int, alpha float64) float64 {
	// The estimate is too high for walks, as the largest subsets reach the scale of a single step. That part is known
	// exactly for a Gaussian walk. Heavy tails add to it where the subsets are small.
	ofWalks := 1 - 2/gaussianWalkEstimate(points, sizes, alpha) + 0.35/math.Sqrt(float64(sizes[0]))
	// The estimate is too low for solids, as in many dimensions most points lie near a face.
	ofSolids := 0.075 * math.Sqrt(estimate)
	if math.IsNaN(ofWalks) {
		return estimate
	}
	return estimate * min(1, max(ofWalks, ofSolids))
}

// gaussianWalkEstimate returns the estimate that the fit gives for a Gaussian walk in many coordinates, whose
// true dimension is 2. Points g steps apart are at the distance √g, so the tree of k of the n
// points joins each to the next, and each of its k − 1 edges spans g steps with the probability
// C(n − g, k − 1)/C(n, k).
func gaussianWalkEstimate(n int, sizes []int, alpha float64) float64 {
	logSizes, logSums := make([]float64, len(sizes)), make([]float64, len(sizes))
	for i, k := range sizes {
		mean, probability := 0.0, float64(k)/float64(n)
		for g := 1; probability > 1e-30; g++ {
			mean += probability * math.Pow(float64(g), alpha/2)
			probability *= float64(n-g-k+1) / float64(n-g)
		}
		logSizes[i], logSums[i] = math.Log(float64(k)), math.Log(float64(k-1)*mean)
	}
	_, slope := stat.LinearRegression(logSizes, logSums, nil, false)
	return alpha / max(0, 1-slope)
}

// coverBias returns the known bias of a box-counting dimension that is fitted between two
// counts of balls. The estimate is too low: more so in many dimensions, and over a narrow range.
func coverBias(estimate float64, fewest, most int) float64 {
	return 0.5 * math.Pow(max(1, estimate), 2.5) / math.Log(float64(most)/float64(fewest))
}
