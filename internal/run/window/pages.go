package window

import (
	"context"
	"os"
	"unsafe"

	"github.com/gengap/gengap/internal/parallel"
)

// pages is a ring's memory. Go's collector lets as much garbage gather as there is live heap, and
// frees a closed ring only after the next has grown. So a large ring lies outside that heap.
type pages struct {
	mapped  [][]byte
	spare   []float32
	threads int
}

// The sizes of a block, in numbers.
const (
	smallestMapped = 1 << 20
	largestBlock   = 1 << 24
)

// take returns room for a vector, of which up to count are still to come.
func (p *pages) take(width, count int) ([]float32, error) {
	if len(p.spare) < width {
		size := width * max(1, min(count, largestBlock/width))
		if size < smallestMapped {
			return make([]float32, width), nil
		}
		block, err := mapMemory(4 * size)
		if err != nil {
			return nil, err
		}
		p.touch(block)
		p.mapped = append(p.mapped, block)
		p.spare = unsafe.Slice((*float32)(unsafe.Pointer(&block[0])), size)
	}
	room := p.spare[:width:width]
	p.spare = p.spare[width:]
	return room, nil
}

// touch takes a block's page faults on all threads, as they cost several times the copies that fill it.
func (p *pages) touch(block []byte) {
	page, parts := os.Getpagesize(), max(1, p.threads)
	_ = parallel.For(context.Background(), parts, parts, func(_, part int) { // fails only if cancelled
		from, to := parallel.Share(len(block), page, part, parts)
		for i := from; i < to; i += page {
			block[i] = 0
		}
	})
}

func (p *pages) release() error {
	p.spare = nil
	if p.mapped == nil {
		return nil
	}
	return unmapMemory(p.mapped)
}
