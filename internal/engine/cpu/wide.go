package cpu

import "github.com/gengap/gengap/internal/engine/kernel"

// wideRows sees several rows of a few channels as one wide row. A kernel then works on whole vectors,
// and the sums of a row do not wait for those of the row before.
type wideRows struct {
	channels int
	copies   int // of each channel in a wide row; a power of two
}

// minWidth is sixteen of the widest vectors, which hides the delay of a sum that is kept in memory.
const minWidth = 16 * cacheLine

func widen(channels int) wideRows {
	w := wideRows{channels, 1}
	for channels < minWidth && (w.cols() < minWidth || w.cols()%cacheLine != 0) {
		w.copies *= 2
	}
	return w
}

func (w wideRows) cols() int { return w.channels * w.copies }

// A piece is some rows of a tensor, which begin at element from.
type piece struct{ from, rows, cols int }

// cut returns elements from … to−1 of a tensor as whole wide rows, and then any shorter one.
func (w wideRows) cut(from, to int) (pieces []piece) {
	for from < to {
		cols := min(w.cols(), to-from)
		pieces = append(pieces, piece{from, (to - from) / cols, cols})
		from = to - (to-from)%cols
	}
	return pieces
}

// repeatAcross fills a wide row with copies of its first channels.
func repeatAcross[T kernel.Float](w wideRows, row []T) {
	for n := w.channels; n < w.cols(); n *= 2 {
		copy(row[n:], row[:n])
	}
}

// foldAcross adds up the copies of each channel in a wide row, and returns the sums, which are at its start.
func foldAcross[T kernel.Float](w wideRows, row []T) []T {
	for n := w.cols() / 2; n >= w.channels && w.copies > 1; n /= 2 {
		mapRows(kernel.Add, 0, 1, n, rowsOf(row, 0), rowsOf(row, 0), rowsOf(row[n:], 0))
	}
	return row[:w.channels]
}

// A repeater keeps wide rows of values that have one number for each channel.
type repeater[T kernel.Float] struct {
	wideRows
	narrow, wide [][]T
}

// add returns the wide row of some values, which refresh fills. For nil it returns nil.
func (r *repeater[T]) add(values []T) []T {
	if values == nil || r.copies == 1 {
		return values
	}
	r.narrow, r.wide = append(r.narrow, values), append(r.wide, kernel.Aligned[T](r.cols()))
	return r.wide[len(r.wide)-1]
}

func (r *repeater[T]) refresh() {
	for i, row := range r.wide {
		copy(row, r.narrow[i])
		repeatAcross(r.wideRows, row)
	}
}
