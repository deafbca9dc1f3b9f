package backend

import "context"

// An Accelerator is a back end with memory apart from the host's. Copies to the
// host are dear, so it also keeps windows, and sums over them in float64.
type Accelerator interface {
	Backend[float32]
	// Memory returns the size of its memory, in bytes.
	Memory() int64
	// Gram sets the upper triangle of the square dst to ⟨uᵢ, uⱼ⟩, where uᵢ is vector
	// i+1 less vector 0.
	Gram(ctx context.Context, dst []float64, v Vectors) error
	// AbsoluteSums sets the square dst, above its diagonal, to Σ|vector i − vector j|.
	AbsoluteSums(ctx context.Context, dst []float64, v Vectors) error
}

// Vectors are some rows of a table.
type Vectors struct {
	Table Buffer[float32]
	Width int
	Rows  []uint32
}
