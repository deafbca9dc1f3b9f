package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics"
)

const (
	deepSSMPaper = "Rácz, Petreczky and Daróczy 2024"
	endlessInput = "It is the norm of an infinitely long response. A pole near the unit circle makes it large, though no sequence may be long enough to show that."
)

var dynamicsEntries = []Entry{
	{
		Measure: dynamics.H2Norm{},
		Family:  "dynamics",
		Kind:    measures.Plain,
		Summary: "the energy of a state-space layer's impulse response",
		Formula: "√(Σ ‖h_k‖_F²) of the real response h₀ = D + Re(CB), h_k = Re(CAᵏB), in closed form. " +
			"Each layer has a key such as /lru1, and the headline is the largest over layers.",
		Cost:   "One term for each pair of states.",
		Paper:  deepSSMPaper,
		Caveat: endlessInput,
	},
	{
		Measure: dynamics.L1Norm{},
		Family:  "dynamics",
		Kind:    measures.Plain,
		Summary: "the largest factor by which a state-space layer can amplify a bounded input",
		Formula: "The largest, over outputs, of the sum of the response's absolute values, with a proven bound on the tail added. " +
			"Each layer has a key such as /lru1, and the headline is the largest over layers.",
		Cost:   "About 20/(1 − spectral radius) steps of each layer's impulse response.",
		Paper:  deepSSMPaper,
		Caveat: endlessInput,
	},
	{
		Measure: dynamics.SpectralRadius{},
		Family:  "dynamics",
		Kind:    measures.Plain,
		Summary: "the largest modulus of a state-space layer's poles",
		Formula: "max |λ| over the discrete poles. Each layer has a key such as /lru1, and the headline is the largest over layers.",
		Cost:    weightsOnly,
		Paper:   "Orvieto 2023",
		Caveat:  "One pole decides it, even if its state feeds no output. The layers' parametrisation keeps it below 1, whatever they learn.",
	},
	{
		Measure: dynamics.SSMBound{},
		Family:  "dynamics",
		Kind:    measures.BoundTerm,
		Summary: "a deep state-space model's Rademacher complexity, for sequences of any length",
		Formula: "(μ·K_u + c)/√n, K_u being the largest ℓ2 norm of a training sequence. μ multiplies the norms of the encoder and " +
			"decoder and, for each block, its mixing's constant times its H2 norm (the first) or ℓ1 norm, plus its skip's weight. " +
			"c comes from biases. The parts are /mu, /c and /input_norm.",
		Cost:  "h2_norm of the first layer, l1_norm of the others, and one pass over the inputs.",
		Paper: deepSSMPaper + "; the constants of the mixings are derived anew",
		Caveat: "The loss's Lipschitz constant, the confidence term and the cost of reading the norms off trained weights are missing. " +
			"It grows exponentially with depth. K_u grows with the length unless the energy is fixed, and a GLU's constant grows with K_u.",
	},
	{
		Measure: dynamics.ODEBound{},
		Family:  "dynamics",
		Kind:    measures.BoundTerm,
		Summary: "the norm of a neural ODE's field, or an LPV system's weighted H2 norm, over √n",
		Formula: "For a neural ODE, the sum of the field's absolute weights and biases, over √n. For an LPV system c/√n, " +
			"where c² = Σ tr BᵢᵀQBᵢ and A₀ᵀQ + QA₀ + Σ AᵢᵀQAᵢ + λQ + Σ CᵢᵀCᵢ = 0. /norm is the numerator.",
		Cost:  "One pass over the field's weights, or a linear system of about states²/2 unknowns.",
		Paper: "Marion 2023; Rácz 2023",
		Caveat: "For a neural ODE it is a measure only, as the theorem's other factor is exponential in the norm. For an LPV system " +
			"the inputs' norm and the loss's constants are missing, and it is about the exact solution, not the solver's.",
	},
}
