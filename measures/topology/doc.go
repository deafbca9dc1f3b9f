// Package topology measures a network by persistent homology: of the graph of its weights ([NeuralPersistence],
// [DeepGraphPersistence]), or of the correlations between its neurons ([ActivationPH]).
//
// docs/measures/topology.md has the definitions and the papers.
package topology
