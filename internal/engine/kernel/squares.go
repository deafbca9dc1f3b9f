package kernel

// A SquareFunc pools squares of 2×2 pixels in one pass. It works on an image, and on two smaller ones
// with a pixel for each square, pooled and other.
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
type squareFunc func(x [6]*float32, stride [6]int, rows, cols int, k [8]float32, blocks int, gap [6]int)

// HasSquares reports whether Squares may be called. Max, Mark and Route do the same, one pixel at a time.
func HasSquares[T Float]() bool { return active.squares[0] != nil && sizeOf[T]() == 4 }

// Squares applies a function to an image of at least 2×2 pixels. An odd last line or column is left alone.
func Squares[T Float](f SquareFunc, height, width, channels int, pooled, other, image []T) {
	down, across, line := height/2, width/2, width*channels
	_, _, _ = pooled[down*across*channels-1], other[down*across*channels-1], image[height*line-1]
	at, pixel := address[float32, T], 4*channels
	step, gap := 2*pixel, 2*(width-across)*pixel
	active.squares[f](
		[6]*float32{at(pooled), at(other), at(image), at(image[channels:]), at(image[line:]), at(image[line+channels:])},
		[6]int{pixel, pixel, step, step, step, step}, across, channels, [8]float32{}, down, [6]int{0, 0, gap, gap, gap, gap})
}
