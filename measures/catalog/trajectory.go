package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
)

const (
	windowCost = "euclidean keeps window × parameters numbers, and takes window² × parameters operations. " +
		"loss and error take a forward pass over the rows at each step of the window. Measures of one window share this."
	dimensionPapers = "Birdal et al. 2021, Intrinsic Dimension, Persistent Homology and Generalization in Neural Networks; " +
		"Dupuis et al. 2023, Generalization Bounds using Data-Dependent Fractal Dimensions"
	topologicalPaper = "Andreeva et al. 2024, Topological Generalization Bounds for Discrete-Time Stochastic Optimization Algorithms"
	magnitudeCost    = windowCost + " The solve takes window³/3 operations."
	magnitudeCaveat  = "At the default scale it often nears the number of distinct iterates; where it only counts them, " +
		"it is undefined. It grows with the window and with the step length."
)

var trajectoryEntries = []Entry{
	{
		Measure: trajectory.PHDim{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the fractal dimension of the last stretch of training",
		Formula: "α/(1 − m), where m is the least-squares slope of ln E(k) on ln k, and E(k) is " +
			"Σ (edge length)^α over the minimum spanning tree of k distinct iterates drawn from the window.",
		Cost:  windowCost,
		Paper: dimensionPapers,
		Caveat: "The estimate is biased, depends on the window, and cannot resolve a dimension below α. " +
			"Its ± covers the known bias. It follows the learning rate and the batch size, " +
			"so hold those fixed before reading it as a sign of generalisation.",
	},
	{
		Measure: trajectory.BoxDim{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the box-counting dimension of the last stretch of training",
		Formula: "The least-squares slope of ln N(ε) on ln(1/ε), where N(ε) balls of radius ε, centred farthest point " +
			"first, cover the window. /from and /to give the range of ε.",
		Cost: windowCost,
		Paper: "Dupuis et al. 2023, Generalization Bounds using Data-Dependent Fractal Dimensions; the estimator is " +
			"gengap's own choice",
		Caveat: "A finite set has dimension 0, so the slope belongs to its range of ε. It underestimates, more so in higher " +
			"dimensions; its ± covers the known bias.",
	},
	{
		Measure: trajectory.LifetimeSum{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the length of the window's minimum spanning tree",
		Formula: "Σ (edge length)^α over the minimum spanning tree of the whole window.",
		Cost:    windowCost,
		Paper:   topologicalPaper,
		Caveat: "Where each iterate is nearest to the next, it is only the length of the path: compare it with " +
			"step_length.",
	},
	{
		Measure: trajectory.Magnitude{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the effective number of iterates at a scale",
		Formula: "Σβ, where Zβ = 1 and Z_ij = exp(−t·d_ij) over the distinct iterates. /residual is the largest entry of " +
			"|Zβ − 1|.",
		Cost:   magnitudeCost,
		Paper:  topologicalPaper,
		Caveat: magnitudeCaveat,
	},
	{
		Measure: trajectory.PositiveMagnitude{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the magnitude without its negative weights",
		Formula: "Σ max(β, 0), for the β of magnitude.",
		Cost:    magnitudeCost,
		Paper:   topologicalPaper,
		Caveat:  magnitudeCaveat,
	},
	{
		Measure: trajectory.WorstGap{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the largest gap in the last stretch of training",
		Formula: "The largest |test error − training error| over the window; in regression, of the mean losses.",
		Cost:    "A replay of the window, with a forward pass over the training and the test rows at each step.",
		Paper:   topologicalPaper,
		Caveat: "It uses test rows, so it is what the other measures try to predict. On a subset (rows=N) a maximum " +
			"is too high on average.",
	},
	{
		Measure: trajectory.PHBound{},
		Family:  "trajectory",
		Kind:    measures.BoundTerm,
		Summary: "the dimension's term in a bound on the worst gap",
		Formula: "√((dim + ln(1/δ))/n), where dim is ph_dim for the same options and n counts the training rows.",
		Cost:    windowCost,
		Paper:   dimensionPapers,
		Caveat: "It bounds nothing: the mutual information between the trajectory and the data, the constant and " +
			"logarithms of n are missing. At a fixed n it ranks runs just as ph_dim does.",
	},
	{
		Measure: trajectory.StepLength{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the mean length of a step: the baseline that a dimension has to beat",
		Formula: "The mean distance from one iterate of the window to the next.",
		Cost:    windowCost,
		Paper:   "None: it is a baseline",
		Caveat:  "It is the rate times the size of the update, so it mostly restates the hyperparameters.",
	},
	{
		Measure: trajectory.TailIndex{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "how heavy the tails of gradient noise are",
		Formula: "1/α = (mean ln|Y| − mean ln|X|)/ln b, where X is one coordinate of a minibatch's gradient noise and Y is " +
			"the sum of b ≈ √samples of them. /pooled sums across coordinates instead; /dropped counts those without " +
			"noise. /published is the authors' estimator, which pools all coordinates and keeps exact zeros.",
		Cost:  "A backward pass, and a logarithm for each parameter, for each sample; for /published, two passes over all rows.",
		Paper: "Şimşekli et al. 2019, A Tail-Index Analysis of Stochastic Gradient Noise in Deep Neural Networks",
		Caveat: "It assumes a stable law and does not test for one. Weights that few rows reach lower it, and /pooled " +
			"and /published mistake Gaussian noise of unequal scales for heavy tails.",
	},
	{
		Measure: trajectory.NoiseScale{},
		Family:  "trajectory",
		Kind:    measures.Plain,
		Summary: "the batch size at which a gradient's noise equals its signal",
		Formula: "tr Σ/‖g‖², where g and Σ are the mean and covariance of the rows' own gradients; a subset's noise is " +
			"subtracted from its ‖g‖². /trace is tr Σ, and /sde is η(n/B − 1)/(1 − momentum).",
		Cost:  "A backward pass for each row.",
		Paper: "Smith and Le 2018, A Bayesian Perspective on Generalization and Stochastic Gradient Descent",
		Caveat: "Near a minimum ‖g‖² is tiny, so the ratio is unsteady, and on a subset of rows it may be undefined. /sde " +
			"depends on the settings alone.",
	},
}
