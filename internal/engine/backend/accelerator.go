package backend

import "context"

// An Accelerator is a back end whose memory is separate from the host's. Copies to the host are slow,
// so it also holds windows of iterates, and computes their distances in float64.
type Accelerator interface {
	Backend[float32]
	// Memory returns the size of its memory, in bytes.
	Memory() int64
	// Gram sets the upper triangle of the square dst to ⟨uᵢ, uⱼ⟩, where uᵢ is vector
	// i+1 minus vector 0.
	Gram(ctx context.Context, dst []float64, v Vectors) error
	// AbsoluteSums sets the square dst, above its diagonal, to Σ|vector i − vector j|.
	AbsoluteSums(ctx context.Context, dst []float64, v Vectors) error
}

// Vectors are the listed rows of a row-major table on the device.
type Vectors struct {
	Table Buffer[float32]
	Width int
	Rows  []uint32
}
