package catalog

import (
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/topology"
)

var topologyEntries = []Entry{
	{
		Measure: topology.NeuralPersistence{},
		Family:  "topology",
		Kind:    measures.Plain,
		Summary: "how far each layer's strongest connections fall short of the network's largest weight",
		Formula: "The mean over layers of √(1 + Σ(1 − w′)²)/√(N − 1), summed over the maximum spanning tree of the " +
			"layer's N vertices, where w′ = |w|/(the largest |w| in the network) and a bias is one more input. " +
			"Convolutions are approximated filter by filter, each on its own scale.",
		Cost: "A few passes over the weights; no data.",
		Paper: "Rieck et al. 2019, Neural Persistence: A Complexity Measure for Deep Neural Networks Using Algebraic Topology; " +
			"Girrbach et al. 2023, Addressing Caveats of Neural Persistence with Deep Graph Persistence",
		Caveat: "It mostly follows the variance of w′, which is reported beside it. One large weight raises every " +
			"dense layer's value, and rescaling layers changes it while the network's function stays the same.",
	},
	{
		Measure: topology.DeepGraphPersistence{},
		Family:  "topology",
		Kind:    measures.Plain,
		Summary: "neural persistence of the strongest paths from inputs to outputs",
		Formula: "Each dense layer's weights are standardised, and their absolute values divided by the largest in any layer. " +
			"S(i, o) is the smallest weight on the best path from input i to output o. The value is " +
			"√(1 + Σ(1 − S)²)/√(N − 1), summed over the maximum spanning tree of the N inputs and outputs.",
		Cost:  "outputs × parameters comparisons; no data.",
		Paper: "Girrbach et al. 2023, Addressing Caveats of Neural Persistence with Deep Graph Persistence",
		Caveat: "One outlying weight in any layer raises it; /rescaled does not depend on that scale. It ignores biases, " +
			"batch normalisation and which neurons fire, so a path may run through a dead neuron.",
	},
	{
		Measure: topology.ActivationPH{},
		Family:  "topology",
		Kind:    measures.Plain,
		Summary: "how tightly the neurons cluster, and which loops they form, by correlation",
		Formula: "Hidden and output neurons are points at the distance 1 − |Pearson r|. Of their Vietoris-Rips H0 and H1 it gives " +
			"the mean and standard deviation of births and deaths, the squares of those, the mean life and the entropy. " +
			"The headline is the mean death in H0.",
		Cost: "For each repeat, a forward pass over the rows, neurons² × rows operations, and H1 of the neurons, " +
			"which takes by far the longest for thousands of them.",
		Paper: "Ballester et al. 2024, Predicting the Generalization Gap in Neural Networks Using Topological Data Analysis",
		Caveat: "Deaths fall as neurons are added, so compare equal numbers of them. The paper predicts the gap by a " +
			"regression on several parts, not from one. The standard errors cover the draws of neurons, not the rows.",
	},
}
