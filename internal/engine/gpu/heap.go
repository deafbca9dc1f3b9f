package gpu

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"runtime"
	"slices"
	"unsafe"
	"weak"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
)

// A heap frees the GPU's resources once the Go values that stand for them are unreachable. Go's
// garbage collector does not see the GPU's memory fill up, so the heap runs it when needed.
type heap struct {
	resources   []resource
	held, limit int64 // in bytes: now, and at which to collect
}

// A lease keeps a resource alive for as long as anything refers to the lease.
type lease struct{ _ *byte } // The pointer makes Go give each lease an allocation of its own.

// A resource is memory or a CUDA graph.
type resource struct {
	lease   weak.Pointer[lease]
	bytes   int64
	release func()
}

// minLimit is the size below which the heap never collects, so that small runs do not pay for it.
const minLimit = 256 << 20

// acquire calls take to get a resource, and arranges for release to be called once the lease is
// unreachable. It collects first if the heap has doubled, and again if the GPU is full. Both functions
// are called with the exclusive lock held.
func (b *Backend) acquire(bytes int64, take func() error, release func()) (*lease, error) {
	if b.held+bytes > max(b.limit, minLimit) {
		b.collect()
		b.limit = 2 * (b.held + bytes)
	}
	if b.err != nil {
		return nil, b.err
	}
	err := b.exclusively(take)
	if errors.Is(err, nvidia.ErrMemory) {
		b.collect()
		err = b.exclusively(take)
	}
	if err != nil {
		return nil, err
	}
	l := new(lease)
	b.resources = append(b.resources, resource{weak.Make(l), bytes, release})
	b.held += bytes
	return l, nil
}

// collect waits for the GPU, and frees the resources whose leases are unreachable.
func (b *Backend) collect() {
	if b.do(b.wait) != nil {
		return
	}
	runtime.GC()
	maps.DeleteFunc(b.tables, func(_ tableKey, t tableRef) bool { return t.Value() == nil })
	b.err = b.exclusively(func() error {
		b.resources = slices.DeleteFunc(b.resources, func(h resource) bool {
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
	for _, held := range slices.Backward(h.resources) {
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

// A scratchRole names one of the scratch buffers, since an instruction may use several at once.
type scratchRole int

const (
	patchScratch scratchRole = iota
	partScratch
	evenScratch // the stages of a sum take turns
	oddScratch
	scratchRoles
)

// scratchFor returns room for n numbers, with any contents. All instructions use the same room, since
// they run one at a time. Room that has been outgrown stays in use by earlier instructions, so it grows
// by powers of two: all of it together is then less than twice the last.
func (b *Backend) scratchFor(role scratchRole, n int) (*buffer[float32], error) {
	if b.scratch[role] == nil || b.scratch[role].n < n {
		larger, err := allocate[float32](b, 1<<bits.Len(uint(max(n, 1)-1)))
		if err != nil {
			return nil, err
		}
		b.scratch[role] = larger
	}
	return b.scratch[role].slice(0, n), nil
}
