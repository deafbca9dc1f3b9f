package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/norms"
)

const (
	weightsOnly   = "One pass over the weights."
	lanczosCost   = "Tens of products with each dense layer, and some hundreds with each convolution."
	productCaveat = "It leaves out biases, and grows or shrinks exponentially with depth: compare /log. " +
		"In a residual network it is summed over the paths, so a block gives 1 + the product of its layers."
)

var normEntries = []Entry{
	{
		Measure: norms.Params{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the number of parameters, frozen or not",
		Formula: "The count of θ, with biases and the scales and shifts of batch normalisation.",
		Cost:    "None.",
		Paper:   "Jiang 2020, Fantastic Generalization Measures and Where to Find Them",
		Caveat:  "It knows nothing of the data or the training, and larger networks often generalize better.",
	},
	{
		Measure: norms.ParamNorm{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the Euclidean norm of all parameters",
		Formula: "‖θ‖₂, over the parameters as they are stored.",
		Cost:    weightsOnly,
		Paper:   "Jiang 2020",
		Caveat:  "In a wide network it is mostly the norm of θ₀. It changes with a rescaling of layers that leaves the function alone.",
	},
	{
		Measure: norms.InitDistance{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "how far the parameters have moved from their start",
		Formula: "‖θ − θ₀‖₂, over the parameters as they are stored.",
		Cost:    weightsOnly,
		Paper:   "Nagarajan and Kolter 2019",
		Caveat:  "It grows with the rate and the length of training, whether or not the gap does.",
	},
	{
		Measure: norms.Frobenius{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the product of the layers' Frobenius norms",
		Formula: "Π ‖W‖_F over dense and convolutional layers, batch normalisation folded in. A filter's weights count once. " +
			"Each layer has a key such as /fc1, and /log is the product's natural logarithm.",
		Cost:   weightsOnly,
		Paper:  "Neyshabur, Tomioka and Srebro 2015",
		Caveat: productCaveat,
	},
	{
		Measure: norms.Spectral{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the product of the layers' largest singular values",
		Formula: "Π ‖W‖₂ over dense and convolutional layers, batch normalisation folded in. A convolution's norm is that of the whole " +
			"operator, with its stride and padding. Each layer has a key such as /fc1, and /log is the product's natural logarithm.",
		Cost:   lanczosCost,
		Paper:  "Bartlett, Foster and Telgarsky 2017",
		Caveat: productCaveat,
	},
	{
		Measure: norms.Inf{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the product of the layers' largest absolute row sums",
		Formula: "Π maxᵢ Σⱼ |Wᵢⱼ| over dense and convolutional layers, batch normalisation folded in; a row is one output neuron. " +
			"Each layer has a key such as /fc1, and /log is the product's natural logarithm.",
		Cost:   "One forward pass.",
		Paper:  "Truong 2022",
		Caveat: productCaveat,
	},
	{
		Measure: norms.StableRank{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the sum of the layers' stable ranks",
		Formula: "Σ ‖W‖_F²/‖W‖₂². For a convolution, both norms are those of the whole operator. Each layer has a key such as /fc1.",
		Cost:    lanczosCost,
		Paper:   "Neyshabur, Bhojanapalli and Srebro 2018",
		Caveat:  "A convolution's term grows with the number of pixels, so the first layers make most of the sum.",
	},
	{
		Measure: norms.Path{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the root of the sum over paths of the product of their squared weights",
		Formula: "Fold batch normalisation in, square every parameter, replace activations by the identity and max-pooling by sums, " +
			"feed ones, sum the outputs, and take the root. /log is its natural logarithm.",
		Cost:  "One forward pass.",
		Paper: "Neyshabur, Tomioka and Srebro 2015",
		Caveat: "It counts paths that no input switches on. Rescaling layers leaves it alone, which is a symmetry of " +
			"ReLU and leaky ReLU networks only.",
	},
	{
		Measure: norms.Margin{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the 10th percentile of the true class's output minus the highest other output",
		Formula: "The percentile over rows is interpolated linearly. /min, /p25, /median, /p75, /max and /mean give the distribution. " +
			"/normalised and /normalised_median are divided by spectral_norm.",
		Cost:   "One forward pass for each row, and spectral_norm.",
		Paper:  "Bartlett, Foster and Telgarsky 2017; Jiang 2020",
		Caveat: "Scaling the last layer scales it and changes no prediction. It is negative while a tenth of the rows are wrong.",
	},
	{
		Measure: norms.Entropy{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the mean entropy of the softmax",
		Formula: "The mean over rows of −Σ p ln p, in nats.",
		Cost:    "One forward pass for each row.",
		Paper:   "Pereyra 2017; Jiang 2020",
		Caveat:  "It falls with longer training and larger outputs, whether or not the predictions are right.",
	},
	{
		Measure: norms.FisherRao{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the norm of θ in the empirical Fisher metric",
		Formula: "√(the mean over rows of ⟨θ, ∇ℓᵢ⟩²), with batch normalisation folded into θ.",
		Cost:    "About three forward passes for each row.",
		Paper:   "Liang, Poggio, Rakhlin and Stokes 2019",
		Caveat:  "It goes to 0 with the training loss. A few badly fitted rows make up most of it, and a sample (rows=N) can miss them.",
	},
	{
		Measure: norms.AllLayerMargin{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the smallest joint perturbation of all layers that flips a row",
		Formula: "The mean over rows of the least ‖δ‖₂ that makes the network wrong when each block computes f(h) + δ‖h‖₂. " +
			"A row that is wrong already has 0. /p10 and /median are percentiles.",
		Cost:   "rivals × steps = 60 forward and backward passes for each row.",
		Paper:  "Wei and Ma 2019",
		Caveat: "The search is local, so it can only overestimate the margin. It changes with a rescaling of layers.",
	},
	{
		Measure: norms.Jiang{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the 38 measures of norms, margins, flatness and optimisation that Jiang et al. 2020 compare",
		Formula: "Products and sums of squared spectral and Frobenius norms, each also over the squared margin; distances from θ₀; " +
			"the path norm; six PAC-Bayes and six sharpness measures; steps to reach a loss; gradient noise; VC. " +
			"The headline repeats /pacbayes_mag_flatness.",
		Cost:   "A replay of the whole run, about a thousand passes over the rows, and two gradients for each row on its own.",
		Paper:  "Jiang 2020, Fantastic Generalization Measures and Where to Find Them; Dziugaite 2020",
		Caveat: "None is a bound. Among so many measures some will correlate with the gap by chance.",
	},
	{
		Measure: norms.PowerLaw{},
		Family:  "norms",
		Kind:    measures.Plain,
		Summary: "the power-law exponent of each layer's eigenvalues, by WeightWatcher's rules",
		Formula: "α of a density ∝ λ^−α, fitted by maximum likelihood to that tail of the eigenvalues of WᵀW which it fits best. " +
			"Each layer has a key such as /fc1. The headline is their mean, and /weighted is the mean of α·log₁₀ λ_max.",
		Cost:  "All eigenvalues of each dense layer, and of each tap of a convolution.",
		Paper: "Martin and Mahoney 2021; Clauset, Shalizi and Newman 2009",
		Caveat: "Any spectrum gets an exponent, whether or not it is a power law. That of an untrained layer is large and erratic. " +
			"The standard error takes the start of the tail as known.",
	},
}
