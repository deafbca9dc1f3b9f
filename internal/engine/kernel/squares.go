package kernel

// A SquareFunc pools squares of 2×2 pixels in one pass. It works on a row of squares, and on two rows
// with one pixel for each square, pooled and other.
type SquareFunc uint8

// The functions on squares, whose pixels are numbered from 0 in row-major order.
const (
	SquareMax     SquareFunc = iota // pooled = the largest, NaN if any is
	SquareFind                      // pooled = the number of the first pixel that equals other, or else 0
	SquareGather                    // pooled = the pixel whose number is other
	SquareScatter                   // the pixel whose number is other = pooled, and the rest are 0
	squareCount
)

// A squareFunc is a SquareFunc in assembly. Its operands are pooled, other and the four pixels.
type squareFunc func(x [6]*float32, stride [6]int, rows, cols int, k [8]float32)

// HasSquares reports whether Squares may be called. Max, Mark and Route do the same, one pixel at a time.
func HasSquares[T Float]() bool { return active.squares[0] != nil && sizeOf[T]() == 4 }

// Squares applies a function to count squares, side by side at the start of an image whose lines have
// so many elements.
func Squares[T Float](f SquareFunc, count, channels int, pooled, other, image []T, line int) {
	_, _, _ = pooled[count*channels-1], other[count*channels-1], image[line+2*count*channels-1]
	at, pixel := address[float32, T], 4*channels
	active.squares[f](
		[6]*float32{at(pooled), at(other), at(image), at(image[channels:]), at(image[line:]), at(image[line+channels:])},
		[6]int{pixel, pixel, 2 * pixel, 2 * pixel, 2 * pixel, 2 * pixel}, count, channels, [8]float32{})
}
