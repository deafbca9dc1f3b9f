package kernel

// A SquareFunc pools squares of 2×2 places in one pass. A row of x1 holds the channels of
// a square's top two places, side by side, and one of x2 those of the bottom two.
type SquareFunc uint8

// The functions on squares, whose places are numbered from 0 in reading order.
const (
	SquareMax    SquareFunc = iota // x0 = the largest, NaN if any is
	SquareFind                     // x0 = the first place that equals x3, or else 0
	SquareSpread                   // place x3 = x0, and the others 0
	squareCount
)

// HasSquares reports whether Squares may be called. Max, Mark and Route do the same, a place at a time.
func HasSquares[T Float]() bool { return active.squares[0] != nil && sizeOf[T]() == 4 }

// Squares applies a function to rows of squares.
func Squares[T Float](f SquareFunc, rows, channels int, x [4]Operand[T]) {
	var starts [4]*float32
	var strides [4]int
	for i, places := range [...]int{1, 2, 2, 1} {
		_ = x[i].Data[(rows-1)*x[i].Stride+places*channels-1]
		starts[i], strides[i] = address[float32](x[i].Data), 4*x[i].Stride
	}
	active.squares[f](starts, strides, rows, channels, [8]float32{})
}
