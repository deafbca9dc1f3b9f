package optim

// A Group is some parameters that are trained in their own way. A parameter belongs to the first
// group that names it.
type Group struct {
	// Params names them. A name is that of a layer (fc1), a kind of layer (bn), a parameter of either
	// (fc1.weight, bn.bias), or a parameter of any layer (bias).
	Params []string
	// Optimizer is by default the run's. It takes nothing else from the run's: a zero rate stands for its own default.
	Optimizer Optimizer
	// Schedule replaces the run's, with its warm-up. It sees the group's Epochs, if set, as the run's length.
	Schedule Schedule
	// Epochs, if set, is how long the group is trained. After that it is frozen.
	Epochs int
}
