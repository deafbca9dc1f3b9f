package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/bounds"
)

var boundEntries = []Entry{
	{
		Measure: bounds.TestSet{},
		Family:  "bounds",
		Kind:    measures.Certificate,
		Summary: "the exact binomial bound on the error, from the test rows: the baseline for every other bound",
		Formula: "The largest p at which as few errors as were seen among the test rows have a binomial probability of δ or more.",
		Cost:    "One forward pass for each test row.",
		Paper:   "Clopper and Pearson 1934",
		Caveat: "It is undefined if training was stopped on a value that reads the test rows. Choosing among runs or steps by " +
			"their test error also makes it invalid, which gengap cannot detect. It is a bound term for weights that came from a file.",
	},
	{
		Measure: bounds.FiniteClass{},
		Family:  "bounds",
		Kind:    measures.Certificate,
		Summary: "a bound on the error from the number of bits that store the network",
		Formula: "Training error + √((bits·ln 2 + ln(1/δ))/2n), with 32 bits for each parameter and each statistic of batch normalisation.",
		Cost:    "One forward pass for each training row.",
		Paper:   "Hoeffding 1963, with a union bound",
		Caveat:  "It is vacuous unless there are some tens of rows for each parameter. Only the training error depends on the weights.",
	},
	{
		Measure: bounds.VC{},
		Family:  "bounds",
		Kind:    measures.Certificate,
		Summary: "a bound on the error from the VC dimension of the architecture",
		Formula: "Training error + √(2d·ln(en/d)/n) + √(ln(1/δ)/2n). d bounds the VC dimension of the errors of a " +
			"piecewise-linear network, for any number of classes, by counting the sign patterns of its polynomials layer by layer.",
		Cost:  "One forward pass for each training row.",
		Paper: "Bartlett, Harvey, Liaw and Mehrabian 2019",
		Caveat: "d is a multiple of the number of parameters. Once it reaches n, the second term stays at √(2 ln 2) = 1.18, " +
			"so compare large networks by /dimension.",
	},
	{
		Measure: bounds.Rademacher{},
		Family:  "bounds",
		Kind:    measures.Certificate,
		Summary: "a bound on the error from the Rademacher complexity of all networks whose norms are no larger",
		Formula: "Ramp loss at ρ + 4K·ℜ/ρ + 3√(ln(2/δ)/2n), with 4 in place of 4K for two classes, and δ split among the " +
			"values of ρ and the norms. ℜ bounds the complexity of one output by the product of Frobenius norms (/frobenius, " +
			"which is for chains, and is B·X/√n for a linear model) or of ∞-norms (/inf_norm). /massart bounds the complexity of the architecture's 0-1 losses.",
		Cost:  "One forward pass for each training row.",
		Paper: "Golowich, Rakhlin and Shamir 2018; Bartlett and Mendelson 2002; Massart 2000",
		Caveat: "Products of norms grow exponentially with depth, and with the margins as training goes on. " +
			"These are upper bounds; rademacher_fit estimates the complexity from below.",
	},
	{
		Measure: bounds.SpectralMargin{},
		Family:  "bounds",
		Kind:    measures.Certificate,
		Summary: "a bound on the error from the margins and the spectral norms; a certificate only without biases",
		Formula: "Ramp loss at ρ + 8/n + 48‖X‖_F·R·√ln(2w²)·ln n/(ρn) + 3√(ln(2/δ)/2n), where R = Πs·(Σ(b/s)^(2/3))^(3/2), s is " +
			"a layer's spectral norm, b the summed row norms of its change since θ₀, and w the largest width. δ is split among " +
			"the values of ρ and the norms. Where branches join, the products are summed over the paths. /lipschitz is a proven Lipschitz " +
			"constant of the network. For a linear model, /pac_bayes is the PAC-Bayes margin bound, a certificate with a bias too.",
		Cost:  "One forward pass for each training row, and a proven spectral norm for each layer.",
		Paper: "Bartlett, Foster and Telgarsky 2017; Langford and Shawe-Taylor 2002",
		Caveat: "With biases, batch normalisation or sigmoids it is a bound term. The constants keep it far above 1 " +
			"for almost any network; /complexity is the part to compare between runs.",
	},
	{
		Measure: bounds.SGLD{},
		Family:  "bounds",
		Kind:    measures.Certificate,
		Summary: "a bound on the error of a Langevin run, from its step sizes and gradient norms",
		Formula: "kl⁻¹(training error, (V/2 + a term of order √V + ln(4√n/δ))/n), where /energy is V = Σ η‖g‖²/σ² over " +
			"the steps. It is PAC-Bayes for a single path, whose prior is the same walk without gradients.",
		Cost:  "A replay of the whole run, and one forward pass for each training row.",
		Paper: "After Mou, Wang, Zhai and Zheng 2018, who bound the mean over runs",
		Caveat: "It says something only if V is below about n, which takes much noise or little training. " +
			"It is a bound term if θ₀ may have seen the rows.",
	},
	{
		Measure: bounds.Conformal{},
		Family:  "bounds",
		Kind:    measures.Plain,
		Summary: "the mean size of split conformal sets or intervals, with their threshold and coverage",
		Formula: "The score of a class is −ln of its softmax probability; in regression it is the absolute residual. /threshold is the " +
			"⌈(m + 1)(1 − α)⌉-th smallest score of the true label among m held-out rows. A set holds every label whose score is at most that.",
		Cost:  "One forward pass for each validation and test row.",
		Paper: "Vovk, Gammerman and Shafer 2005",
		Caveat: "Coverage of 1 − α holds on average over calibration rows and inputs, not for each input. It is not a bound on the error. " +
			"Sets can be empty, so their mean size can be below 1.",
	},
}
