package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent"
)

var tangentEntries = []Entry{
	{
		Measure: tangent.Sensitivity{},
		Family:  "tangent",
		Kind:    measures.Plain,
		Summary: "how fast the gradient in the weights changes with the input",
		Formula: "The mean over rows of ‖∂²f/∂θ∂x‖_F, f being the sum of the outputs. For a piecewise-linear MLP its " +
			"square is Σ ‖δ‖²‖J‖_F² over dense layers, where δ = ∂f/∂(the layer's output) and J = ∂(its input)/∂x, " +
			"plus a term for the scale of any batch normalisation. Other networks take it from second derivatives: all of " +
			"them where that is affordable, and otherwise along random directions, with a standard error.",
		Cost: "Closed form: for each row and hidden layer, one product of matrices the size of the active neurons. " +
			"Exact: features × outputs second derivatives a row. Probes: 8 to 12 a row, and about 300 for /max.",
		Paper: "Daróczy 2020, Tangent Space Sensitivity and Distribution of Linear Regions in ReLU Networks; " +
			"Rácz 2023 for the norm of each output",
		Caveat: "It changes with the scale of the inputs and with layer rescaling. Outputs can cancel in their sum, " +
			"which softmax ignores: compare /per_output. For a linear model it is a constant. " +
			"/run_max lacks the supremum over all inputs and nearby weights.",
	},
	{
		Measure: tangent.Regions{},
		Family:  "tangent",
		Kind:    measures.Plain,
		Summary: "how many linear regions of the network the rows lie in, and how many lie between two rows",
		Formula: "The number of distinct patterns of rectifiers on and off among the rows. /line is the mean over segments " +
			"between two rows of the exact number of regions crossed, switches of max-pooling included. /dead is the " +
			"fraction of neurons that are never on, and /active the mean fraction that is on.",
		Cost:  "One forward pass for each row, and one in float64 for each region on a segment.",
		Paper: "Hanin and Rolnick 2019",
		Caveat: "In all but tiny networks each row has a pattern of its own, and the headline is then undefined. " +
			"/line grows with the number of neurons and the distance between rows. Fewer rows leave more neurons dead.",
	},
	{
		Measure: tangent.NTK{},
		Family:  "tangent",
		Kind:    measures.Plain,
		Summary: "the trace of the empirical tangent kernel, with its spectrum, alignment, drift and margin",
		Formula: "K[i,j] is the mean over outputs k of ⟨∇f_k(xᵢ), ∇f_k(xⱼ)⟩. /top and /bottom are its extreme eigenvalues, " +
			"/alignment its centred cosine with the labels' kernel, and /drift is ‖K − K₀‖_F/‖K₀‖_F. /margin is the largest " +
			"min ⟨w, φᵢ⟩ over unit w, φᵢ being the gradient of the true output minus the mean of the others.",
		Cost:  "At θ and at θ₀, for each output and once more: a gradient for each row, and rows² × parameters / 2 multiplications.",
		Paper: "Ji and Telgarsky 2020 for the margin",
		Caveat: "Every value depends on the number of rows, and all but the alignment and the drift on the scale of the " +
			"gradients. A wide network separates any labels, so only the size of the margin says anything.",
	},
}
