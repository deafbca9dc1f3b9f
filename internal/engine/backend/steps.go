package backend

import (
	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/random"
)

// The operations of a training step that are not nodes of its graph.

// A Source is a table of rows. It is comparable and never changes, as a device may
// keep a copy of it. Its methods may be called concurrently.
type Source interface {
	Len() int
	// Input writes a row in channel, row, column order.
	Input(row int, dst []float32)
	// Target writes a row's class number, or its regression targets.
	Target(row int, dst []float32)
}

// A Draw names the random words of the current step.
type Draw struct {
	Stream random.Stream
	Clock  Buffer[uint32] // the step's low and high words
}

// GatherInputs fills Out with rows of a source, channels last.
type GatherInputs struct {
	Source  Source
	Rows    Buffer[uint32]
	H, W, C int // 1, 1 and the number of features for a table

	// The image in place i of the batch is shifted and flipped by block i of the
	// draw: words 0 and 1 give ⌊word·(2·Crop + 1)/2³²⌋ − Crop, the offsets down and
	// across at which it is read; the top bit of word 2 mirrors the result.
	Crop int
	Flip bool
	Draw Draw
}

// GatherTargets fills Out with the targets of rows, one-hot if they are classes.
type GatherTargets struct {
	Source   Source
	Rows     Buffer[uint32]
	Classify bool
}

// DropMask fills Out with a dropout mask, by kernel.DropMask on the draw's words.
type DropMask struct {
	P    float64
	Draw Draw
}

// Mistakes sets each row of Out to its 0-1 loss: 0 if the first of the largest outputs
// in In[0] is the class that is marked in In[1], and none is NaN.
type Mistakes struct{}

// Blend sets Out to (1 − Weight)·Out + Weight·In[0].
type Blend struct{ Weight float64 }

// ClipFactor sets Out[0] to min(1, Norm/(‖In[0]‖ + 10⁻⁶)).
type ClipFactor struct{ Norm float64 }

// Update applies an optimiser's rule to the weights in Out. In holds the rule's
// coefficients, the gradient, and its state.
type Update struct {
	Rule   kernel.Func
	Starts []int // of the tensors within the weights, if known
}

// AddNoise adds noise to Out, Gaussian or α-stable. In[0] holds the scale, or
// if it is stable the scale's logarithm and α. Element i uses word First + i of each draw.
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
