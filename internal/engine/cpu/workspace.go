package cpu

import (
	"math/bits"

	"github.com/gengap/gengap/internal/engine/kernel"
)

// A workspace is memory that an instruction uses only while it runs, so that all instructions share it.
// It grows as they are compiled, and so a closure must look its data up each time that it runs.
type workspace[T kernel.Float] struct{ data []T }

// reserve makes room for n numbers, and returns the workspace.
func (w *workspace[T]) reserve(n int) *workspace[T] {
	if n > len(w.data) {
		w.data = kernel.Aligned[T](n)
	}
	return w
}

// workspaces are those of a back end.
type workspaces[T kernel.Float] struct {
	work       []workspace[T] // one for each thread
	shared     workspace[T]   // for what all threads read or write
	rearranged workspace[T]   // for an input in another order
}

// depthInPart is the fewest terms that are worth a part of a sum, which costs a pass over the result.
const depthInPart = 64

// partsOfSum returns how many parts a sum is cut into, if it could have so many: 1, 2, 4 or 8. That
// must depend on shapes alone, so that the bits are the same for any number of threads.
func partsOfSum(most int) int { return 1 << (bits.Len(uint(min(8, max(1, most)))) - 1) }

// sumOfParts returns a closure that sets the output to a sum of parts, which it adds in order. Threads divide the
// parts among them. prepare is called now, for each thread, and returns the function that writes a part to dst.
func (c call[T]) sumOfParts(parts, work int, prepare func(thread int) func(dst []T, part int)) func() {
	n := len(c.out)
	later := c.shared.reserve((parts - 1) * n)
	compute := c.split(parts, 1, work, func(thread, from, to int) func() {
		write := prepare(thread)
		return func() {
			for part := from; part < to; part++ {
				if part == 0 {
					write(c.out, 0)
				} else {
					write(later.data[(part-1)*n:][:n], part)
				}
			}
		}
	})
	return inOrder(compute, c.split(n, cacheLine, (parts-1)*n, func(_, from, to int) func() {
		sum := rowsOf(c.out[from:], 0)
		return func() {
			if parts > 1 {
				mapRows(kernel.Add, 0, parts-1, to-from, sum, sum, rowsOf(later.data[from:], n))
			}
		}
	}))
}
