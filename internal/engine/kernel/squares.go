package kernel

// A SquareFunc pools squares of 2×2 pixels in one pass. A row of x1 holds the channels of a square's
// top two pixels, side by side, and a row of x2 holds those of the bottom two.
type SquareFunc uint8

// The functions on squares, whose pixels are numbered from 0 in row-major order.
const (
	SquareMax     SquareFunc = iota // x0 = the largest, NaN if any is
	SquareFind                      // x0 = the number of the first pixel that equals x3, or else 0
	SquareScatter                   // pixel x3 = x0, and the others 0
	squareCount
)

// HasSquares reports whether Squares may be called. Max, Mark and Route do the same, one pixel at a time.
func HasSquares[T Float]() bool { return active.squares[0] != nil && sizeOf[T]() == 4 }

// Squares applies a function to rows of squares.
func Squares[T Float](f SquareFunc, rows, channels int, x [4]Operand[T]) {
	var starts [4]*float32
	var strides [4]int
	for i, pixels := range [...]int{1, 2, 2, 1} {
		_ = x[i].Data[(rows-1)*x[i].Stride+pixels*channels-1]
		starts[i], strides[i] = address[float32](x[i].Data), 4*x[i].Stride
	}
	active.squares[f](starts, strides, rows, channels, [8]float32{})
}
