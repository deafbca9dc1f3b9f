package backend

// This file has the ops that make a batch. Like those of steps.go they are not nodes of a graph.

// A Source is a table of rows. It is comparable and never changes, as a device may
// keep a copy of it. Its methods may be called concurrently.
type Source interface {
	Len() int
	// Input writes a row in channel, row, column order.
	Input(row int, dst []float32)
	// Target writes a row's class number, or its regression targets.
	Target(row int, dst []float32)
}

// GatherInputs fills Out with rows of a source, channels last.
//
// Block i of the draw changes image i of the batch: it is shifted, then mirrored, and then a square
// is cut out. A word w picks the ⌊w·n/2³²⌋-th of n choices.
type GatherInputs struct {
	Source  Source
	Rows    Buffer[uint32]
	H, W, C int // 1, 1 and the number of features for a table
	Draw    Draw

	// Words 0 and 1 pick the vertical and horizontal offsets at which the image is read, from −Crop to Crop.
	Crop int
	// Beyond its edges the image is continued as by ops.Reflect, or else by each channel's Fill, or else by zeros.
	Reflect bool
	Fill    []float32

	// Flip mirrors the image if the top bit of word 2 is set.
	Flip bool
	// FlipPeriod, if it is not 0, takes that word from the block of the image's row in the source, at
	// step 0. The bit is inverted after each FlipPeriod steps, of which the first is step 1.
	FlipPeriod int

	// Cutout is the side of a square of zeros. Word 3 picks its centre among the pixels, row by row. It
	// starts ⌊Cutout/2⌋ above and to the left of that, and may reach beyond the image.
	Cutout int
}

// Random reports whether the op reads its draw.
func (g *GatherInputs) Random() bool { return g.Crop > 0 || g.Flip || g.Cutout > 0 }

// GatherTargets fills Out with the targets of rows, one-hot if they are classes.
type GatherTargets struct {
	Source   Source
	Rows     Buffer[uint32]
	Classify bool
}

// Mixup sets each row of Out to λ times that row of In[0], plus 1 − λ times the row before it. The
// last row comes before the first. In[1] holds each row's λ.
type Mixup struct{}
