package gpu

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"unsafe"
	"weak"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

// A heap frees what the GPU holds for Go values that are gone. Go's collector
// does not see that memory fill, so the heap runs it.
type heap struct {
	holdings    []holding
	held, limit int64 // in bytes: now, and at which to collect
}

// A lease keeps a holding for as long as anything refers to it.
type lease struct{ _ *byte } // with a pointer, Go gives it an allocation of its own

// A holding is memory or a graph.
type holding struct {
	lease   weak.Pointer[lease]
	bytes   int64
	release func()
}

// leastLimit spares small runs any collection.
const leastLimit = 256 << 20

// acquire makes a holding, after collecting if the heap has doubled or the GPU is
// full. Both functions are called with the card to themselves.
func (b *Backend) acquire(bytes int64, take func() error, release func()) (*lease, error) {
	if b.held+bytes > max(b.limit, leastLimit) {
		b.collect()
		b.limit = 2 * (b.held + bytes)
	}
	if b.err != nil {
		return nil, b.err
	}
	err := b.alone(take)
	if errors.Is(err, nvidia.ErrMemory) {
		b.collect()
		err = b.alone(take)
	}
	if err != nil {
		return nil, err
	}
	l := new(lease)
	b.holdings, b.held = append(b.holdings, holding{weak.Make(l), bytes, release}), b.held+bytes
	return l, nil
}

func (b *Backend) collect() {
	if b.do(b.wait) != nil {
		return
	}
	runtime.GC()
	maps.DeleteFunc(b.tables, func(_ tableKey, t tableRef) bool { return t.Value() == nil })
	b.err = b.alone(func() error {
		b.holdings = slices.DeleteFunc(b.holdings, func(h holding) bool {
			gone := h.lease.Value() == nil
			if gone {
				h.release()
				b.held -= h.bytes
			}
			return gone
		})
		return nil
	})
}

func (h *heap) releaseAll() {
	for _, held := range slices.Backward(h.holdings) {
		held.release()
	}
	*h = heap{}
}

// allocate returns n zeros.
func allocate[E element](b *Backend, n int) (*buffer[E], error) {
	var at nvidia.Address
	bytes := uint64(max(n, 1)) * uint64(unsafe.Sizeof(E(0)))
	l, err := b.acquire(int64(bytes), func() error {
		result := b.driver.Alloc(&at, bytes)
		if result == 0 {
			return nil
		}
		var free, total uint64
		b.driver.MemoryInfo(&free, &total)
		return b.driver.Check(result, fmt.Sprintf("asked for %.1f MB, with %.0f of %.0f MB free", float64(bytes)/1e6, float64(free)/1e6, float64(total)/1e6))
	}, func() { b.driver.Free(at) })
	if err != nil {
		return nil, err
	}
	zeros := &buffer[E]{b, l, at, n}
	return zeros, b.do(zeros.clear)
}

func asInterface[E element](b *buffer[E], err error) (backend.Buffer[E], error) {
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Floats implements backend.Backend.
func (b *Backend) Floats(n int) (backend.Buffer[float32], error) {
	return asInterface(allocate[float32](b, n))
}

// Words implements backend.Backend.
func (b *Backend) Words(n int) (backend.Buffer[uint32], error) {
	return asInterface(allocate[uint32](b, n))
}

// A scratchRole tells apart the scratch that one instruction uses at a time.
type scratchRole int

const (
	patchScratch scratchRole = iota
	partScratch
	evenScratch // the stages of a sum take turns
	oddScratch
	scratchRoles
)

// scratchFor returns room for n numbers of any value. All instructions share it,
// since they run one at a time.
func (b *Backend) scratchFor(role scratchRole, n int) (*buffer[float32], error) {
	if b.scratch[role] == nil || b.scratch[role].n < n {
		larger, err := allocate[float32](b, n)
		if err != nil {
			return nil, err
		}
		b.scratch[role] = larger
	}
	return b.scratch[role].slice(0, n), nil
}
