// Package trajectory measures the path that the weights take in training, and the gradient noise that shapes it.
//
// Most of its measures read a window: the run's last iterates (its weights after each step), with a metric between
// them. All measures of one window share one distance matrix. Those that need only the distances also work on any set
// of points; see [CloudMeasure].
//
// docs/measures/trajectory.md has the definitions, the known biases and the papers.
package trajectory
