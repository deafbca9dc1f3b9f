package backend

import (
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/random"
)

// This file has the ops of a training step that are not nodes of its graph. Each has one output, Out.

// A Prefetcher is a Source that reads rows faster if it is first told which they will be.
type Prefetcher interface{ Prefetch(rows []uint32) }

// A Draw names the random words of a stream at the current step. The step is read from a buffer, so
// that the program need not change.
type Draw struct {
	Stream random.Stream
	Clock  Buffer[uint32] // the step's low and high words
}

// DropMask fills Out with a dropout mask, by kernel.DropMask on the draw's words.
type DropMask struct {
	P    float64
	Draw Draw
}

// Mistakes sets Out to each row's 0-1 loss. In[0] holds the network's outputs and In[1] the one-hot
// targets. A row's loss is 0 if its first largest output is that of its class, and none is NaN.
type Mistakes struct{}

// Blend sets Out to (1 − Weight)·Out + Weight·In[0].
type Blend struct{ Weight float64 }

// ClipFactor sets Out[0] to min(1, Norm/(‖In[0]‖ + 10⁻⁶)).
type ClipFactor struct{ Norm float64 }

// Normalize sets Out to In[0]·Norm/(‖In[0]‖ + Epsilon), and may do so in place. It has a second output, for ‖In[0]‖.
type Normalize struct{ Norm, Epsilon float64 }

// Update applies an optimiser's rule to the weights in Out. In holds the rule's
// coefficients, the gradient, and its state.
type Update struct {
	Rule   kernel.Func
	Starts []int // where each tensor begins within the weights; only a hint for dividing the work
}

// AddNoise adds Gaussian or α-stable noise to Out. For Gaussian noise, In[0] holds the standard
// deviation. For stable noise it holds the logarithm of the scale, and α. Element i uses word First +
// i of each draw.
type AddNoise struct {
	Stable bool
	Draws  [2]Draw
	First  int
}

// Stock runs one of gorgonia's own ops on the host.
type Stock struct {
	Op     gorgonia.Op
	Shapes [][]int // of the inputs
}
